"""AES-128 on arrays of any length."""

from __future__ import annotations

import functools
import itertools
import reprlib
from collections.abc import Callable
from typing import Any, Literal, cast

import numpy as np

from .._api.array import EncryptedArray
from .._api.encrypted import Encrypted
from .._api.keys import Context, SecretKey, encrypted_data, key_data, key_pair
from .._api.params import Params
from .._base.arguments import flag, integer_option
from .._base.dtypes import Bytes, Field
from .._base.errors import EncodingError, KeyMismatchError, ParameterError
from .._base.facade import data_of, wrap_shared
from .._base.progress import Progress
from .._base.values import Integers
from .._engine.automorphisms import Automorphisms
from .._engine.ciphertext import Ctxt, noisiest
from .._engine.hypercube import Hypercube
from .._engine.keys import Keys
from .._engine.parameters import BaseParameters
from .._ir.layout import Layout
from .._ir.packed import Packed
from .._lowering import moves
from .._runtime.encryption.exact import encrypt_in_layout
from .._runtime.keygen import generate_keys
from .._runtime.packed import PackedArray, block_evaluator_of, run
from . import _inputs
from ._keys import HELD_WORDS, RoundKeys, ShortRoundKeys
from ._packed import packed
from ._plain import ROUNDS, cells, round_keys
from ._rounds import Rounds, State
from ._sizing import size
from ._sliced import BitSliced, ByteSliced

_LAYOUTS: dict[str, Callable[[Hypercube], Rounds]] = {
    "packed": packed,
    "byte-sliced": ByteSliced,
    "bit-sliced": BitSliced,
}
_MAX_DEPTH = 200
_MIN_BUDGET_TO_MOVE = 70  # bits of noise budget, for a mask and then packing a bundle


class Circuit:
    """AES-128 under BGV, with parameters that are fitted to the circuit.

    Parameters
    ----------
    layout : {"packed", "byte-sliced", "bit-sliced"}
        A batch is one ciphertext with 16 slots for each block, or has one slot for each block and
        a ciphertext for each of its bytes or bits.
    depth : int, default 0
        The multiplications that are left for a result.
    bootstrap : bool, default False
        Refreshes the state after rounds 4 and 8, several ciphertexts at a time. A result then has
        room for two more rounds, or ``depth`` if that is more, and takes ``bootstrap()`` itself.
    m : int, optional
        The ring, whose slots must hold GF(2^8). The default is GHS's 53261, or a larger one if the
        depth or the security needs it, or a toy with ``security=None``.
    security : {128, 192, 256, None}, default 128
    """

    __module__ = "cyclotome.aes"
    __slots__ = (
        "__weakref__",
        "_arguments",
        "_bundles",
        "_exponents",
        "_params",
        "_rounds",
        "_stretches",
    )

    def __init__(
        self,
        layout: Literal["packed", "byte-sliced", "bit-sliced"] = "packed",
        *,
        depth: int = 0,
        bootstrap: bool = False,
        m: int | None = None,
        security: int | None = 128,
    ) -> None:
        if not isinstance(layout, str) or layout not in _LAYOUTS:
            known = ", ".join(map(repr, _LAYOUTS))
            raise ParameterError(f"layout={reprlib.repr(layout)} is unknown: give one of {known}.")
        if not 0 <= (depth := integer_option("depth", depth)) <= _MAX_DEPTH:
            raise ParameterError(f"depth={depth} is out of range: give 0 to {_MAX_DEPTH}.")
        security = Params.bgv(2, 0, security=security).security
        bootstrap = flag("bootstrap", bootstrap)
        sized = size(_LAYOUTS[layout], depth, bootstrap, m, security)
        self._rounds, self._bundles, self._stretches, self._params, self._exponents = sized
        self._arguments: dict[str, Any] = {
            "layout": layout,
            "depth": depth,
            "bootstrap": bootstrap,
            "m": self._params.m,
            "security": security,
        }

    @property
    def params(self) -> Params:
        """The parameters."""
        params: Params = wrap_shared(self._params)
        return params

    @property
    def blocks(self) -> int:
        """How many blocks one batch holds. Fewer take about as long."""
        return len(self._rounds.places) * self._states_per_batch

    def keygen(self, insecure_seed: int | None = None) -> tuple[Context, SecretKey]:
        """Generate a key pair, with the keys that the circuit needs. See `cyclotome.keygen`."""
        keys = Automorphisms.of(self._params.cube, self._exponents, composes=True)
        return key_pair(generate_keys(self._params, keys, insecure_seed))

    def encrypt_key(self, ctx: Context | SecretKey, key_bytes: object) -> EncryptedArray:
        """Expand a key of 16 bytes, and encrypt its round keys.

        The result serves both directions, and is stored like any array.
        """
        if not isinstance(ctx, Context | SecretKey):
            raise TypeError(f"encrypt_key takes a Context first, but got {type(ctx).__name__}.")
        self._check_params(data_of(ctx.params))
        keys = round_keys(_inputs.read_sixteen("The key", key_bytes))
        if layout := self._short_key_layout():
            values = keys.reshape(-1, 4)[list(HELD_WORDS)]
        else:
            layout = self._key_layout()
            values = np.broadcast_to(keys[:, None], layout.shape)
        return EncryptedArray(encrypt_in_layout(key_data(ctx), values, layout, Field()))

    def encrypt(self, key: EncryptedArray, blocks: object) -> EncryptedArray:
        """Encrypt blocks by AES, under an encrypted key.

        Parameters
        ----------
        key : EncryptedArray
            From `encrypt_key`.
        blocks : array_like, bytes or EncryptedArray
            Any number k of them, in the shape (k, 16) or flat. An encrypted state needs the budget
            for ten more rounds, unless the circuit bootstraps.

        Returns
        -------
        EncryptedArray
            A state of shape (k, 16), which decrypts to uint8.
        """
        return EncryptedArray(self._run(self._read_key(key), blocks, first=0, last=ROUNDS))

    def decrypt(self, key: EncryptedArray, blocks: object) -> EncryptedArray:
        """Undo `encrypt`, with the same key."""
        return EncryptedArray(self._run(self._read_key(key), blocks, first=ROUNDS, last=0))

    def transcipher(self, key: EncryptedArray, data: object, *, counter: object) -> EncryptedArray:
        """Turn a message under AES-CTR into the same message under BGV.

        Parameters
        ----------
        key : EncryptedArray
            From `encrypt_key`.
        data : bytes
            What AES-CTR gave, of any length.
        counter : bytes
            Its first counter block: 16 bytes, which count up as one big-endian integer.

        Returns
        -------
        EncryptedArray
            Of shape ``(len(data),)`` over GF(2^8), where ``+`` is XOR. It decrypts to uint8.
        """
        values = _inputs.read_bytes("data", data, self._read_key(key).evaluator.element_limit[0])
        if values.ndim != 1:
            raise EncodingError(f"data has the shape {values.shape}. Give bytes, or a flat array.")
        first = _inputs.read_sixteen("The counter", counter)
        stream = self.encrypt(key, _inputs.counter_blocks(first, -(-len(values) // 16)))
        return stream.reshape(-1)[: len(values)] + values

    def __copy__(self) -> Circuit:
        return self

    def __deepcopy__(self, memo: object) -> Circuit:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Circuit, **self._arguments), ()

    def __repr__(self) -> str:
        given = self._arguments.items()
        facts = [f"{name}={x}" for name, x in given if name != "security" and x is not False]
        security = self._arguments["security"]
        facts += [f"blocks={self.blocks}", f"security={security}" if security else "INSECURE"]
        return f"<aes.Circuit {' '.join(facts)}>"

    @property
    def _states_per_batch(self) -> int:
        """How many states make a batch: several if packed ones share a bootstrap, and else 1."""
        return self._bundles.size if self._bundles and self._rounds.width == 1 else 1

    def _run(self, key: PackedArray, blocks: object, first: int, last: int) -> PackedArray:
        """Run from round key ``first`` to ``last``: 0 to 10 encrypts, and 10 to 0 decrypts."""
        rounds, (given, layout) = self._rounds, self._read_blocks(key, blocks, first)
        evaluator = block_evaluator_of([key, given] if isinstance(given, PackedArray) else [key])
        if not layout.size:
            return key.view(layout.places).with_dtype(Bytes())
        evaluator.check_room(layout.count)

        def ciphertexts(x: PackedArray) -> State:
            return [Ctxt(cast(Keys, evaluator.keys), block[0]) for block in x.packed.blocks]

        held, results = ciphertexts(key), []
        is_short = key.packed.layout == self._short_key_layout()
        keys = ShortRoundKeys(held) if is_short else RoundKeys(held, rounds.width)
        if isinstance(given, PackedArray):
            parts: Any = ciphertexts(self._aligned(given, layout))
        else:
            parts = layout.scatter(given).reshape(-1, layout.n)
        with Progress("AES", ROUNDS * len(parts) // rounds.width, unit="round") as progress:

            def step(x: State, done: int) -> State:
                progress()
                return (rounds.decrypt if first else rounds.encrypt)(keys, x, done)

            for batch in _chunks(parts, rounds.width * self._states_per_batch):
                xs = [k + x for k, x in zip(itertools.cycle(keys.outer(first)), batch)]
                xs = self._run_batch(xs, step, is_fresh=not isinstance(given, PackedArray))
                results += [(x.native,) for x in xs]
        result = Packed(tuple(results), self._layout(len(layout.places), last), None)
        is_plain = not isinstance(given, PackedArray) or given.has_plain_operand
        return PackedArray(
            evaluator, result, Bytes(), has_plain_operand=is_plain or key.has_plain_operand
        )

    def _run_batch(self, xs: State, step: Callable[[State, int], State], is_fresh: bool) -> State:
        """Take the ciphertexts of one batch through all the rounds."""
        for stretch in self._stretches:
            if self._bundles and (stretch.start or not is_fresh):
                xs = self._bundles.bootstrap(xs)
            states = _chunks(xs, self._rounds.width)
            xs = [x for state in states for x in self._rounds.run(state, step, stretch)]
        return xs

    def _aligned(self, state: PackedArray, layout: Layout) -> PackedArray:
        if self._bundles and noisiest(state.ciphertexts()).noise_budget < _MIN_BUDGET_TO_MOVE:
            state = _packed(EncryptedArray(state).bootstrap())
        return run("move", moves.align, [state], state.dtype, target=layout)

    def _read_blocks(
        self, key: PackedArray, blocks: object, shifts: int
    ) -> tuple[PackedArray | Integers, Layout]:
        if isinstance(blocks, Encrypted) and not isinstance(blocks, EncryptedArray):
            raise TypeError("blocks is a Ciphertext. Give plain blocks, or an encrypted array.")
        given: Any = (
            _packed(blocks)
            if isinstance(blocks, EncryptedArray)
            else _inputs.read_bytes("blocks", blocks, key.evaluator.element_limit[0])
        )
        shape = _inputs.blocks_shape(given.shape)
        return given.reshape(shape), self._layout(shape[0], shifts)

    def _layout(self, count: int, shifts: int) -> Layout:
        """Return the layout of ``count`` blocks after ``shifts`` ShiftRows steps."""
        rounds, n = self._rounds, self._params.slots
        batch, block = np.divmod(np.arange(count), len(rounds.places))
        places = rounds.places[block][:, cells(shifts)] + batch[:, None] * rounds.width * n
        return Layout(places, n, n)

    def _key_layout(self) -> Layout:
        """Packed, a round key is repeated for every block. Sliced, each byte fills a ciphertext."""
        rounds, n = self._rounds, self._params.slots
        count, period = (len(rounds.places), n) if rounds.width == 1 else (1, 1)
        numbers = range(ROUNDS + 1)
        places = [self._layout(count, i).places + i * rounds.width * n for i in numbers]
        return Layout(places, n, period)

    def _short_key_layout(self) -> Layout | None:
        """A sliced key needs only some of the round keys' bytes, though it may have them all."""
        if self._rounds.width == 1:
            return None
        n = self._params.slots
        return Layout(n * np.arange(4 * len(HELD_WORDS)).reshape(-1, 4), n, 1)

    def _check_params(self, params: BaseParameters) -> None:
        def kind(x: BaseParameters) -> tuple[object, ...]:
            return x.m, x.field, x.options.get("modulus_switching"), x.options.get("bootstrap")

        if kind(params) != kind(self._params):
            raise KeyMismatchError("These keys are not for this circuit. Use circuit.keygen().")

    def _read_key(self, key: object) -> PackedArray:
        if not isinstance(key, EncryptedArray):
            raise TypeError(f"key must come from encrypt_key, but is a {type(key).__name__}.")
        data = _packed(key)
        self._check_params(data.keys.params)
        if data.packed.layout not in (self._key_layout(), self._short_key_layout()):
            raise KeyMismatchError("This key is not for this layout. Use circuit.encrypt_key.")
        return data


def _packed(x: EncryptedArray) -> PackedArray:
    data = encrypted_data(x)
    assert isinstance(data, PackedArray)
    return data


def _chunks(items: Any, length: int) -> list[Any]:
    return [items[i : i + length] for i in range(0, len(items), length)]
