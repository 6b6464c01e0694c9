"""Escapes local optima by breathing (after Fritzke, 2020): add centres where the error is largest,
let all settle, and merge as many of the least useful again."""

import numpy as np

from peakcore._base.types import Floats
from peakcore._kmeans.driver import KMeansProblem, LloydRun, Members
from peakcore._kmeans.joins import merged

HASTE = 10
WORTHWHILE = 2e-4
# After the deep breaths, varied ones go on until so many in a row have failed to gain PROGRESS.
# Where single rows carry RUGGED of the inertia, optima are many, and the higher count holds.
PATIENCE, PROGRESS, RUGGED = (10, 40), 1e-3, 0.1
# A coreset has so many rows, and so many more for each centre. It errs by up to CLOSE, so a few of
# its fits within that of its best are tried on all rows.
SAMPLE_ROWS, SAMPLE_ROWS_A_CLUSTER, CLOSE, FINALISTS = 4096, 32, 0.01, 3


def breathed(problem: KMeansProblem, fit: LloydRun) -> LloydRun:
    """The deep breaths alone, which mend the plain faults at a fraction of the cost."""
    return Breathing(problem, fit).deeply(_depth(problem, len(fit.centers)))


def _depth(problem: KMeansProblem, k: int) -> int:
    depth = min(k, max(5, k // 8))
    return 0 if k == 1 else min(depth, problem.n_distinct(k + depth) - k)


def polished(problem: KMeansProblem, fit: LloydRun) -> LloydRun:
    if not (depth := _depth(problem, k := len(fit.centers))):
        return fit
    best = Breathing(problem, fit).deeply(depth)
    size = SAMPLE_ROWS + SAMPLE_ROWS_A_CLUSTER * k
    if best.inertia and (sample := problem.coreset(best, size)).n_distinct(k + depth) >= k + depth:
        for rival in Breathing(sample, sample.solve(best.centers, HASTE)).variously(depth):
            if (tried := problem.solve(rival.centers, HASTE)).beats(best):
                best = tried
    return fit if best is fit else problem.solve(best.centers)


class Breathing:
    def __init__(self, problem: KMeansProblem, fit: LloydRun) -> None:
        self.problem, self.best = problem, fit
        self._strains: tuple[Floats, Members] | None = None

    def deeply(self, depth: int) -> LloydRun:
        """Split the costliest clusters, and fewer of them after each failure."""
        while depth and (before := self.best.inertia):
            if self.breathe(self.costliest_splits(depth)).inertia > before * (1 - WORTHWHILE):
                depth = depth * 4 // 5
        return self.best

    def variously(self, depth: int) -> list[LloydRun]:
        """The best few fits that differ from the first. The draws are among clusters, so they are
        as free of the rows' order as that was."""
        rng, found, failures = np.random.default_rng(0), [first := self.best], 0
        while (before := self.best.inertia) and failures < self.patience():
            fit = self.breathe(self.varied_splits(int(rng.integers(depth)) + 1, rng))
            failures = 0 if fit.inertia < before * (1 - PROGRESS) else failures + 1
            if all(abs(fit.inertia - other.inertia) > PROGRESS * before for other in found):
                found.append(fit)
        found = [self.best, *sorted(found, key=lambda fit: fit.inertia)]
        rivals = {id(fit): fit for fit in found if fit.inertia <= self.best.inertia * (1 + CLOSE)}
        return [fit for fit in rivals.values() if fit is not first][:FINALISTS]

    def patience(self) -> float:
        farthest = self.strains()[1]
        squares = ((farthest.points - self.best.centers[farthest.labels]) ** 2).sum(axis=1)
        share = (squares * farthest.weights.clip(max=1)).sum() / self.best.inertia
        return float(np.interp(share, (0, RUGGED), PATIENCE))

    def breathe(self, added: Floats) -> LloydRun:
        problem, before, k = self.problem, self.best, len(self.best.centers)
        inhaled = problem.solve(np.vstack([before.centers, added]), 3 * HASTE)
        exhaled = problem.solve(merged(inhaled.centers, inhaled.sizes, k, problem.team), HASTE)
        if exhaled.beats(before):
            self.best, self._strains = exhaled, None
        return exhaled

    def costliest_splits(self, count: int) -> Floats:
        """A short way from each of the costliest centres, towards its farthest row."""
        shares, centers, farthest = self._clusters()
        chosen = np.argsort(-shares, kind="stable")[:count]
        return centers[chosen] + 0.01 * (farthest - centers)[chosen]

    def varied_splits(self, count: int, rng: np.random.Generator) -> Floats:
        """Clusters are drawn by their cost. Half give up their farthest row, which a long tail
        needs, and the others split towards some other centre."""
        shares, centers, farthest = self._clusters()
        chosen = np.argsort(-shares / rng.exponential(size=len(shares)), kind="stable")[:count]
        others = self.best.centers[rng.integers(len(self.best.centers), size=len(chosen))]
        centers, farthest = centers[chosen], farthest[chosen]
        splits = centers + 0.003 * (others - centers) + 3e-6 * (farthest - centers)
        return np.where(rng.random((len(chosen), 1)) < 0.5, farthest, splits)

    def strains(self) -> tuple[Floats, Members]:
        if self._strains is None:
            self._strains = self.problem.strains(self.best.centers, self.best.labels)
        return self._strains

    def _clusters(self) -> tuple[Floats, Floats, Floats]:
        """Of those with any error: its share of the largest, the centre and the farthest row."""
        errors, farthest = self.strains()
        # Rounded, so that clusters of equal error rank alike in any order of the rows.
        shares = (errors / errors.max()).round(9)[farthest.labels]
        return shares, self.best.centers[farthest.labels], farthest.points
