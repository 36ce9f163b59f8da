"""The meaning of a graph in NumPy, and what must hold of one between passes."""

import functools
import operator

import numpy as np

from cyclotome._ir.graph import Op

MEANINGS = {
    Op.ZEROS: lambda _, shape: np.zeros(shape, dtype=object),
    Op.VIEW: lambda xs, positions: xs[0].ravel()[positions],
    Op.TAKE: lambda xs, positions: xs[0].ravel()[positions],
    Op.CONCATENATE: np.concatenate,
    Op.ADD: lambda xs, _: xs[0] + xs[1],
    Op.SUBTRACT: lambda xs, _: xs[0] - xs[1],
    Op.ADD_PLAIN: lambda xs, values: xs[0] + values.astype(object),
    Op.SUBTRACT_PLAIN: lambda xs, values: xs[0] - values.astype(object),
    Op.MULTIPLY_PLAIN: lambda xs, values: xs[0] * values.astype(object),
    Op.PRODUCT: lambda xs, _: functools.reduce(operator.mul, xs),
    Op.PRODUCTS: lambda xs, _: sum(map(operator.mul, xs[::2], xs[1::2])),
    Op.SUM: lambda xs, _: xs[0].sum(axis=1),
    Op.MATMUL_PLAIN: lambda xs, weights: xs[0] @ weights.astype(object),
    Op.MATMUL: lambda xs, _: xs[0] @ xs[1].T,
    Op.POLYNOMIAL: lambda xs, terms: sum((c * xs[0] ** k for k, c in terms), xs[0] * 0),
    Op.LOOKUP: lambda xs, table: np.frompyfunc(table.at, 1, 1)(xs[0]),
}


def evaluate(graph, inputs):
    """Every node's value, in Python's integers. A node before one of its operands is a KeyError."""
    values = {}
    for node in graph.nodes:
        if node.op is Op.INPUT:
            value = inputs[node.argument]
        else:
            value = MEANINGS[node.op]([values[x] for x in node.operands], node.argument)
        values[node] = np.asarray(value, dtype=object)
    return values


def check_graph(graph, values):
    assert len(set(graph.nodes)) == len(graph.nodes)
    assert [x.argument for x in graph.nodes[: len(graph.inputs)]] == list(range(len(graph.inputs)))
    for node, value in values.items():
        assert value.shape == node.shape
        if node.op is Op.VIEW:
            assert len(np.unique(node.argument)) == node.size
        if node.bounds and node.size:
            low, high = (np.broadcast_to(end, node.shape) for end in node.bounds)
            assert np.all(low <= value), node.op
            assert np.all(value <= high), node.op
