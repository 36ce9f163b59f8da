"""A program on reals under its plan: its proved bounds, and its cost."""

from __future__ import annotations

from dataclasses import replace

from ..._base.errors import NoiseBudgetError
from ..._engine import native
from ..._ir.graph import Graph
from ..._runtime.executables.reals import RealExecutable
from ..cost import Compiled, Usage, with_cost
from .circuit import Circuit, Outcome, with_bootstrap_arguments
from .replies import Terms
from .search import arguments_of
from .sizing import reply_bytes


def assess(executable: RealExecutable) -> Compiled:
    """Prove a program anew. One that its parameters cannot hold is refused."""
    circuit = _circuit(executable)
    is_possible = min(*circuit.allowed_noise, *circuit.allowed_fresh_noise) > 0
    if not is_possible or not circuit.holds(outcome := circuit.prove(executable.params)):
        raise NoiseBudgetError("The program's error passes its tolerance.")
    return with_outcome(executable, circuit, outcome, None)


def with_outcome(
    executable: RealExecutable, circuit: Circuit, outcome: Outcome, graph: Graph | None
) -> Compiled:
    proof = outcome.proof
    primes = [len(proof.simulator.moduli(state)) for state in proof.states]
    for step in circuit.program.steps:  # the client has dropped the inputs already
        is_drop = step.name == "drop_to_level" and step.argument == circuit.input_level
        if is_drop and step.inputs[0] < circuit.program.inputs:
            primes[step.outputs[0]] = 0
    usage = Usage(proof.work, primes, reply_bytes(circuit, outcome), len(circuit.bootstraps))
    program = with_bootstrap_arguments(executable.program, proof.refreshes)
    return with_cost(replace(executable, program=program, proved=outcome.proved), usage, graph)


def can_add_up(executable: RealExecutable, count: int) -> bool:
    """Tell whether a sum of so many results is within the tolerance, and fits the modulus."""
    simulator = native.make_ckks_simulator(executable.params.native).unguarded()
    pairs = zip(_circuit(executable, count).targets, executable.proved, strict=True)
    return all(target.is_met(simulator, proved) for target, proved in pairs)


def _circuit(executable: RealExecutable, summands: int = 1) -> Circuit:
    plan, params = executable.plan, executable.params
    forms = list(map(plan.normalization, range(len(plan.inputs))))
    return Circuit(
        executable.program,
        plan.automorphisms,
        arguments_of(plan.inputs, forms, plan.layouts, params.slots),
        executable.results,
        executable.deviations,
        Terms(
            params.tolerance,
            params.native.flood_bits,
            executable.flood_bits,
            summands,
            params.sharing,
        ),
        plan.input_level,
    )
