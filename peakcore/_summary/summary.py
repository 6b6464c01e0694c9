"""The result of `describe`, as text, as HTML and as a table."""

from collections.abc import Callable, Hashable
from typing import Any
lazy from html import escape

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd
lazy import polars as pl

from peakcore._base.results import Result, result
from peakcore._base.types import Floats
from peakcore._summary.aspects import Aspects, Kind, percent, text

MOST_COLUMNS_SHOWN = 20
# Rarer gaps get a note, as a line for each would double the table.
LEAST_GAPS_SHOWN = 0.05


@result
class Summary(Result):
    """What each cluster is like. It prints as text, and shows as a table in a notebook.

    Attributes
    ----------
    clusters : the k labels, and "noise" if there is any.
    sizes : (k,) array of counts or, with `sample_weight`, of total weights.
    columns : the d names or numbers.
    typical : for each cluster and column, the lower median or the commonest value. None if no one
        value is the commonest, or under a tenth of the cluster has it.
    contrasts : (k, d) array from -1 to 1. For ordered values, how much more often a member is above
        an outsider than below; for categories, the largest excess of a value's share.
    traits : for each cluster, up to three (column, remark) pairs that set it apart.
    kinds : for each column "ordered", "two-valued", "category" or, in documents, "word".
    gaps : (k, d) array, the share of missing values.
    levels : m (column's place, value) pairs: the later of two values, or a category's common ones.
        True stands for a flag that is set, a 1 among zeros, or a word that occurs.
    rates : (k, m) array, each level's share of the values that are not missing.
    cautions : (column, remark) pairs for the columns that may have misled the fit.
    """

    clusters: tuple[Hashable, ...]
    sizes: NDArray[Any]
    columns: tuple[Hashable, ...]
    typical: tuple[tuple[Any, ...], ...]
    contrasts: Floats
    traits: tuple[tuple[tuple[Hashable, str], ...], ...]
    kinds: tuple[Kind, ...]
    gaps: Floats
    levels: tuple[tuple[int, Any], ...]
    rates: Floats
    cautions: tuple[tuple[Hashable, str], ...]

    def to_pandas(self) -> pd.DataFrame:
        """A row for each cluster, which is the index: its size, the typical value or the rate of
        every column, the share of gaps in those that have any, and its traits."""
        (name, clusters), *columns = self._by_column(lambda title: title).items()
        return pd.DataFrame(dict(columns), pd.Index(clusters, name=name, tupleize_cols=False))

    def to_polars(self) -> pl.DataFrame:
        """As `to_pandas`, with the clusters as the first column. With noise they are text."""
        return pl.DataFrame(self._by_column(str), strict=False)

    def __repr__(self) -> str:
        (k, d), total = self.contrasts.shape, self.sizes.sum()
        size = f"weight {total:g}" if self._is_weighted else f"{total} rows"
        return f"Summary({k} groups, {size}, {d} columns)"

    def __str__(self) -> str:
        table, notes = self._cells()
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = [
            "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:], strict=True)])
            for name, *cells in table
        ]
        return "\n".join([*lines, "", *notes])

    def _repr_html_(self) -> str:
        def tags(tag: str, texts: list[str]) -> str:
            return "".join(f"<{tag}>{escape(each)}</{tag}>" for each in texts)

        (head, *table), notes = self._cells()
        rows = "".join(f"<tr>{tags('th', row[:1])}{tags('td', row[1:])}</tr>" for row in table)
        # The classes keep notebooks from reading dollar signs as mathematics.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<table><thead><tr>{tags('th', head)}</tr></thead><tbody>{rows}</tbody></table>"
            f"<ul>{tags('li', notes)}</ul></div>"
        )

    @property
    def _is_weighted(self) -> bool:
        return self.sizes.dtype.kind == "f"

    @property
    def _size_title(self) -> str:
        return "weight" if self._is_weighted else "rows"

    def _remarks(self) -> list[str]:
        return [
            "; ".join(text(f"{name} {remark}") for name, remark in traits) or "nothing stands out"
            for traits in self.traits
        ]

    def _cells(self) -> tuple[list[list[str]], list[str]]:
        """A table with a column for each cluster, and notes."""
        aspects, total = Aspects(self), self.sizes.sum()
        shown = sorted(aspects.leading(MOST_COLUMNS_SHOWN))
        lines, rare_gaps = [], []
        for j in shown:
            lines.append(aspects.main(j))
            if self.gaps[:, j].max() >= LEAST_GAPS_SHOWN:
                lines += aspects.gaps(j)
            elif share := np.average(self.gaps[:, j], weights=self.sizes):
                rare_gaps.append(f"{text(self.columns[j])} {percent(share)}")
        sizes = [
            f"{size:{',.0f' if 100 <= size < 1e16 else '.3g'}} ({percent(size / total)})"
            for size in self.sizes
        ]
        table = [
            ["cluster", *map(text, self.clusters)],
            [self._size_title, *sizes],
            *([text(line.title), *line.texts] for line in lines),
        ]
        pairs = zip(self.clusters, self._remarks(), strict=True)
        notes = [f"{text(cluster)}: {remarks}" for cluster, remarks in pairs]
        if rare_gaps:
            notes.append(f"Seldom missing: {', '.join(rare_gaps)}.")
        if hidden := len(self.columns) - len(shown):
            notes.append(f"{hidden} columns that differ less are not shown.")
        return table, notes + [f"Caution: {text(name)} {remark}." for name, remark in self.cautions]

    def _by_column(self, as_key: Callable[[Any], Any]) -> dict[Any, list[Any]]:
        """Where titles clash, the data's own stay and the others gain underscores."""
        aspects, taken = Aspects(self), set(map(as_key, self.columns))
        found: dict[Any, list[Any]] = {}

        def add(title: Hashable, values: list[Any], is_own: bool = False) -> None:
            key = as_key(title)
            while key in found or (key in taken and not is_own):
                key, is_own = f"{key}_", False
            found[key] = values

        add("cluster", list(self.clusters))
        add(self._size_title, self.sizes.tolist())
        for j, name in enumerate(self.columns):
            for line in (aspects.main(j), *aspects.gaps(j)):
                add(line.title, line.values, line.title == name)
        add("traits", self._remarks())
        return found
