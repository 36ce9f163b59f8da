"""The keys of a bootstrap, and the bootstrap itself."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator, Sequence

from .. import _core
from .._ciphertext import Ciphertext
from .._encoder import encoder_for
from .._errors import NoiseBudgetError, ParameterError
from .._hypercube import Shift
from .._keys import Context
from .._memory import switching_key_bytes
from .._params import Params
from .._progress import Progress
from .._steps import blend
from .._threads import share_out
from .circuit import Circuit, circuit_of
from .maps import Map

_MOST_KEPT = 128  # constants of a stage whose transforms stay in memory


def _circuit(params: Params) -> Circuit:
    return circuit_of(params.m, params.t, params.bootstrap == "full")


def key_sets(params: Params) -> Iterator[tuple[Params, list[int]]]:
    """List the further parameters, the high ones first, each with its automorphisms."""
    if params._refresh:
        circuit, (low, high) = _circuit(params), params._refresh
        yield high, sorted(circuit.high_exponents())
        if low:
            yield low, sorted(circuit.low_exponents())


def bytes_needed(params: Params) -> int:
    """Return about how much memory a bootstrap's keys and constants take."""
    sets = list(key_sets(params))
    keys = sum((len(exponents) + 2) * switching_key_bytes(each) for each, exponents in sets)
    circuit, primes = _circuit(params), len(sets[0][0].q) + len(params.q)
    kept = sum(x.stage.size for x in circuit.to_slots if x.stage.size <= _MOST_KEPT)
    layers = 2 * max(len(x.stage.layers) for x in circuit.to_slots)
    return keys + (2 * circuit.constants + (kept + layers) * primes) * 8 * params.n


class RefreshKeys:
    """Evaluation keys under each of the further parameters, all for the key pair's one secret."""

    def __init__(
        self, params: Params, engines: list[_core.Context], sparse: _core.SparseKeys
    ) -> None:
        self.engines, self.sparse = engines, sparse
        self._params, self._circuit = params, _circuit(params)
        self._high, *self._low = (
            Context(each, engine, None, seeded=False)
            for (each, _), engine in zip(key_sets(params), engines, strict=True)
        )
        self._constants: dict[tuple[Map, Shift, Shift, int], _core.Plaintext] = {}

    @classmethod
    def generate(
        cls,
        params: Params,
        secret: _core.SecretKey,
        seed: Callable[[Params], tuple[int, ...] | None],
        progress: Progress,
    ) -> RefreshKeys:
        sets = [(secret.under(each._engine, seed(each)), ks) for each, ks in key_sets(params)]
        engines = [_core.make_context(key, exponents, progress) for key, exponents in sets]
        return cls(params, engines, _core.make_sparse_keys(sets[0][0]))

    @property
    def least_budget(self) -> float:
        """What a ciphertext must have left."""
        low = self._params._refresh and self._params._refresh.low
        return low._engine.entry_budget if low else self._circuit.digits.least_budget

    def refresh(self, xs: Sequence[Ciphertext]) -> list[Ciphertext]:
        """Bootstrap each, once it is sure that all can be."""
        circuit, xs = self._circuit, [x.relinearize() for x in xs]
        for x in xs:
            if x._layout != "slots" and not circuit.full and circuit.cube.degree > 1:
                raise ParameterError(
                    "A thin bootstrap refreshes slots, and this ciphertext holds coefficients. "
                    'Give bootstrap="full", or use encrypt_slots.'
                )
            self._check_budget(x, self.least_budget)
        self._encode()
        with Progress("Bootstrapping", len(xs) * circuit.layers, unit="layer") as progress:
            return share_out(self._params.n, lambda x: self._refresh(x, progress), xs)

    def _refresh(self, given: Ciphertext, progress: Progress) -> Ciphertext:
        circuit, x = self._circuit, given
        for low in self._low:
            x = circuit.prepare(_enter(low, x), self._constant)
            self._check_budget(x, circuit.digits.least_budget)
        raised = Ciphertext(self._high, self.sparse.lift(x._engine), x._layout)
        each = functools.partial(share_out, self._params.n)
        result = circuit.refresh(raised, self._constant, each, progress)
        # Those high digits are -factor / Q times the plaintext.
        scalar = -math.prod(x.moduli) * pow(x.factor, -1, circuit.t) % circuit.t
        return _enter(given._context, blend([(result, scalar)]))

    def _check_budget(self, x: Ciphertext, least: float) -> None:
        if x.noise_budget < least and self._params.guard:
            raise NoiseBudgetError(
                f"This value is too noisy to bootstrap: it has {x.noise_budget:.1f} bits of "
                f"budget, and that takes {least:.1f}. The parameters keep so many for it after "
                f"depth={self._params.depth}. Bootstrap sooner, or raise depth."
            )

    def _constant(self, step: Map, giant: Shift, baby: Shift, layer: int) -> _core.Plaintext:
        constant = self._constants[step, giant, baby, layer]
        return constant if step.stage.size <= _MOST_KEPT else constant.copy()

    def _encode(self) -> None:
        """Encode the constants, the first time."""
        circuit = self._circuit
        if len(self._constants) == 2 * circuit.constants:
            return
        with Progress("Encoding constants", 2 * circuit.constants) as progress:
            for step in circuit.to_slots + circuit.to_coefficients:
                t = circuit.raised_t if step.to_slots else circuit.t
                encoder = encoder_for(circuit.cube, t, None)
                for term in step.terms():
                    if (step, *term) not in self._constants:
                        diagonal = step.stage.diagonal(*term, step.to_slots)
                        self._constants[(step, *term)] = encoder.encode_sums(*diagonal)
                    progress()


def _enter(context: Context, x: Ciphertext) -> Ciphertext:
    return Ciphertext(context, context._engine.enter(x._engine), x._layout)
