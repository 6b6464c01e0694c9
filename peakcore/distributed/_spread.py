"""Map a function over items that Dask holds, and merge the results in order."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar
from uuid import uuid4

import dask.array as da
import numpy as np
from dask.base import get_scheduler
from dask.sizeof import sizeof
from dask.task_spec import DataNode, GraphNode, List, Task, TaskRef

T = TypeVar("T")
U = TypeVar("U")

# A larger argument travels once to each worker, and not with each task.
INLINE_BYTES = 1 << 17
# The most that one merge takes in.
MERGE_BYTES, MOST_MERGED = 1 << 25, 64


@dataclass(frozen=True)
class Spread(Generic[T]):
    """A lazy list. Each node refers to a key of the graph, or is a task that has no key yet, so
    that successive maps run as one task."""

    graph: dict[Any, Any]
    nodes: list[Any]

    @staticmethod
    def of_chunks(collection: Any) -> "Spread[Any]":
        chunks = collection.to_delayed()
        chunks = chunks if isinstance(chunks, list) else chunks.ravel().tolist()
        return Spread(dict(chunks[0].dask), [TaskRef(chunk.key) for chunk in chunks])

    @staticmethod
    def of(items: Iterable[U]) -> "Spread[U]":
        return Spread({}, [DataNode(None, item) for item in items])

    def __len__(self) -> int:
        return len(self.nodes)

    def take(self, places: Iterable[int]) -> "Spread[T]":
        return Spread(self.graph, [self.nodes[place] for place in places])

    def map(self, function: Callable[..., U], *arguments: object) -> "Spread[U]":
        """An argument that is spread too gives each call its own item, or all its only one."""
        graph, columns = dict(self.graph), [self.nodes]
        for argument in arguments:
            if not isinstance(argument, Spread):
                large = sizeof(argument) > INLINE_BYTES
                argument = Spread.of([argument]).keyed() if large else Spread.of([argument])
            graph |= argument.graph
            columns.append(argument.nodes * (len(self) if len(argument) == 1 else 1))
        return Spread(
            graph, [Task(None, _call, function, *row) for row in zip(*columns, strict=True)]
        )

    def grouped(self, groups: Iterable[Iterable[int]]) -> "Spread[list[T]]":
        """Each item is computed once, by a task of its own."""
        items = self.keyed()
        return Spread(items.graph, [List(*items.take(group).nodes) for group in groups])

    def merged(self, merge: Callable[[list[T]], T], n_bytes: int, most: int = 1) -> "Spread[T]":
        """Merge neighbours, each of about `n_bytes`, until at most `most` are left."""
        width = _merge_width(n_bytes)
        while len(self) > most:
            starts = range(0, len(self), width)
            self = self.grouped(range(i, min(i + width, len(self))) for i in starts).map(merge)
        return self

    def reduce(self, merge: Callable[[list[T]], T], n_bytes: int = 8) -> T:
        return merge(self.merged(merge, n_bytes, _merge_width(n_bytes)).compute())

    def keyed(self) -> "Spread[T]":
        if all(isinstance(node, TaskRef) for node in self.nodes):
            return self
        function = getattr(self.nodes[0], "args", [None])[0]
        name = getattr(function, "__name__", "data").strip("_")  # for the dashboard
        return self._named(f"{name}-{uuid4().hex}")

    def renamed(self) -> "Spread[T]":
        """Dask fuses a lazy result's tasks anew, and complains if that redefines a key that it
        still holds. Tasks under a fresh name can be fused freely."""
        return self._named(f"chunk-{uuid4().hex}")

    def compute(self) -> list[T]:
        items = self.keyed()
        get = get_scheduler(cls=da.Array)
        return aligned(list(get(items.graph, [node.key for node in items.nodes])))

    def persist(self) -> "Spread[T]":
        """Have Dask hold the items. With a client, this returns before they are ready."""
        held = self.as_array([1] * len(self), object).persist(optimize_graph=False)
        return Spread(dict(held.dask), [TaskRef(key) for key in held.__dask_keys__()])

    def settled(self) -> "Spread[T]":
        kept = self.persist()
        kept.map(id).compute()
        return kept

    def as_array(self, lengths: Sequence[int], dtype: type) -> Any:
        name = f"peakcore-{uuid4().hex}"
        return da.Array(self._named(name).graph, name, (tuple(lengths),), meta=np.empty(0, dtype))

    def _named(self, name: str) -> "Spread[T]":
        tasks = {(name, i): _with_key((name, i), node) for i, node in enumerate(self.nodes)}
        return Spread(self.graph | tasks, [TaskRef(key) for key in tasks])


def aligned(item: Any) -> Any:
    """Arrays that crossed the network may start at any byte, which compiled code must not meet."""
    if isinstance(item, np.ndarray):
        return item if item.flags.aligned else item.copy()
    if isinstance(item, list | tuple):
        return getattr(item, "_make", type(item))(map(aligned, item))
    return item


def _call(function: Callable[..., T], *arguments: object) -> T:
    return function(*aligned(arguments))


def _merge_width(n_bytes: int) -> int:
    return min(max(MERGE_BYTES // max(n_bytes, 1), 2), MOST_MERGED)


def _with_key(key: tuple[str, int], node: Any) -> GraphNode:
    if isinstance(node, DataNode):
        return DataNode(key, node.value)
    return Task(key, node.func, *node.args) if type(node) is Task else Task(key, _same, node)


def _same(item: T) -> T:
    return item
