"""`Spread`, as Dask graphs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import dask.array as da
import numpy as np
from dask.base import get_scheduler
from dask.sizeof import sizeof
from dask.task_spec import DataNode, GraphNode, List, Task, TaskRef

from peakcore._base.spread import Spread, realigned

# A larger argument travels once to each worker, and not with each task.
INLINE_BYTES = 1 << 17
# The most that one merge takes in.
MERGE_BYTES, MOST_MERGED = 1 << 25, 64


@dataclass(frozen=True)
class DaskSpread[T](Spread[T]):
    """Each node refers to a key of the graph, or is a task that has no key yet, so
    that successive maps run as one task."""

    graph: dict[Any, Any]
    nodes: list[Any]

    @staticmethod
    def of_chunks(collection: Any) -> DaskSpread[Any]:
        if isinstance(collection, da.Array):
            chunks = collection.to_delayed()
        else:  # Optimising a frame any further may join its partitions.
            chunks = collection.simplify().to_delayed(optimize_graph=False)
        chunks = chunks if isinstance(chunks, list) else chunks.ravel().tolist()
        return DaskSpread(dict(chunks[0].dask), [TaskRef(chunk.key) for chunk in chunks])

    def of[U](self, items: Iterable[U]) -> DaskSpread[U]:
        return DaskSpread({}, [DataNode(None, item) for item in items])

    def __len__(self) -> int:
        return len(self.nodes)

    def take(self, places: Iterable[int]) -> DaskSpread[T]:
        return DaskSpread(self.graph, [self.nodes[place] for place in places])

    def map[U](self, function: Callable[..., U], *arguments: object) -> DaskSpread[U]:
        graph, columns = dict(self.graph), [self.nodes]
        for argument in arguments:
            if not isinstance(argument, DaskSpread):
                large = sizeof(argument) > INLINE_BYTES
                argument = self.of([argument]).shared() if large else self.of([argument])
            graph |= argument.graph
            columns.append(argument.nodes * (len(self) if len(argument) == 1 else 1))
        return DaskSpread(
            graph, [Task(None, call, function, *row) for row in zip(*columns, strict=True)]
        )

    def grouped(self, groups: Iterable[Iterable[int]]) -> DaskSpread[list[T]]:
        """Each item is computed once, by a task of its own."""
        items = self.shared()
        return DaskSpread(items.graph, [List(*items.take(group).nodes) for group in groups])

    def merged(self, merge: Callable[[list[T]], T], n_bytes: int, most: int = 1) -> DaskSpread[T]:
        """Merge neighbours, each of about `n_bytes`, until at most `most` are left."""
        width = _merge_width(n_bytes)
        while len(self) > most:
            starts = range(0, len(self), width)
            self = self.grouped(range(i, min(i + width, len(self))) for i in starts).map(merge)
        return self

    def reduce(self, merge: Callable[[list[T]], T], n_bytes: int = 8) -> T:
        return merge(self.merged(merge, n_bytes, _merge_width(n_bytes)).compute())

    def shared(self) -> DaskSpread[T]:
        if all(isinstance(node, TaskRef) for node in self.nodes):
            return self
        function = getattr(self.nodes[0], "args", [None])[0]
        name = getattr(function, "__name__", "data").strip("_")  # for the dashboard
        return self._named(f"{name}-{uuid4().hex}")

    def renamed(self) -> DaskSpread[T]:
        """Dask fuses a lazy result's tasks anew, and complains if that redefines a key that it
        still holds. Tasks under a fresh name can be fused freely."""
        return self._named(f"chunk-{uuid4().hex}")

    def compute(self) -> list[T]:
        items = self.shared()
        get = get_scheduler(cls=da.Array)
        return realigned(list(get(items.graph, [node.key for node in items.nodes])))

    def persist(self) -> DaskSpread[T]:
        """Have Dask hold the items. With a client, this returns before they are ready."""
        held = self.as_array([1] * len(self), object).persist(optimize_graph=False)
        return DaskSpread(dict(held.dask), [TaskRef(key) for key in held.__dask_keys__()])

    def settled(self) -> DaskSpread[T]:
        kept = self.persist()
        kept.map(id).compute()
        return kept

    def as_array(self, lengths: Sequence[int], dtype: type) -> Any:
        name = f"peakcore-{uuid4().hex}"
        return da.Array(self._named(name).graph, name, (tuple(lengths),), meta=np.empty(0, dtype))

    def _named(self, name: str) -> DaskSpread[T]:
        tasks = {(name, i): _with_key((name, i), node) for i, node in enumerate(self.nodes)}
        return DaskSpread(self.graph | tasks, [TaskRef(key) for key in tasks])


def call[T](function: Callable[..., T], *arguments: object) -> T:
    return function(*realigned(arguments))


def _merge_width(n_bytes: int) -> int:
    return min(max(MERGE_BYTES // max(n_bytes, 1), 2), MOST_MERGED)


def _with_key(key: tuple[str, int], node: Any) -> GraphNode:
    if isinstance(node, DataNode):
        return DataNode(key, node.value)
    return Task(key, node.func, *node.args) if type(node) is Task else Task(key, same, node)


def same[T](item: T) -> T:
    return item
