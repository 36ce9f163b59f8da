"""Random NumPy programs, which run on plain and on encrypted arrays alike."""

import math
import operator

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import cyclotome as cy

ARITHMETIC = [operator.add, operator.sub, operator.mul]
LENGTHS = st.sampled_from([0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 9, 16, 19])
shapes = st.lists(LENGTHS, max_size=3).map(tuple).filter(lambda shape: math.prod(shape) <= 400)


def integers(seed, shape, low=-3, high=3):
    """Python integers, so that NumPy's answer never overflows."""
    return np.random.default_rng(seed).integers(low, high, shape, endpoint=True).astype(object)


def exact(value):
    """NumPy hands a lone element out of an object array as a bare integer."""
    return value if isinstance(value, cy.EncryptedArray) else np.asarray(value, dtype=object)


class Program:
    """Steps that each take the inputs and the earlier results, and give the next result."""

    def __init__(self, input_shapes):
        self.input_shapes = list(input_shapes)
        self.steps = []

    def __call__(self, *inputs):
        values = list(inputs)
        for _, step in self.steps:
            values.append(exact(step(values)))
        return values[len(inputs) :]

    def __repr__(self):
        return f"Program({self.input_shapes}, {[name for name, _ in self.steps]})"


@st.composite
def programs(draw, most_steps=5, ranged=False):
    """Each step works on the last result, so that padding and layouts are handed on."""
    program = Program([draw(shapes)])
    shape = program.input_shapes[0]
    last = 0  # among the inputs, and then -1

    def encrypted(shape):
        program.input_shapes.append(shape)
        return operator.itemgetter(len(program.input_shapes) - 1)

    def operand(shape):
        if draw(st.booleans()):
            return encrypted(shape)
        values = integers(draw(st.integers(0, 99)), shape)
        return lambda _: values

    kinds = [*KINDS, *(RANGED_KINDS if ranged else [])]
    for _ in range(draw(st.integers(1, most_steps))):
        kind = draw(st.sampled_from(kinds))
        detail, function, *others = kind(draw, shape, operand)

        def step(values, function=function, others=others, last=last):
            return function(values[last], *(other(values) for other in others))

        result = step([integers(0, x, 0, 1) for x in (*program.input_shapes, shape)], last=-1)
        if np.size(result) > 1000:
            break
        program.steps.append((f"{kind.__name__} {detail}", step))
        shape, last = np.shape(result), -1
    if not program.steps:
        program.steps.append(("copy", operator.itemgetter(0)))
    return program


def _axes(draw, shape):
    single = st.integers(-len(shape), len(shape) - 1) if shape else st.none()
    return draw(st.none() | single | arrays.valid_tuple_axes(len(shape)))


def _partner(draw, shape):
    """A shape that broadcasts with this one, in either direction."""
    kept = [draw(LENGTHS if length == 1 else st.sampled_from([1, length])) for length in shape]
    return tuple(draw(st.lists(LENGTHS, max_size=1)) + kept)[draw(st.integers(0, len(shape) + 1)) :]


def index(draw, shape, _):
    chosen = draw(arrays.basic_indices(shape, allow_newaxis=True))
    return chosen, lambda x: x[chosen]


def take(draw, shape, _):
    if not shape or not shape[-1]:
        return "nothing", lambda x: x
    chosen = np.array(draw(st.lists(st.integers(-shape[-1], shape[-1] - 1), max_size=6)), dtype=int)
    return chosen, lambda x: x[..., chosen]


def reshape(draw, shape, _):
    size = math.prod(shape)
    first = draw(st.sampled_from([d for d in range(1, size + 1) if size % d == 0] or [3]))
    new = draw(st.sampled_from([(size,), (first, size // first), (size // first, 1, first)]))
    return new, lambda x: x.reshape(new)


def transpose(*_):
    return "", lambda x: x.T


def roll(draw, shape, _):
    shift, axis = draw(st.integers(-20, 20)), _axes(draw, shape) or None
    return (shift, axis), lambda x: np.roll(x, shift, axis)


def arithmetic(draw, shape, operand):
    operation, other = draw(st.sampled_from(ARITHMETIC)), _partner(draw, shape)
    function = operation if draw(st.booleans()) else lambda x, y: operation(y, x)
    return (operation.__name__, other), function, operand(other)


def with_itself(draw, shape, _):
    operation = draw(st.sampled_from(ARITHMETIC))
    name, other = draw(st.sampled_from(list(_RELATIVES.items())))
    return (operation.__name__, name), lambda x: operation(x, exact(other(x)))


_RELATIVES = {
    "same": lambda x: x,
    "rolled": lambda x: np.roll(x, 1),
    "reversed": lambda x: x[::-1] if x.ndim else x,
    "total": np.sum,
    "column sums": lambda x: x.sum(axis=0) if x.ndim else x,
    "row sums": lambda x: x.sum(axis=-1, keepdims=True) if x.ndim else x,
    "transposed": lambda x: x.T.reshape(x.shape),
}


def scalar(draw, *_):
    c = draw(st.integers(-3, 3))
    functions = [
        lambda x: x + c,
        lambda x: c - x,
        lambda x: x * c,
        lambda x: x ** abs(c),
        np.square,
    ]
    chosen = draw(st.integers(0, len(functions) - 1))
    return (chosen, c), functions[chosen]


def total(draw, shape, _):
    axis, keepdims = _axes(draw, shape), draw(st.booleans())
    return (axis, keepdims), lambda x: np.sum(x, axis, keepdims=keepdims)


def prod(draw, shape, _):
    if not shape or shape[axis := draw(st.integers(0, len(shape) - 1))] > 5:
        return "nothing", lambda x: x
    return axis, lambda x: np.prod(x, axis)


def matmul(draw, shape, operand):
    if not shape:
        return "dot", np.dot, operand(draw(shapes))
    stack = draw(st.sampled_from([(), (), (), (1,), shape[:-2], shape[:-2] or (2,)]))
    other = draw(st.sampled_from([(), (draw(LENGTHS),)]))
    if draw(st.booleans()):
        other = (*stack, shape[-1], *other) if other else shape[-1:]
        return ("right", other), draw(st.sampled_from([operator.matmul, np.dot])), operand(other)
    inner = shape[-min(2, len(shape))]
    other = (*stack, *other, inner) if other else (inner,)
    return ("left", other), lambda x, y: y @ x, operand(other)


def gram(draw, shape, _):
    if len(shape) not in (1, 2):
        return "nothing", lambda x: x
    return ("T first", lambda x: x.T @ x) if draw(st.booleans()) else ("T last", lambda x: x @ x.T)


def join(draw, shape, operand):
    if not shape or draw(st.booleans()):
        axis = draw(st.integers(-len(shape) - 1, len(shape)))
        return ("stack", axis), lambda x, y: np.stack([x, y, x], axis), operand(shape)
    axis = draw(st.integers(0, len(shape) - 1))
    other = (*shape[:axis], draw(LENGTHS), *shape[axis + 1 :])
    return (axis, other), lambda x, y: np.concatenate([y, x], axis), operand(other)


def compare(draw, shape, operand):
    function, other = draw(st.sampled_from([cy.less, cy.equal, cy.maximum])), _partner(draw, shape)
    return (function.__name__, other), function, operand(other)


def select(draw, shape, operand):
    other = _partner(draw, shape)
    return other, lambda x, y: cy.where(cy.less(y, 0), x, y), operand(other)


KINDS = [index, take, reshape, transpose, roll, arithmetic, with_itself, scalar, total, prod]
KINDS += [matmul, gram, join, index, arithmetic, total, matmul]
RANGED_KINDS = [compare, select]
