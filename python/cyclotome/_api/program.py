"""`cy.compile`, and the program that it gives."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, SupportsIndex

from .._base.arguments import integer_option
from .._base.containers import put_together
from .._base.errors import TRY_SAMPLES, Error, ParameterError
from .._base.facade import Facade, data_of, wrap_shared
from .._base.inputs import Input
from .._base.trace import record
from .._compiler.cost import Compiled, Cost
from .._compiler.pipeline import compile_function
from .._compiler.request import Options
from .._compiler.samples.reading import read_samples
from .._engine.options import Sharing
from .._engine.plan import PlanData
from .._runtime.executables.reals import RealExecutable
from .._runtime.packed import PackedArray
from .array import EncryptedArray
from .compiling import on_arrays, read_optional_tolerance, read_security, read_signature
from .encrypted import read_flood_bits
from .html import program_html
from .plan import Plan, megabytes, plan_facts

_MAX_LINES = 10  # of the work in a repr


class Program(Facade[Compiled], of=Compiled, made_by="cy.compile(function, *inputs)"):
    """A compiled function, with its constants. Make one with `compile`.

    Call it on encrypted arrays, by position or by name. Its result has the function's structure,
    and is ready to send.
    """

    __slots__ = ()

    @property
    def plan(self) -> Plan:
        """All that a client needs, and none of the constants."""
        plan: Plan = wrap_shared(self._data.executable.plan)
        return plan

    @property
    def cost(self) -> Cost:
        """The bytes of the keys, the inputs and the reply; the memory; the bootstraps; the work."""
        return self._data.cost

    @property
    def graph(self) -> str | None:
        """The array operations that are left after the passes. A loaded program has none."""
        return repr(self._data.graph) if self._data.graph else None

    def __call__(self, /, *arrays: EncryptedArray, **named: EncryptedArray) -> Any:
        executable = self._data.executable
        arguments = read_arguments(executable.plan, arrays, named)
        waiting: list[PackedArray] = []

        def next_result() -> PackedArray:
            """A trace has a row for each result, and the first has the run's time."""
            if not waiting:
                waiting.extend(reversed(executable(arguments)))
            return waiting.pop()

        results = [EncryptedArray(record("program", next_result)) for _ in executable.results]
        return put_together(results, executable.structure)

    def simulate(self, /, *values: object, **named: object) -> Any:
        """Take the program's steps on plain values, with no keys, and return what would decrypt.

        Like decryption, it raises `RangeError` if a value leaves a range that samples gave.
        """
        executable = self._data.executable
        results = executable.simulate(_in_order(executable.plan, values, named))
        return put_together(results, executable.structure)

    def _facts(self) -> dict[str, str]:
        cost, executable = self.cost, self._data.executable
        facts = plan_facts(executable.plan)
        if isinstance(executable, RealExecutable) and executable.has_samples:
            count = executable.program.checks
            checked = f"fitted to samples, and checked in {count} ciphertext{'s' * (count > 1)}"
            facts["ranges"] = checked if count else "proved, as the samples' are about as wide"
            facts["growth of errors"] = "measured on samples, not proved"
        return facts | {
            "bytes to send": (
                f"inputs {megabytes(cost.input_bytes)}, reply {megabytes(cost.reply_bytes)}, "
                f"keys {megabytes(cost.key_bytes)} (once)"
            ),
            "memory": megabytes(cost.memory_bytes),
            "bootstraps": str(cost.bootstraps),
            "work": f"{cost.work:.2g}",
        }

    def _shares(self) -> list[tuple[float, str]]:
        """List the dearest lines of the user's source, with their shares of the work."""
        lines = [
            (work, str(source or "?")) for source, work in self._data.work_by_line.most_common()
        ]
        if rest := lines[_MAX_LINES:]:
            lines[_MAX_LINES:] = [(sum(work for work, _ in rest), f"{len(rest)} other lines")]
        return [(work / self.cost.work, line) for work, line in lines if work]

    def __repr__(self) -> str:
        facts = "".join(f"\n  {name}: {fact}" for name, fact in self._facts().items())
        shares = "".join(f"\n  {share:6.0%}  {line}" for share, line in self._shares())
        return f"<Program{facts}{shares}>"

    def _repr_html_(self) -> str:
        warnings = self._data.executable.plan.components[0].warnings
        return program_html(self._facts(), self._shares(), warnings)


def read_arguments(
    plan: PlanData, arrays: Sequence[object], named: Mapping[str, object]
) -> list[PackedArray]:
    arguments = []
    for position, x in enumerate(_in_order(plan, arrays, named)):
        if not isinstance(x, EncryptedArray):
            raise TypeError(
                f"A program takes encrypted arrays, and got {type(x).__name__} for the input "
                f"{plan.label(position)}. Encrypt it, or for plain values call program.simulate."
            )
        if not isinstance(data := data_of(x), PackedArray):
            raise TypeError(
                "A function that is being compiled cannot call a program. Call its function."
            )
        arguments.append(data)
    return arguments


def _in_order(
    plan: PlanData, arguments: Sequence[object], named: Mapping[str, object]
) -> list[object]:
    rest = plan.names[len(arguments) :]
    if len(arguments) > len(plan.names) or None in rest or set(rest) != named.keys():
        labels = ", ".join(map(plan.label, range(len(plan.names))))
        given = f"{len(arguments)} by position" + f", and {', '.join(map(repr, named))}" * bool(
            named
        )
        raise TypeError(
            f"The program takes one argument for each of its inputs: {labels}. It got {given}."
        )
    return [*arguments, *(named[str(name)] for name in rest)]


def compile(
    function: Callable[..., object],
    *inputs: Input,
    tolerance: float | None = None,
    samples: object = None,
    security: int | None = 128,
    parties: SupportsIndex = 1,
    threshold: SupportsIndex | None = None,
    max_key_bytes: SupportsIndex | None = None,
    flood_bits: SupportsIndex = 0,
    summands: SupportsIndex = 1,
) -> Program:
    """Turn a NumPy function into a program on encrypted arrays.

    The function is called on arrays that have a shape and ranges but no values. Its operations are
    simplified, and the scheme, the moduli, the ring, the layouts, the keys and any bootstraps are
    chosen for them. The program then gives the exact integer answer, or reals within the tolerance.

    Parameters
    ----------
    function : callable
        Takes an array for each input. Returns one, or tuples, lists and dicts of them.
    *inputs : Input
    tolerance : float, optional
        The absolute error that each result may have, against the function in float64. A function
        needs it if an input is real, or meets a fraction or a division. Integers stay exact.
    samples : array_like, tuple or list of tuples, optional
        Examples of the arguments: an array for each input, with any number of rows if that is
        batched. The ranges within a function on reals are then fitted to those, with a margin, and
        checked under encryption: decryption raises `RangeError` if a value left one. The growth of
        errors is measured on them, and not proved.
    security : {128, 192, 256, None}, default 128
    parties : int, default 1
        Up to 100, who share the secret key by `cyclotome.multiparty`. Such a program has no
        bootstraps and no ``samples``, and a larger modulus.
    threshold : int, optional
        How many of the parties it takes to decrypt. The default is all.
    max_key_bytes : int, optional
        A limit on the stored context, for which the program may be slower.
    flood_bits : int, default 0
        Floods each reply with noise so many bits above its bound, which hides the function's
        constants from the key's holder. For reals, it is decryption that adds such noise.
    summands : int, default 1
        Leaves room for `map_reduce` to add up so many results.

    Raises
    ------
    TypeError
        For what encrypted arrays cannot do, such as a branch. It names the line.
    ParameterError
        If the function is too deep, mixes batched rows, needs larger keys, or cannot meet the
        tolerance.
    RangeError
        If a value might pass 1024 bits, or a comparison is too wide.

    Examples
    --------
    >>> import numpy as np
    >>> import cyclotome as cy
    >>> def spread(x):
    ...     return len(x) * (x @ x) - x.sum() ** 2
    >>> program = cy.compile(spread, cy.Input(shape=3, low=0, high=10**6))
    >>> ctx, sk = program.plan.keygen()
    >>> sk.decrypt(program(ctx.encrypt([0, 500_000, 1_000_000])))
    array(1500000000000)
    >>> program = cy.compile(np.mean, cy.Input(3, 0, 100, dtype=float), tolerance=1e-6)
    >>> ctx, sk = program.plan.keygen()
    >>> print(sk.decrypt(program(ctx.encrypt([1.5, 2.25, 99]))).round(5))
    34.25
    """
    signature = read_signature("compile", function, inputs)
    limit = math.inf if max_key_bytes is None else _positive("max_key_bytes", max_key_bytes)
    options = Options(
        read_security(security),
        read_optional_tolerance(tolerance),
        limit,
        read_flood_bits(flood_bits),
        _positive("summands", summands),
        Sharing.read(parties, threshold),
    )
    examples = None if samples is None else read_samples(samples, signature)
    if examples is not None and options.sharing.is_joint:
        raise ParameterError(
            f"samples cannot go with parties={options.sharing.parties}. A value that leaves the "
            "range fitted to them has no bound on its noise, and its decryption shares could give "
            "away the key. Leave samples out, and narrow the inputs' ranges instead."
        )
    try:
        compiled = compile_function(on_arrays("compile", function), signature, options, examples)
    except Error as error:
        if examples is not None or options.sharing.is_joint:
            error.args = (str(error).replace(TRY_SAMPLES, ""),)
        raise
    return Program(compiled)


def _positive(name: str, value: object) -> int:
    if (number := integer_option(name, value)) < 1:
        raise ParameterError(f"{name}={number} is impossible: give 1 or more.")
    return number
