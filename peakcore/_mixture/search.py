"""The search for the model of least BIC: counts in growing steps, then splits and removals."""

import math
from collections.abc import Iterator

import numpy as np

from peakcore._base import costs
from peakcore._mixture.em import Fit, climb, from_labels, require_room, step
from peakcore._mixture.model import Family, Model
from peakcore._mixture.moves import Moves
from peakcore._mixture.passes import Observations
from peakcore._mixture.starts import Starts

MOST_COMPONENTS = 200
COUNT_GROWTH = 1.3
PATIENCE = 3  # counts in a row without a lower BIC
# Up to this count, a shape that lags goes on while it improves.
FEW_COMPONENTS = 4
# A shape that lags is dropped at once if its penalty is over this much for each number in the data.
DEAR = 0.5
# While models compete, EM stops once a component gains this share of a parameter's price.
SCREENING_TOLERANCE = 0.01
# A move that gains less than this share of the model's penalty is taken, but counts as failed.
PROGRESS = 0.01
SCREENING_ITERATIONS = 100
# Moves in a row that may fail: for the best model of a search, and for any other.
ATTEMPTS, FEW_ATTEMPTS = 8, 2
# At this attempt a third of the components go, and the rest are refined afresh.
RETREAT = 5
# Fresh starts go round the counts this often, or until one pass of each would take this many ns.
RESTART_ROUNDS, RESTART_BUDGET = 4, 1e6
# A model is a rival if its BIC is within this share of the best one's penalty.
RIVALRY = 0.5
# A component moves only if a split gains at least this share of what the least one's removal loses.
WORTH_MOVING = 0.25


class Search:
    """The best fit so far of each count and shape, on one set of rows."""

    def __init__(
        self,
        data: Observations,
        families: list[Family],
        count: int | None,
        max_iter: int,
        tol: float,
        rng: np.random.Generator,
    ) -> None:
        self.data, self.families, self.count = data, families, count
        self.max_iter, self.tol, self.rng = max_iter, tol, rng
        self.price, self.starts = math.log(data.total_weight), Starts(data, rng)
        self.fits: dict[tuple[int, str], Fit] = {}
        self.leaders: dict[str, Fit] = {}
        # For each shape, the last fit that was refined and the attempts that failed on it.
        self.refined: dict[str, tuple[Fit, int]] = {}
        self.reshaped: Fit | None = None

    def on(self, data: Observations) -> Search:
        return Search(data, self.families, self.count, self.max_iter, self.tol, self.rng)

    def penalty(self, model: Model) -> float:
        return self.price * model.family.n_parameters(model.k)

    def bic(self, fit: Fit | None) -> float:
        return math.inf if fit is None else self.penalty(fit.model) - 2 * fit.log_likelihood

    def beats(self, fit: Fit, other: Fit | None, margin: float = 0) -> bool:
        """Shapes that coincide, as with one component, must not be told apart by rounding."""
        return self.bic(fit) + margin + 1e-9 * self.data.total_weight < self.bic(other)

    @property
    def best(self) -> Fit:
        best, *others = (self.leaders[f.shape] for f in self.families if f.shape in self.leaders)
        for fit in others:
            best = fit if self.beats(fit, best) else best
        return best

    def most(self, family: Family) -> int:
        """The highest count at which the rows can still tell each component's spread."""
        spare = min(self.data.n, self.data.total_weight / 2)
        if family.has_matrices and family.d > 1:
            spare = min(spare, (self.data.n - family.d) / 2)
        if family.shape == "full":
            spare = min(spare, 1 + self.data.n / family.least_rows)
        return int(min(spare, MOST_COMPONENTS))

    def _allows(self, family: Family, k: int) -> bool:
        return bool(self.count) or k <= max(self.most(family), 1)

    def record(self, fit: Fit) -> Fit:
        k, shape = fit.model.k, fit.model.family.shape
        if self.count in (None, k):
            if self.bic(fit) < self.bic(self.fits.get((k, shape))):
                self.fits[k, shape] = fit
            if self.bic(fit) < self.bic(self.leaders.get(shape)):
                self.leaders[shape] = fit
        return fit

    def fit(self, start: Model, rival: Fit | None) -> Fit:
        """EM goes on only while it may yet beat the rival."""
        needed = (self.penalty(start) - self.bic(rival)) / 2
        tolerance = SCREENING_TOLERANCE * max(self.price, 1) * start.k
        tolerance = max(tolerance, self.tol * self.data.total_weight)
        max_iter = min(self.max_iter, SCREENING_ITERATIONS)
        return self.record(climb(self.data, start, max_iter, tolerance, needed))

    def sweep(self, n_init: int, may_whiten: bool = True) -> None:
        """Fit growing counts while each shape improves. BIC can rise for long before it falls, as
        on a grid of blobs, so the cheapest shape goes on at every other count."""
        stale = dict.fromkeys(self.families, 0)
        scout = min(self.families, key=lambda family: family.shape != "diag")
        for rung, k in enumerate(self._counts()):
            possible = [each for each in self.families if self._allows(each, k)]
            live = [each for each in possible if stale[each] < PATIENCE]
            if not live and (rung % 2 or scout not in possible):
                continue
            require_room([each.shape for each in live], 2 * k, self.data.d)
            whitens = k > 1 and self.data.d > 1 and any(each.has_matrices for each in live)
            views = [self.starts.plain]
            if whitens and may_whiten and (k <= FEW_COMPONENTS or self.count):
                views.append(self.starts.whitened)
            partitions = [
                self.starts.partition(k, view) for view in views * (n_init if k > 1 else 1)
            ]
            improved = {}
            for family in live or [scout]:
                leader = self.leaders.get(family.shape)
                for means, labels in partitions:
                    start = from_labels(self.data, family, means, labels)
                    self.fit(start, self.leaders.get(family.shape))
                improved[family] = self.leaders[family.shape] is not leader
            for family, is_better in improved.items():
                leader = self.leaders[family.shape]
                if self._is_rival(leader):
                    stale[family] = 0 if is_better else stale[family] + 1
                elif self.penalty(leader.model) > DEAR * self.data.total_weight * self.data.d:
                    stale[family] = PATIENCE
                else:
                    stale[family] = 0 if is_better and k <= FEW_COMPONENTS else stale[family] + 1

    def restart(self) -> None:
        """Where that is cheap, fresh starts at every count around the best, for the best shapes."""
        k, data = self.best.model.k, self.data
        has_matrices = self.best.model.family.has_matrices
        cost = costs.em_pass(data.n, k, data.d, has_matrices, data.codes.shape[1])
        cost += 4 * costs.factorizations(k, data.d, has_matrices)
        counts = sorted(range(max(k - 2, 2), k + 6), key=lambda count: abs(count - k - 0.4))
        counts = [k, k] if self.count else counts
        rivals = sorted(filter(self._is_rival, self.leaders.values()), key=self.bic)[:2]
        for count in (counts * RESTART_ROUNDS)[: int(RESTART_BUDGET / cost)]:
            if families := [f.model.family for f in rivals if self._allows(f.model.family, count)]:
                partition = self.starts.partition(count, self.starts.stretched())
                for family in families:
                    start = from_labels(data, family, *partition)
                    self.fit(start, self.fits.get((count, family.shape)))

    def _is_rival(self, fit: Fit) -> bool:
        return not self.beats(self.best, fit, RIVALRY * self.penalty(self.best.model))

    def _counts(self) -> Iterator[int]:
        k, most = self.count or 1, self.count or max(map(self.most, self.families))
        while k < most:
            yield k
            k = max(k + 1, round(k * COUNT_GROWTH))
        yield max(most, 1)

    def improve(self, attempts: int, rival_attempts: int) -> None:
        """Refine each shape that has a chance, and pass the best model round the other shapes."""
        while True:
            best = self.best
            if self.beats(best, self.reshaped, 1):
                self._reshape(best)
                continue
            for fit in sorted(self.leaders.values(), key=self.bic):
                wanted = attempts if fit is best else rival_attempts
                last, made = self.refined.get(shape := fit.model.family.shape, (None, 0))
                made = 0 if last is None or self.beats(fit, last, 1) else made
                if made < wanted and self._is_rival(fit):
                    self._refine(fit, made, wanted)
                    self.refined[shape] = self.leaders[shape], wanted
                    break
            else:
                return

    def finish(self) -> Fit:
        """The best model, taken on to its maximum, as are those that might then overtake it."""
        close = [fit for fit in self.fits.values() if not self.beats(self.best, fit, self.price)]
        for fit in close:
            if left := self.max_iter - fit.n_iter:
                more = climb(self.data, fit.model, left, self.tol * self.data.total_weight)
                fit = more._replace(n_iter=fit.n_iter + more.n_iter)
            self.fits[fit.model.k, fit.model.family.shape] = fit
        fits, self.leaders = self.fits.values(), {}
        for fit in fits:
            self.record(fit)
        return self.best

    def _reshape(self, fit: Fit) -> None:
        self.reshaped = fit
        for family in self.families:
            if family is not fit.model.family and self._allows(family, fit.model.k):
                require_room([family.shape], 2 * fit.model.k, family.d)
                self.fit(step(self.data, fit.model, family)[1], fit)

    def _refine(self, fit: Fit, failures: int, attempts: int) -> Fit:
        """Take moves that lower the BIC, until so many in a row have failed."""
        moves = None
        while failures < attempts:
            moves, last = moves or Moves(self.data, fit.model, self.rng), fit
            for moved in self._neighbours(fit, moves, failures):
                if self.count in (None, moved.model.k) and self.beats(moved, fit):
                    fit, moves = moved, None
                    break
            is_progress = self.beats(fit, last, 1 + PROGRESS * self.penalty(fit.model))
            failures = 0 if is_progress else failures + 1
        return fit

    def _neighbours(self, fit: Fit, moves: Moves, attempt: int) -> Iterator[Fit]:
        """With fewer components, with more, and with one in another place."""
        family, k = fit.model.family, fit.model.k
        worth = self.price * (family.n_parameters(k + 1) - family.n_parameters(k)) / 2
        if self.count is None and attempt < k - 1 + (k > 1):
            if attempt == 0 and (idle := min(int((moves.losses < 2 * worth).sum()), k // 2)) > 1:
                yield self.fit(moves.without(idle), fit)
            yield self.fit(moves.without(1, skipping=attempt), fit)
        if self.count is None and attempt == RETREAT and k > 2:
            smaller = self.fit(moves.without(max(2, k // 3), skipping=attempt), None)
            yield self._refine(smaller, 0, FEW_ATTEMPTS)
        if self.count == 1 or (self.count is None and k >= self.most(family)):
            return
        trial, gains = moves.halves(attempt)
        order = np.argsort(-gains, kind="stable")
        paying = 0 if self.count else min(int((gains > worth).sum()), self.most(family) - k)
        if paying > 1:
            yield self.fit(moves.with_halves(trial, order[:paying]), fit)
        if self.count and gains.max() < WORTH_MOVING * moves.losses.min():
            return
        yield (grown := self.fit(moves.with_halves(trial, order[:1]), fit))
        if k > 1 and grown.log_likelihood > fit.log_likelihood + worth / 4:
            yield self.fit(Moves(self.data, grown.model, self.rng).without(1, spared=2), fit)
