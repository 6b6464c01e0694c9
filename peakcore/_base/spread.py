"""Map a step over blocks, and merge the results in order, wherever the blocks are."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np


class Spread[T](ABC):
    """A lazy list. Steps must be pure functions, since any of them may run again."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def of[U](self, items: Iterable[U]) -> Spread[U]:
        """Other items, to go with these."""

    @abstractmethod
    def take(self, places: Iterable[int]) -> Spread[T]: ...

    @abstractmethod
    def map[U](self, function: Callable[..., U], *arguments: object) -> Spread[U]:
        """An argument that is spread too gives each call its own item, or all its only one."""

    @abstractmethod
    def shared(self) -> Spread[T]:
        """Each item is computed once, however often it is taken."""

    @abstractmethod
    def grouped(self, groups: Iterable[Iterable[int]]) -> Spread[list[T]]: ...

    @abstractmethod
    def merged(self, merge: Callable[[list[T]], T], n_bytes: int) -> Spread[T]:
        """Merge neighbours, each of about `n_bytes`, until one is left."""

    @abstractmethod
    def reduce(self, merge: Callable[[list[T]], T], n_bytes: int = 8) -> T:
        """The same, and fetch it."""

    @abstractmethod
    def settled(self) -> Spread[T]:
        """Compute the items now, and hold them."""


def added(parts: list[Any]) -> Any:
    return sum(parts[1:], parts[0])


def joined(parts: Sequence[Any]) -> Any:
    """Tuples of arrays, end to end."""
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    return getattr(parts[0], "_make", tuple)(columns)


def realigned(item: Any) -> Any:
    """Arrays that crossed the network may start at any byte, which compiled code must not meet."""
    if isinstance(item, np.ndarray):
        return item if item.flags.aligned else item.copy()
    if isinstance(item, list | tuple):
        return getattr(item, "_make", type(item))(map(realigned, item))
    return item
