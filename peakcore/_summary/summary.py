"""The result of `describe`, as text and as HTML."""

import datetime
from collections.abc import Hashable
from typing import Any

from peakcore._base.results import Result, result
from peakcore._base.types import Floats, Indices

MOST_COLUMNS_SHOWN = 20


@result
class Summary(Result):
    """What each cluster is like. It prints as text, and shows as a table in a notebook.

    Attributes
    ----------
    clusters : the k labels, and "noise" if there is any.
    sizes : (k,) array.
    columns : the d names or numbers.
    typical : for each cluster and column, the lower median or the commonest value.
    contrasts : (k, d) array from -1 to 1. For ordered values, how much more often a member is above
        an outsider than below; for categories, the largest excess of a value's share.
    traits : for each cluster, up to three (column, remark) pairs that set it apart.
    """

    clusters: tuple[Hashable, ...]
    sizes: Indices
    columns: tuple[Hashable, ...]
    typical: tuple[tuple[Any, ...], ...]
    contrasts: Floats
    traits: tuple[tuple[tuple[Hashable, str], ...], ...]

    def __repr__(self) -> str:
        k, d = self.contrasts.shape
        return f"Summary({k} groups, {self.sizes.sum()} rows, {d} columns)"

    def __str__(self) -> str:
        table, notes = self._cells()
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = [
            "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
            for name, *cells in table
        ]
        return "\n".join([*lines, "", *notes])

    def _repr_html_(self) -> str:
        from html import escape

        def tags(tag: str, texts: list[str]) -> str:
            return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)

        (head, *table), notes = self._cells()
        rows = "".join(f"<tr>{tags('th', row[:1])}{tags('td', row[1:])}</tr>" for row in table)
        # The classes keep notebooks from reading dollar signs as mathematics.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<table><thead><tr>{tags('th', head)}</tr></thead><tbody>{rows}</tbody></table>"
            f"<ul>{tags('li', notes)}</ul></div>"
        )

    def _cells(self) -> tuple[list[list[str]], list[str]]:
        """A table with a column for each cluster, and a note on each."""
        shown = sorted(
            (-abs(self.contrasts).max(axis=0)).argsort(kind="stable")[:MOST_COLUMNS_SHOWN]
        )
        table = [
            ["cluster", *map(_text, self.clusters)],
            ["rows", *(f"{size:,} ({size / self.sizes.sum():.0%})" for size in self.sizes)],
            *([_text(self.columns[j]), *(_text(row[j]) for row in self.typical)] for j in shown),
        ]
        notes = [
            f"{_text(cluster)}: "
            + (
                "; ".join(_text(f"{name} {remark}") for name, remark in traits)
                or "nothing stands out"
            )
            for cluster, traits in zip(self.clusters, self.traits, strict=True)
        ]
        if hidden := len(self.columns) - len(shown):
            notes.append(f"{hidden} columns that differ less are not shown.")
        return table, notes


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if 1e4 <= abs(value) < 1e16 else f"{value:.5g}"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    text = "missing" if value is None else str(value)
    return text if text.isprintable() else repr(text)[1:-1]
