"""What NumPy's arrays can do and encrypted ones cannot, and mistakes that both refuse."""

import numpy as np
import pytest

from support import toy_keys

PLAIN = np.arange(6).reshape(2, 3)


@pytest.fixture
def x():
    return toy_keys("bfv", 257, 1, n=16)[0].encrypt(PLAIN)


@pytest.mark.parametrize("name", ["flat", "item", "nonzero", "tolist"])
def test_an_unsupported_attribute_is_a_type_error(x, name):
    assert hasattr(PLAIN, name)
    assert not hasattr(x, name)
    with pytest.raises(TypeError, match=f"no attribute '{name}'"):
        getattr(x, name)


@pytest.mark.parametrize(
    ("use", "named"),
    [
        (lambda x: x.sum(dtype=int), "dtype"),
        (lambda x: x.reshape(6, order="A"), "order"),
        (lambda x: np.sum(x, where=PLAIN > 1), "np.sum.*where"),
        (lambda x: np.prod(x, initial=2), "np.prod.*initial"),
        (lambda x: np.dot(x, x.T, out=np.zeros((2, 2), dtype=int)), "np.dot.*out"),
        (lambda x: np.concatenate([x, x], dtype=int), "np.concatenate.*dtype"),
        (lambda x: np.stack([x, x], casting="safe"), "np.stack.*casting"),
        (lambda x: np.add(x, 1, out=PLAIN.copy()), "np.add.*out"),
        (lambda x: np.square(x, dtype=int), "np.square.*dtype"),
    ],
)
def test_an_unsupported_keyword_is_a_type_error(x, use, named):
    use(PLAIN)
    with pytest.raises(TypeError, match=named):
        use(x)


def refusal(use, x):
    with pytest.raises(ValueError) as caught:  # noqa: PT011
        use(x)
    return type(caught.value), str(caught.value)


@pytest.mark.parametrize("axis", [(0, 0), (1, -1), (0, 1, -2), 2, (0, 2)], ids=str)
@pytest.mark.parametrize("reduce", [np.sum, np.prod])
def test_a_repeated_or_missing_axis_is_refused(x, reduce, axis):
    (kind, message), wanted = (refusal(lambda a: reduce(a, axis), a) for a in (x, PLAIN))
    assert kind is wanted[0]
    assert wanted[1] in message


@pytest.mark.parametrize(
    "use",
    [
        lambda x: np.concatenate([x, x[:, :2]]),
        lambda x: np.concatenate([x, PLAIN.T], axis=1),
        lambda x: np.concatenate([x, x[0]]),
        lambda x: np.concatenate([x[0, 0], x[0, 1]]),
        lambda x: np.concatenate([x, x], axis=2),
    ],
)
def test_a_mismatched_concatenation_has_numpy_s_message(x, use):
    assert refusal(use, x) == refusal(use, PLAIN)
