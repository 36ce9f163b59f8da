"""Computing on many machines, with Dask. It needs the extra: ``pip install cyclotome[dask]``."""

from __future__ import annotations

import functools
import io
import operator
import os
import pickle
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import cloudpickle
from distributed import Client, Future, WorkerPlugin, get_worker

from ._api.encrypted import Encrypted
from ._api.keys import Context
from ._api.program import Program, read_arguments
from ._base.containers import map_values, put_together
from ._base.errors import MissingKeyError, NoiseBudgetError, ParameterError
from ._base.facade import data_of, wrap
from ._base.progress import Progress
from ._base.values import iterate
from ._compiler.pipeline import can_add_up
from ._engine.value import unwrap
from ._runtime.packed import PackedArray
from ._storage import dumps, load_encrypted, unpickle

__all__ = ["map_reduce"]


def map_reduce(
    client: Client,
    ctx: Context,
    function: Callable[..., Any],
    *chunk_lists: Iterable[Encrypted[Any] | str | os.PathLike[str]],
    combine: Callable[[Any, Any], Any] | None = operator.add,
) -> Any:
    """Apply a function to matching chunks on a cluster's workers, and combine the results.

    The context and the function reach each worker once. If a worker dies, its share is computed
    again, and the result is the same.

    Parameters
    ----------
    client : distributed.Client
    ctx : Context
        The chunks' public keys.
    function : Program or callable
        Takes a chunk from each list, and returns encrypted values, alone or in any container.
        A program's results are made ready to send once they have been combined.
    *chunk_lists : iterable
        Equally many chunks in each: encrypted arrays, or paths of stored ones. A path must lead to
        the same file on every worker, which holds only the chunks that it is working on.
    combine : callable or None, default operator.add
        Joins two results, the earlier chunks' first, in a tree. The default adds sequences and
        mappings item by item. ``None`` gives the list of results.
    """
    if not isinstance(ctx, Context):
        raise TypeError(
            f"ctx must be the public Context, not {type(ctx).__name__}. A worker never gets a "
            "secret key."
        )
    if not callable(function) or not (combine is None or callable(combine)):
        raise TypeError("function must be callable, and combine callable or None.")
    lists = [_read_chunks(chunks, ctx) for chunks in chunk_lists]
    if len(lengths := {len(chunks) for chunks in lists}) != 1:
        raise ValueError(f"Give one or more lists of equally many chunks, not {sorted(lengths)}.")
    if combine and not lists[0]:
        raise ValueError("There are no chunks, and so no result to give.")

    combine = _add_items if combine is operator.add else combine
    if not isinstance(function, Program):
        return _compute(client, ctx, function, lists, combine)

    executable = data_of(function).executable
    executable.check_keys(data_of(ctx), "This context")
    if combine is _add_items and not can_add_up(executable, count := len(lists[0])):
        raise ParameterError(
            f"This program has no room for a sum of {count} results. Compile it with "
            f"summands={count}, or give combine=None and add them after decrypting."
        )

    def reply(x: object) -> object:
        data = unwrap(x)
        return wrap(executable.reply(data)) if isinstance(data, PackedArray) else x

    try:
        results = _compute(client, ctx, functools.partial(_run, function), lists, combine)
        return map_values(reply, results)
    except (NoiseBudgetError, MissingKeyError) as error:
        raise type(error)(
            "A program's results have room only to be added to others of the same shape. Put any "
            "other work inside its function, or give combine=None."
        ) from error


def _run(program: Program, *arrays: object) -> Any:
    executable = data_of(program).executable
    results = executable.run(read_arguments(executable.plan, arrays, {}))
    return put_together(map(wrap, results), executable.structure)


def _compute(
    client: Client,
    ctx: Context,
    function: Callable[..., Any],
    lists: list[list[Encrypted[Any] | str]],
    combine: Callable[[Any, Any], Any] | None,
) -> Any:
    job = _Job(dumps(ctx), _pack((function, combine), ctx))
    client.register_plugin(job, name=job.name)
    try:
        leaves = (
            client.submit(_map, job.name, *(_describe(x, ctx) for x in chunks), pure=False)
            for chunks in zip(*lists, strict=True)
        )
        roots = [_tree(client, job.name, leaves)] if combine else list(leaves)
        with Progress("Results", len(roots)) as progress:
            results = []
            for root in roots:
                results.append(_unpack(root.result(), ctx))
                progress()
        return results[0] if combine else results
    finally:
        client.unregister_worker_plugin(job.name)  # type: ignore[no-untyped-call]


def _add_items(a: Any, b: Any) -> Any:
    """Add two results of the same structure."""
    if not _has_items(a) and not _has_items(b):
        return a + b
    if (
        type(a) is not type(b)
        or len(a) != len(b)
        or (isinstance(a, Mapping) and a.keys() != b.keys())
    ):
        raise ValueError(
            "The function's results differ in their lengths, keys or types, so they cannot be "
            "added item by item. Give a combine of your own, or None."
        )
    if isinstance(a, Mapping):
        return {key: _add_items(a[key], b[key]) for key in a}
    return getattr(a, "_make", type(a))(map(_add_items, a, b))  # a named tuple has _make


def _has_items(result: object) -> bool:
    return isinstance(result, Sequence | Mapping) and not isinstance(result, str | bytes)


def _read_chunks(chunks: Iterable[Any], ctx: Context) -> list[Encrypted[Any] | str]:
    if isinstance(chunks, Encrypted | str | bytes | os.PathLike | Mapping):
        raise TypeError(
            "Each argument after the function lists chunks. Put a single one in a list, and for a "
            "mapping give its values()."
        )
    checked: list[Encrypted[Any] | str] = []
    for chunk in iterate(chunks):
        if isinstance(chunk, Encrypted):
            data_of(ctx).check_same_pair(data_of(chunk).keys)
            checked.append(chunk)
        elif isinstance(chunk, str | os.PathLike):
            checked.append(os.path.abspath(os.fsdecode(chunk)))
        else:
            raise TypeError(f"A chunk is an encrypted array or a path, not {type(chunk).__name__}.")
    return checked


def _describe(chunk: Encrypted[Any] | str, ctx: Context) -> bytes | str:
    return chunk if isinstance(chunk, str) else _pack(chunk, ctx)


def _tree(client: Client, name: str, leaves: Iterable[Future[bytes]]) -> Future[bytes]:
    """Join results as a binary counter carries, so that few wait in memory at a time."""

    def join(left: Future[bytes], right: Future[bytes]) -> Future[bytes]:
        return client.submit(_reduce, name, left, right, pure=False, priority=1)

    waiting: list[Future[bytes]] = []
    for count, result in enumerate(leaves, start=1):
        for _ in range((count & -count).bit_length() - 1):
            result = join(waiting.pop(), result)
        waiting.append(result)
    while len(waiting) > 1:
        waiting[-2:] = [join(*waiting[-2:])]
    return waiting[0]


class _Job(WorkerPlugin):
    """What all tasks share. The scheduler hands it to each worker, and to any that replaces one."""

    def __init__(self, context: bytes, functions: bytes) -> None:
        self.name = f"cyclotome-{uuid.uuid4().hex}"
        self._stored = context, functions

    def setup(self, worker: object) -> None:
        context, functions = vars(self).pop("_stored")
        self.context: Context = unpickle(context)
        self.function, self.combine = _unpack(functions, self.context)


def _map(name: str, *chunks: bytes | str) -> bytes:
    job: Any = get_worker().plugins[name]
    ctx = job.context
    xs = (load_encrypted(x, ctx) if isinstance(x, str) else _unpack(x, ctx) for x in chunks)
    return _pack_result(job.function(*xs), ctx)


def _reduce(name: str, left: bytes, right: bytes) -> bytes:
    job: Any = get_worker().plugins[name]
    ctx = job.context
    return _pack_result(job.combine(_unpack(left, ctx), _unpack(right, ctx)), ctx)


def _pack(value: object, ctx: Context) -> bytes:
    """Pickle a value without the context, which the other side has. A secret key refuses."""
    buffer = io.BytesIO()
    _Packer(buffer, ctx).dump(value)
    return buffer.getvalue()


def _pack_result(value: object, ctx: Context) -> bytes:
    buffer = io.BytesIO()
    _ResultPacker(buffer, ctx).dump(value)
    return buffer.getvalue()


def _unpack(data: bytes, ctx: Context) -> Any:
    return _Unpacker(io.BytesIO(data), ctx).load()


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, ctx: Context) -> None:
        super().__init__(file)
        self._fingerprint = ctx.fingerprint

    def persistent_id(self, x: object) -> str | None:
        return "ctx" if isinstance(x, Context) and x.fingerprint == self._fingerprint else None


class _ResultPacker(_Packer):
    """Keeps a result's exact range and noise bound, as a plan counts on.

    The cluster has the function, so its plain operands are hidden only once the caller stores it.
    """

    def reducer_override(self, x: object) -> Any:
        if isinstance(x, Encrypted) and data_of(x).has_plain_operand:
            return _with_plain_operand, (_with_plain_operand(x, False),)
        return super().reducer_override(x)


def _with_plain_operand(x: Encrypted[Any], has_one: bool = True) -> object:
    return wrap(data_of(x).with_plain_operand(has_one))


class _Unpacker(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, ctx: Context) -> None:
        super().__init__(file)
        self._context = ctx

    def persistent_load(self, _: object) -> Context:
        return self._context
