"""From rows to the points between which a metric is measured."""

import numpy as np

from peakcore._base.errors import at_row
from peakcore._base.team import Team
from peakcore._base.types import Matrix
from peakcore._metrics.directions import unit_rows


def directions(values: Matrix, name: str, team: Team) -> Matrix:
    return unit_rows(values, team, name)


def centred_directions(values: Matrix, name: str, team: Team) -> Matrix:
    """One minus the correlation of two rows is the cosine distance of these."""
    centred = values.astype(np.float64) - values[:, :1]  # A constant row becomes exactly 0.
    if not (varies := centred.any(axis=1)).all():
        row = int(varies.argmin())
        raise ValueError(at_row(f"{name} has one value throughout", row, ", so no correlation"))
    centred -= centred.mean(axis=1, keepdims=True)
    return unit_rows(centred, team, name)


def unshifted(values: Matrix, name: str, team: Team) -> Matrix:
    """For a metric that depends on where zero is."""
    return values


def presences(values: Matrix, name: str, team: Team) -> Matrix:
    return (values != 0).astype(np.float64)


def on_sphere(values: Matrix, name: str, team: Team) -> Matrix:
    """From latitude and longitude in radians."""
    if values.shape[1] != 2:
        raise ValueError(
            f"haversine takes 2 columns, latitude and longitude, not {values.shape[1]}"
        )
    outside = np.abs(values) > np.array([np.pi / 2, 2 * np.pi]) * (1 + 1e-7)
    if outside.any():
        row, column = np.argwhere(outside)[0]
        raise ValueError(
            f"{name} has a {('latitude', 'longitude')[column]} of {values[row, column]} in row"
            f" {row}; haversine takes latitude, then longitude, in radians"
        )
    latitude, longitude = np.ascontiguousarray(values.T, np.float64)
    ring = np.cos(latitude)
    return np.column_stack([np.sin(latitude), ring * np.cos(longitude), ring * np.sin(longitude)])
