"""Starts for EM that differ from a fitted model by a few components more or fewer."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from peakcore._base.grouping import sums_by
from peakcore._base.types import Floats, Indices, Mask
from peakcore._mixture.em import climb, from_labels
from peakcore._mixture.model import Model
from peakcore._mixture.passes import Observations

TRIAL_ITERATIONS = 4
POWER_ITERATIONS = 4
# Of a component's rows, this share starts as the one for its tail.
TAIL_SHARE = 0.2


def _normalized(axes: Floats) -> Floats:
    return axes / np.abs(axes).max(axis=1, keepdims=True).clip(1e-300)


class Moves:
    """What the rows say about each component of one model."""

    def __init__(self, data: Observations, model: Model, rng: np.random.Generator) -> None:
        self.data, self.model, self.rng = data, model, rng
        self.ranking = data.ranking(model.density)
        self.owners = self.ranking.winners.clip(max=model.k - 1)
        self.weights = data.weights * (self.ranking.winners < model.k)

    def _sum(self, values: Floats | float) -> Floats:
        return sums_by(self.owners, values * self.weights, self.model.k)

    @cached_property
    def losses(self) -> Floats:
        """About how much log-likelihood goes with each component, before the others adapt."""
        doubts = self.ranking.doubts.clip(1e-300)
        return self._sum(-np.log(doubts) - (1 - doubts))

    @cached_property
    def overlaps(self) -> Floats:
        """For each component, the weight of its rows that may as well belong to each other one."""
        k = self.model.k
        pairs = self.owners * k + self.ranking.runners_up.clip(max=k - 1)
        return sums_by(pairs, self.weights * self.ranking.doubts, k * k).reshape(k, k)

    def without(self, count: int, skipping: int = 0, spared: int = 0) -> Model:
        """Less the components that matter least, but never two that stand in for each other. The
        last `spared` stay."""
        kept, heirs = np.ones(len(self.model.values), bool), set()
        values, order = self.model.values.copy(), self.losses.argsort(kind="stable")
        order = order[order < max(self.model.k - spared, 1)]
        for j in np.roll(order, -skipping).tolist():
            if count and j not in heirs and kept[heir := int(self.overlaps[j].argmax())]:
                kept[j], count = False, count - 1
                values[heir, 0] += values[j, 0]
                heirs.add(heir)
        return Model(self.model.family, values[kept])

    def halves(self, attempt: int) -> tuple[Model, Floats]:
        """A model with every component j split into 2j and 2j + 1, and what each split gains."""
        cuts = self._cuts()
        labels = 2 * self.owners + cuts[attempt % len(cuts)]()
        start = from_labels(
            self.data, self.model.family, self.model.means.repeat(2, axis=0), labels
        )
        trial = climb(self.data, start, TRIAL_ITERATIONS, 0).model
        return trial, self._sum(self.data.log_densities(trial.density) - self.ranking.log_densities)

    def with_halves(self, trial: Model, chosen: Indices) -> Model:
        """The chosen components give way to their halves, which come last."""
        values, k = self.model.values, self.model.k
        halves = trial.values[: 2 * k].reshape(k, 2, -1)[chosen]
        halves[:, :, 0] *= values[chosen, :1] / halves[:, :, 0].sum(1, keepdims=True).clip(1e-300)
        parts = np.delete(values[:k], chosen, axis=0), np.concatenate(halves), values[k:]
        return Model(self.model.family, np.vstack(parts))

    def _cuts(self) -> list[Callable[[], Mask]]:
        if not self.data.d:
            return [self._at_random]
        return [self._across_length, self._off_tail, self._at_random, self._across_width]

    def _across_length(self) -> Mask:
        if self.model.family.has_matrices:
            return self._beyond(self._leading_axes(self.model.covariances)) > 0
        # A diagonal does not show a slant, so the longest axis is sought among the rows.
        axes = self.model.covariances[:, 0] * self.rng.normal(size=self.model.means.shape)
        for _ in range(2):
            pulls = self._offsets * self._beyond(_normalized(axes))[:, None]
            axes = np.column_stack([self._sum(column) for column in pulls.T])
        return self._beyond(_normalized(axes)) > 0

    def _across_width(self) -> Mask:
        whiteners = self.model.density.arrays[1]
        if self.model.family.has_matrices:
            return self._beyond(self._leading_axes(whiteners)) > 0
        return self._beyond(whiteners[:, 0] == whiteners.max(axis=2)) > 0

    def _off_tail(self) -> Mask:
        order = np.lexsort((self.ranking.log_densities, self.owners))
        sizes = np.bincount(self.owners, minlength=self.model.k)
        ends = sizes.cumsum() - (1 - TAIL_SHARE) * sizes
        return order.argsort() < ends[self.owners]

    def _at_random(self) -> Mask:
        """In a direction that is uniform once the component is whitened, and by random effects of
        the levels."""
        k, whiteners = self.model.k, self.model.density.arrays[1]
        draws = self.rng.normal(size=(k, self.data.d))
        if whiteners.shape[1] > 1:
            scores = self._beyond(np.einsum("kij,ki->kj", whiteners, draws))
        else:
            scores = self._beyond(draws * whiteners.reshape(draws.shape))
        effects = self.rng.normal(size=self.data.n_levels + 1)
        scores += effects[self.data.codes].sum(axis=1)
        return scores > (self._sum(scores) / self._sum(1.0).clip(1e-300))[self.owners]

    def _leading_axes(self, matrices: Floats) -> Floats:
        """The direction that each matrix stretches most."""
        axes = self.rng.normal(size=self.model.means.shape)
        for _ in range(POWER_ITERATIONS):
            images = _normalized(np.einsum("kij,kj->ki", matrices, axes))
            axes = _normalized(np.einsum("kij,ki->kj", matrices, images))
        return axes

    @cached_property
    def _offsets(self) -> Floats:
        offsets = self.data.numbers - self.model.means.take(self.owners, axis=0)
        return np.nan_to_num(offsets, copy=False) if self.data.has_gaps else offsets

    def _beyond(self, directions: Floats) -> Floats:
        return np.einsum("ij,ij->i", self._offsets, directions.take(self.owners, axis=0))
