"""Which form of the peak methods the arguments ask for."""

from peakcore._base.sparse import SparseRows
from peakcore._base.team import Team
from peakcore._inputs.arrays import read_rows
from peakcore._inputs.tables import Table, as_table
from peakcore._metrics.encoding import encode, refuse_distance_matrix
from peakcore._metrics.metrics import Metric
from peakcore._peaks.in_memory import InMemoryPeaks
from peakcore._peaks.in_metric import MetricPeaks
from peakcore._peaks.picking import Rules
from peakcore._peaks.sparse import SparsePeaks


def peak_problem(
    X: object,
    *,
    radius: object,
    sigma: object,
    bounds: object,
    metric: Metric | None,
    scale: object,
    sample_weight: object,
    rules: Rules,
    team: Team,
) -> InMemoryPeaks:
    X = X if (table := as_table(X)) is None else table
    if metric is None and scale is None and (table is None or _is_numbers_and_flags(table)):
        data = read_rows(X, team)
        if not isinstance(data.values, SparseRows):
            refuse_distance_matrix(data.values, team)
        kind = SparsePeaks if isinstance(data.values, SparseRows) else InMemoryPeaks
        return kind(data, radius, sigma, bounds, sample_weight, rules, team)
    if bounds is not None:
        raise ValueError("bounds scale each column, which a metric, a scale or Gower does itself")
    encoded = encode(X, metric, team, None, sample_weight, scale)
    problem = MetricPeaks(X, encoded, radius, sigma, rules, team)
    problem.weights = encoded.given_weights
    return problem


def _is_numbers_and_flags(table: Table) -> bool:
    """A flag scales as a column of 0 and 1 does."""
    return not table.is_mixed or all(
        (each.is_numeric or each.form == "flags") and each.present.all() for each in table.columns
    )
