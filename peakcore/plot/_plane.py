"""Where each row goes in a picture, and what the axes are called."""

from typing import Any, NamedTuple

import numpy as np

from peakcore._base.grouping import sums_by
from peakcore._base.samples import thinned, thinned_places
from peakcore._base.sparse import SparseRows, dense
from peakcore._base.team import Team
from peakcore._base.types import Floats, Matrix
from peakcore._inputs.arrays import MissingValue, read_rows, rows_like
from peakcore._inputs.sparse import may_be_sparse
from peakcore._inputs.tables import as_table, is_mixed
from peakcore._metrics.axes import principal_axes
from peakcore._metrics.metrics import Metric
from peakcore._metrics.points import on_sphere
from peakcore._metrics.projection import project
from peakcore._metrics.records import read_records
from peakcore.plot._seen import Seen, has_own_axes, is_on_sphere, layout_in, seen_by
from peakcore.plot._style import column_titles, shortened

SAMPLE = 2000
# Sparse rows' axes come from this many rounds of subspace iteration on this many vectors.
ROUNDS, VECTORS = 12, 8
# An axis is named after at most this many columns, which correlate with it at least so well.
MOST_NAMED, LEAST_CORRELATION = 2, 0.5


class Plane(NamedTuple):
    """Rows and centres in one or two columns."""

    points: Matrix
    centers: Floats | None
    titles: list[str]


def plane_of(X: object, fit: Any, metric: Metric | None, team: Team) -> Plane:
    if (own := own_plane(X, fit, metric, team)) is not None:
        return own
    seen = seen_by(X, fit, metric, team)
    points, centers, shares = _projected(seen, team)
    titles = [
        f"{name} principal axis ({share:.{int(share < 0.1)}%} of variance)"
        for name, share in zip(("first", "second"), shares, strict=False)
    ]
    if metric != "precomputed" and not may_be_sparse(X) and as_table(X) is not None:
        captions = _captions(X, fit, points, team)
        titles = [
            f"{title}\n{words}".strip() for title, words in zip(titles, captions, strict=True)
        ]
    return Plane(points, centers, titles)


def own_plane(X: object, fit: Any, metric: Metric | None, team: Team) -> Plane | None:
    """One or two columns of numbers stay in their own units, since a scale would only change the
    ticks. Places have latitude first, as in the data."""
    layout = None if fit is None else layout_in(fit)
    if not has_own_axes(metric) or getattr(fit, "_spherical", False):
        return None
    if layout is not None and (layout["n_columns"] > 2 or layout["codings"] is not None):
        return None
    if layout is None and metric is None and is_mixed(X):
        return None
    if layout is None:
        data = read_rows(X, team, shift=False)
        rows, names = data.values, data.names
    else:
        try:
            names = layout["names"]
            rows = rows_like(X, layout["n_columns"], names, None, team)
        except MissingValue:  # The method may have its own way to place a row with gaps.
            return None
    if (d := rows.shape[1]) > 2 and not is_on_sphere(metric):
        return None
    if is_on_sphere(metric):
        on_sphere(rows, "X", team, getattr(metric, "degrees", False))  # for its checks
        names = names or ("latitude", "longitude")
    return Plane(dense(rows), own_centers(fit, d), column_titles(names, d))


def own_centers(fit: object, n_columns: int) -> Floats | None:
    centers = getattr(fit, "centers", getattr(fit, "means", None))
    if isinstance(centers, np.ndarray) and centers.shape[1] == n_columns:
        return centers.astype(np.float64)
    return None


def _projected(seen: Seen, team: Team) -> tuple[Floats, Floats | None, Floats]:
    """On the principal plane, with each axis's share of the variance."""
    rows, centers = seen
    if isinstance(rows, SparseRows):
        origin, plane, shares = _sparse_axes(rows)
        points = _product(rows, plane) - origin @ plane
    else:
        sample = thinned(rows, SAMPLE).astype(np.float64)
        origin = sample.mean(axis=0)
        spectrum = principal_axes(sample - origin, team)
        plane = _oriented(spectrum.leading(2))
        shares = spectrum.squares[:2] / (spectrum.squares.sum() or 1)
        points = project(np.ascontiguousarray(rows), origin, np.ones(len(origin)), plane, team)[0]
    return points, None if centers is None else (centers - origin) @ plane, shares


def _oriented(plane: Floats) -> Floats:
    """Each axis rises with its leading column, so that no solver's whim mirrors the picture."""
    leading = plane[np.abs(plane).argmax(axis=0), range(plane.shape[1])]
    signs = np.where(leading < 0, -1, 1)
    return np.ascontiguousarray(plane * signs)


def _product(rows: SparseRows, vectors: Floats) -> Floats:
    return np.column_stack([rows.sums(rows.values * each[rows.columns]) for each in vectors.T])


def _sparse_axes(rows: SparseRows) -> tuple[Floats, Floats, Floats]:
    """The mean, the two leading axes and their shares, with no cell filled in."""
    sample, used = rows.take(thinned_places(len(rows), 10 * SAMPLE)).without_empty_columns()
    (n, d), columns = sample.shape, sample.transposed()
    mean = sums_by(sample.columns, sample.values, d) / n
    vectors = np.random.default_rng(0).normal(size=(d, min(VECTORS, d)))
    for _ in range(ROUNDS):
        vectors = np.linalg.qr(_product(columns, _product(sample, vectors) - mean @ vectors))[0]
    _, lengths, turn = np.linalg.svd(_product(sample, vectors) - mean @ vectors, False)
    total = sample.values @ sample.values - n * mean @ mean
    found = np.zeros((rows.shape[1], 3))
    found[slice(None) if used is None else used, : d + 1] = np.c_[mean, vectors @ turn[:2].T]
    shares = np.append(lengths, 0)[:2] ** 2 / (total if total > 0 else 1)
    return found[:, 0], _oriented(found[:, 1:]), shares


def _captions(X: object, fit: Any, points: Floats, team: Team) -> list[str]:
    """For each axis, the table's columns that follow it most closely."""
    try:
        records = read_records(X, None, team)[0]
    except ValueError:  # Gower compares even a table of nothing but names.
        return [""] * points.shape[1]
    names, codings = records.layout["names"] or (), records.layout["codings"]
    if codings is not None:
        names = tuple(name for name, each in zip(names, codings, strict=True) if each["weight"])
    used = set((None if fit is None else layout_in(fit)["names"]) or names)
    columns = list(
        zip(names, thinned(records.values, SAMPLE).T, records.is_categorical, strict=True)
    )
    captions = []
    for axis in thinned(points, SAMPLE).T:
        found = []
        for name, values, is_category in columns:
            r = _correlation(values, axis, is_category) if name in used else 0
            if abs(r) >= LEAST_CORRELATION:
                trend = "" if is_category else "more " if r > 0 else "less "
                found.append((-abs(r), trend + shortened(name, 20)))
        captions.append(", ".join(words for _, words in sorted(found)[:MOST_NAMED]))
    return captions


def _correlation(values: Floats, axis: Floats, is_category: bool) -> float:
    """A category counts as the mean of the axis in each of its levels."""
    present = ~np.isnan(values)
    values, axis = values[present].astype(np.float64), axis[present]
    if is_category:
        codes = values.astype(np.intp)
        values = (np.bincount(codes, axis) / np.bincount(codes).clip(1))[codes]
    if not len(axis) or not np.ptp(values) or not np.ptp(axis):
        return 0
    return float(np.corrcoef(values / np.ptp(values), axis / np.ptp(axis))[0, 1])
