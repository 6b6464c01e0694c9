"""A summary as lines that compare the clusters: medians, the rates of values, and gaps."""

import datetime
from collections.abc import Hashable
from typing import Any, Literal, NamedTuple

import numpy as np

from peakcore._base.types import Floats
lazy from peakcore._summary.summary import Summary

type Kind = Literal["ordered", "two-valued", "category", "word"]

# What fewer of a cluster's rows have says nothing about the cluster.
LEAST_SHARE = 0.1


class Line(NamedTuple):
    """For each cluster a value, its text, and how it compares with the rest, from -1 to 1."""

    title: Hashable
    values: list[Any]
    texts: list[str]
    contrasts: Floats


class Aspects:
    def __init__(self, summary: Summary) -> None:
        self.summary = summary
        self.owners = np.array([j for j, _ in summary.levels], np.intp)
        is_ordered = np.array(summary.kinds) == "ordered"
        is_known, sizes = summary.gaps <= 1 - LEAST_SHARE, summary.sizes[:, None]
        known = sizes * (1 - summary.gaps[:, self.owners])
        self.of_medians = summary.contrasts * (is_ordered & is_known)
        self.of_rates = excess(np.nan_to_num(summary.rates), known) * is_known[:, self.owners]
        self.of_gaps = excess(summary.gaps, sizes)

    def strengths(self) -> Floats:
        """How far each column sets each cluster apart, in any of its lines. A word does so only
        by being there."""
        found = np.maximum(np.abs(self.of_medians), np.abs(self.of_gaps))
        signed = "word" in self.summary.kinds
        np.maximum.at(found.T, self.owners, (self.of_rates if signed else np.abs(self.of_rates)).T)
        return found

    def leading(self, count: int) -> list[int]:
        """The columns that say most. The clusters pick in turns, so that none is left out."""
        strengths = self.strengths()
        choices = np.argsort(-strengths, axis=1, kind="stable")[:, :count]
        worth = np.take_along_axis(strengths, choices, axis=1)
        turns = np.take_along_axis(choices, np.argsort(-worth, axis=0, kind="stable"), axis=0)
        return list(dict.fromkeys(turns.T.ravel().tolist()))[:count]

    def main(self, j: int) -> Line:
        """The column in one line: its rate if it has one, and else its typical values."""
        summary = self.summary
        if summary.kinds[j] in ("two-valued", "word"):
            return self.rates(j)[0]
        values = [row[j] for row in summary.typical]
        places = {summary.levels[place][1]: place for place in self._places(j)}

        def cell(i: int, value: Any) -> str:
            if value is None:
                return "missing" if summary.gaps[i, j] == 1 else "varied"
            if value not in places:
                return text(value)
            return f"{text(value)} ({percent(summary.rates[i, places[value]])})"

        texts = [cell(i, value) for i, value in enumerate(values)]
        return Line(summary.columns[j], values, texts, self.of_medians[:, j])

    def rates(self, j: int) -> list[Line]:
        summary, name = self.summary, self.summary.columns[j]

        def line(place: int) -> Line:
            value = summary.levels[place][1]
            title = name if value is True else f"{text(name)} = {text(value)}"
            return _of_shares(title, summary.rates[:, place], self.of_rates[:, place])

        return list(map(line, self._places(j)))

    def gaps(self, j: int) -> list[Line]:
        """One line, or none if the column is complete."""
        if not (shares := self.summary.gaps[:, j]).any():
            return []
        return [_of_shares(f"{text(self.summary.columns[j])} missing", shares, self.of_gaps[:, j])]

    def _places(self, j: int) -> range:
        return range(*self.owners.searchsorted([j, j + 1]))


def _of_shares(title: Hashable, shares: Floats, contrasts: Floats) -> Line:
    values = [share if share == share else None for share in shares.tolist()]
    texts = ["missing" if share is None else percent(share) for share in values]
    return Line(title, values, texts, contrasts)


def excess(shares: Floats, sizes: Any) -> Floats:
    """Each group's share less that of all the others together, or 0 if there are none."""
    amounts, others = shares * sizes, sizes.sum(axis=0) - sizes
    outside = (amounts.sum(axis=0) - amounts) / np.where(others > 0, others, 1)
    return (shares - outside) * (others > 0)


def percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    if 1e-12 < share <= 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 - 1e-12 else f"{abs(share):.0%}"


def text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if 1e4 <= abs(value) < 1e16 else f"{value:.5g}"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    plain = str(value)
    return plain if plain.isprintable() else repr(plain)[1:-1]
