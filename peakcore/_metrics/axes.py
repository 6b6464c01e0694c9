"""Principal axes."""

from typing import NamedTuple

import numpy as np

from peakcore._base import costs
from peakcore._base.team import Team
from peakcore._base.types import Floats
from peakcore._metrics.projection import gram


class PrincipalAxes(NamedTuple):
    """From the smaller of a sample's two Gram matrices."""

    centred: Floats
    squares: Floats  # along each axis, falling
    vectors: Floats

    def leading(self, count: int) -> Floats:
        """The first axes, as columns."""
        if len(self.vectors) == self.centred.shape[1]:
            return self.vectors[:, :count]
        return self.centred.T @ self.vectors[:, :count] / np.sqrt(self.squares[:count].clip(1e-30))


def principal_axes(centred: Floats, team: Team) -> PrincipalAxes:
    """The squares are in units of about the largest value, so that they cannot overflow."""
    centred = np.ldexp(centred, -np.frexp(np.abs(centred).max())[1])
    products = gram(centred.T if centred.shape[1] > len(centred) else centred, team)
    cost = costs.decomposition(*products.shape)
    squares, vectors = team.wait_for(lambda: np.linalg.eigh(products), cost)
    return PrincipalAxes(centred, squares[::-1].clip(0), vectors[:, ::-1])
