"""`cy.plan`, and what it gives: all that a client needs, and nothing of the function."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import SupportsIndex

from .._base.errors import ParameterError
from .._base.facade import Facade, wrap_shared
from .._base.inputs import Input, dtype_of
from .._compiler.pipeline import find_plan
from .._compiler.request import Options
from .._engine.options import Sharing
from .._engine.plan import PlanData
from .._engine.sizes import stored_ciphertext_bytes, stored_key_bytes
from .._runtime.keygen import generate_planned_keys
from .compiling import on_arrays, read_optional_tolerance, read_security, read_signature
from .html import plan_html
from .keys import Context, SecretKey, key_pair
from .params import Params


class Plan(Facade[PlanData], of=PlanData, made_by="cy.plan(function, *inputs)"):
    """The parameters, layouts and keys for one function. Make one with `plan` or `compile`.

    It holds none of the function's constants, so a server can store it and hand it to its clients.
    """

    __slots__ = ()

    @property
    def params(self) -> Params:
        """The parameters or, if there are several plaintext moduli, those of the largest."""
        params: Params = wrap_shared(self._data.components[0])
        return params

    @property
    def inputs(self) -> tuple[Input, ...]:
        """The shape and the range of each argument."""
        return self._data.declared

    def keygen(self, insecure_seed: int | None = None) -> tuple[Context, SecretKey]:
        """Generate a key pair, with only the keys that the function needs. See `keygen`."""
        return key_pair(generate_planned_keys(self._data, insecure_seed))

    def _facts(self) -> dict[str, str]:
        data = self._data
        keys = len(data.automorphisms.exponents)
        key_bytes = sum(stored_key_bytes(params, keys + 1) for params in data.components)
        block_bytes = sum(stored_ciphertext_bytes(x, data.input_level) for x in data.components)
        saving = "" if data.input_level else " (half under the secret key)"
        return plan_facts(data) | {
            "bytes to send": (
                f"inputs {megabytes(data.input_blocks * block_bytes)}{saving}, "
                f"compact results {megabytes(data.reply_bytes)}, "
                f"keys {megabytes(key_bytes)} (once, with {keys} for rotations)"
            ),
        }

    def __repr__(self) -> str:
        return (
            "<Plan" + "".join(f"\n  {name}: {fact}" for name, fact in self._facts().items()) + ">"
        )

    def _repr_html_(self) -> str:
        return plan_html(self._facts(), self._data.components[0].warnings)


def megabytes(count: int) -> str:
    return f"{count / 1e6:.2f} MB"


def plan_facts(data: PlanData) -> dict[str, str]:
    """Return the first lines of a plan's repr, and of a program's."""

    def describe(position: int, x: Input) -> str:
        name, forms = data.names[position], data.arguments and data.arguments[position].forms
        values = f"modulo {x.modulus}" if x.modulus else f"in {dtype_of(x).label[-1]}"
        if forms:
            values += f" as {' and '.join(dict.fromkeys(form.encoding.name for form in forms))}"
        return f"{name or ''} {x.shape} {values}{' at a time' * x.batched}".lstrip()

    facts = {"parameters": repr(wrap_shared(data.components[0]))}
    if len(data.components) > 1:
        facts["moduli"] = ", ".join(str(params.t) for params in data.components)
    return facts | {
        "inputs": ", ".join(itertools.starmap(describe, enumerate(data.declared))),
        "operations": ", ".join(f"{name} {n}" for name, n in data.counts.items()) or "none",
    }


def plan(
    function: Callable[..., object],
    *inputs: Input,
    tolerance: float | None = None,
    security: int | None = 128,
    parties: SupportsIndex = 1,
    threshold: SupportsIndex | None = None,
) -> Plan:
    """Choose the scheme, the moduli, the ring, the layouts and the keys for a function.

    This is for a function that the caller then runs step by step, and `compile` for all others.
    The function is called, perhaps several times, on arrays with a shape and a range but no values.
    Under the plan's keys it then gives the exact integer answer, or reals within the tolerance, and
    never trips the noise guard.

    Parameters
    ----------
    function : callable
        Takes an encrypted array for each input. Returns one, or a tuple, list or dict of them. It
        must take the same steps on every call.
    *inputs : Input
    tolerance : float, optional
        As for `compile`.
    security : {128, 192, 256, None}, default 128
    parties, threshold : int, optional
        As for `compile`.

    Raises
    ------
    TypeError
        For what encrypted arrays cannot do, such as a branch.
    ParameterError
        If the function is too deep, or cannot meet the tolerance.
    RangeError
        If a value might pass 1024 bits, or a comparison is too wide.

    Examples
    --------
    >>> import cyclotome as cy
    >>> def spread(x):
    ...     return len(x) * (x @ x) - x.sum() ** 2
    >>> plan = cy.plan(spread, cy.Input(shape=3, low=0, high=10**6))
    >>> ctx, sk = plan.keygen()
    >>> sk.decrypt(spread(ctx.encrypt([0, 500_000, 1_000_000])))
    array(1500000000000)
    """
    signature = read_signature("plan", function, inputs)
    if any(x.batched for x in inputs):
        raise ParameterError(
            "A batched input needs a program. Use cy.compile, or leave batched out."
        )
    options = Options(
        read_security(security),
        read_optional_tolerance(tolerance),
        sharing=Sharing.read(parties, threshold),
    )
    return Plan(find_plan(on_arrays("plan", function), signature, options))
