"""Keys that several parties share, so that no group below the threshold can decrypt.

>>> import cyclotome as cy
>>> from cyclotome import multiparty
>>> params = cy.Params.bfv(t=65537, depth=1, parties=3, threshold=2)
>>> committee = multiparty.Committee(params, rotations=[])
>>> parties = [multiparty.Party(committee, i) for i in range(3)]
>>> messages = []
>>> for _ in range(committee.rounds):
...     messages += [party.step(messages) for party in parties]
>>> for party in parties:
...     party.finish(messages)
>>> ctx = committee.context(messages)
>>> y = ctx.encrypt([6]) * ctx.encrypt([-7]) + 5
>>> multiparty.combine(y, [parties[i].share(y, quorum=[0, 2]) for i in (0, 2)])
array([-37])
"""

from ._committee import Committee
from ._party import Party
from ._shares import combine

__all__ = ["Committee", "Party", "combine"]

Committee.__module__ = Party.__module__ = combine.__module__ = __name__
