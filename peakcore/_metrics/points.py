"""From rows to the points between which a metric is measured."""

import numpy as np

from peakcore._base.errors import at_row
from peakcore._base.sparse import SparseRows, dense
from peakcore._base.team import Team
from peakcore._base.types import Mask, Rows
from peakcore._metrics.directions import unit_rows


def directions(values: Rows, name: str, team: Team) -> Rows:
    return unit_rows(values, team)


def centred_directions(values: Rows, name: str, team: Team) -> Rows:
    """One minus the correlation of two rows is the cosine distance of these. Sparse rows keep their
    means, which the kernel takes off."""
    if isinstance(values, SparseRows):
        values, d = unit_rows(values, team), values.shape[1]
        means = values.sums(values.values) / d
        squares = values.with_values(values.values - values.spread(means)).norms()
        squares += (d - values.counts()) * means**2
        _require_variation(squares > 1e-26, name)
        return values.with_values(values.values / values.spread(np.sqrt(squares)))
    centred = values.astype(np.float64) - values[:, :1]  # A constant row becomes exactly 0.
    _require_variation(centred.any(axis=1), name)
    centred -= centred.mean(axis=1, keepdims=True)
    return unit_rows(centred, team)


def _require_variation(varies: Mask | np.bool_, name: str) -> None:
    if not varies.all():
        row = int(varies.argmin())
        raise ValueError(at_row(f"{name} has one value throughout", row, ", so no correlation"))


def unshifted(values: Rows, name: str, team: Team) -> Rows:
    """For a metric that depends on where zero is."""
    return values


def presences(values: Rows, name: str, team: Team) -> Rows:
    if isinstance(values, SparseRows):
        return values.with_values(np.ones(values.size))
    return (values != 0).astype(np.float64)


def on_sphere(rows: Rows, name: str, team: Team, degrees: bool = False) -> Rows:
    """From latitude and longitude."""
    values = dense(rows)
    if values.shape[1] != 2:
        raise ValueError(
            f"haversine takes 2 columns, latitude and longitude, not {values.shape[1]}"
        )
    latitude, longitude = columns = np.array(values.T, np.float64, order="C")
    outside = np.abs(columns) > np.array([[0.5], [2]]) * (180 if degrees else np.pi) * (1 + 1e-7)
    if outside.any():
        row, column = np.argwhere(outside.T)[0]
        unit = "degrees" if degrees else "radians, and Haversine() in degrees"
        raise ValueError(
            f"{name} has a {('latitude', 'longitude')[column]} of {values[row, column]} in row"
            f" {row}; haversine takes latitude, then longitude, in {unit}"
        )
    if degrees:  # One place must be one point: on the date line, and at a pole.
        longitude[longitude >= 180] -= 360
        longitude[longitude < -180] += 360
        longitude[np.abs(latitude) == 90] = 0
        columns *= np.pi / 180
    ring = np.cos(latitude)
    return np.column_stack([np.sin(latitude), ring * np.cos(longitude), ring * np.sin(longitude)])
