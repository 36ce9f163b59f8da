"""What the steps of a program cost, roughly, in units of one rotation.

These figures only choose between algorithms, alike in a dry run and under any parameters. A stored
context has just the rotation keys of those choices. So a change here needs a lowering that works
with the keys that it is given, and tests/released fails without one.
"""

from typing import NamedTuple


class StepCost(NamedTuple):
    fixed: float = 0
    per_input: float = 0
    per_output: float = 0
    per_entry: float = 0  # for each pair of an input and an output

    def total(self, inputs: int, outputs: int) -> float:
        linear = self.fixed + self.per_input * inputs + self.per_output * outputs
        return linear + self.per_entry * inputs * outputs


STEPS = {
    "weighted_sum": StepCost(per_input=0.05),
    "weighted_sums": StepCost(fixed=1, per_input=0.05, per_entry=0.008),
    "plain_sum": StepCost(per_input=0.3),
    "add_scalar": StepCost(fixed=0.1),
    "add_plain": StepCost(fixed=0.3),
    "products": StepCost(fixed=0.8, per_input=0.25),
    "check": StepCost(fixed=8),
    "real_part": StepCost(fixed=1),
    "rotate": StepCost(fixed=0.25, per_output=0.75),  # one decomposition serves all outputs
}

# A baby step, where a giant step costs 1. An array's includes its share of the decomposition. A
# bootstrap counts the decomposition as one more baby step.
ARRAY_BABY_STEP = 0.8
BOOTSTRAP_BABY_STEP = 0.6

# How many times cheaper an algorithm must be, to be worth one more level. A plan can add that
# level, while other parameters have only the depth that was asked for.
LEVEL_FACTOR_IN_PLAN = 2.0
LEVEL_FACTOR = 16.0

# What one level of an approximation is worth: about its share of a bootstrap.
APPROXIMATION_LEVEL = 8

# A shortcut spends levels that the operands have to spare. Its work may have to be redone, so it
# must be so many times cheaper, and save so much. Each level after the first must gain again.
MAX_SPARE_LEVELS = 2
MIN_SHORTCUT_GAIN = 2.0
MIN_SHORTCUT_SAVING = 100
SPARE_LEVEL_FACTOR = 1.5

# Sending one block, as a reply and as an input.
SEND_COMPACT_BLOCK = 4
SEND_BLOCK = 6

# A byte in the units of the engine's cost model, which are about 0.1 ns. Ciphertexts count as sent
# at 100 MB/s, and keys as sent once for every ten runs.
CIPHERTEXT_BYTE = 100
KEY_BYTE = 10


def shortcut_threshold(cost: float) -> float:
    """Return the cost of the usual way beyond which a shortcut of this cost is taken."""
    return max(MIN_SHORTCUT_GAIN * cost, cost + MIN_SHORTCUT_SAVING)
