"""The course of a search on many rows: models compete on a sample, and the best goes on."""

from peakcore._base import costs
from peakcore._metrics.space import Space
from peakcore._metrics.traits import SQUARED
from peakcore._mixture.em import climb
from peakcore._mixture.passes import Observations
from peakcore._mixture.samples import sample_of
from peakcore._mixture.search import ATTEMPTS, FEW_ATTEMPTS, PATIENCE, Search
from peakcore._neighbors.index import Index

FIRST_SAMPLE, SAMPLE_GROWTH = 6000, 4
# For a given count, a sample has this many rows for each component, if that is more.
ROWS_A_COMPONENT = 200
# In a tree's order a chunk of rows is near few components, and a pass skips the others. That pays
# with up to so many columns, and from so many components.
TREE_COLUMNS, TREE_COMPONENTS = 12, 12


def find_count(whole: Search, n_init: int) -> Search:
    data = whole.data
    sizes = [FIRST_SAMPLE * SAMPLE_GROWTH**power for power in range(16)]
    sizes = [*(size for size in sizes if 2 * size <= data.n), data.n]
    data.team.expect(0.9 / len(sizes), costs.em_search(sizes[0], data.d))
    first = found = whole.on(_in_tree_order(sample_of(data, sizes[0])))
    found.sweep(n_init)
    found.improve(ATTEMPTS, FEW_ATTEMPTS)
    found.restart()
    found.improve(ATTEMPTS, FEW_ATTEMPTS)
    is_settled = False
    for stage, size in enumerate(sizes[1:], 2):
        data.team.expect(0.9 * stage / len(sizes), costs.em_search(size, data.d) / 10)
        model, rows = found.best.model, sample_of(data, size)
        found = whole.on(_in_tree_order(rows) if model.k >= TREE_COMPONENTS else rows)
        found.fit(model, None)
        # More rows are unlikely to change what the last more did not, so one stage is skipped.
        found.improve(0 if is_settled and size < data.n else FEW_ATTEMPTS, 0)
        is_settled = found.best.model.k == model.k
    if found is not first:  # So that `tried` can show the first models beside the last.
        for (k, _), fit in first.fits.items():
            if k <= found.best.model.k + PATIENCE:
                found.record(climb(found.data, fit.model, 0, 0))
    return found


def fit_count(whole: Search, n_init: int) -> Search:
    """The first start sees every row, so that it misses no small, far cluster."""
    data, size = whole.data, max(FIRST_SAMPLE, ROWS_A_COMPONENT * (whole.count or 0))
    data.team.expect(0.9, costs.em_search(data.n, data.d) / 20)
    whole.sweep(n_init, may_whiten=data.n < 2 * size)
    if whole.count == 1 or not whole.best.converged:
        return whole
    if data.n < 2 * size:
        if data.n_levels:  # Latent classes have far more local maxima than Gaussians.
            whole.restart()
        whole.improve(FEW_ATTEMPTS, 0)
        return whole
    few = whole.on(sample_of(data, size))
    first = few.fit(whole.best.model, None)
    few.sweep(1)
    few.improve(FEW_ATTEMPTS, 0)
    if few.beats(few.best, first, few.price):
        whole.fit(few.best.model, whole.best)
    return whole


def _in_tree_order(data: Observations) -> Observations:
    if not 1 < data.d <= TREE_COLUMNS or data.has_gaps:
        return data
    order = Index(Space(data.numbers, SQUARED), data.team).order
    return data.take(order, data.weights[order])
