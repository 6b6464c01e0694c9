import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from peakcore._base import slices
from peakcore._base.counting_sort import sorted_by
from peakcore._base.grouping import crossed
from peakcore._base.rows import add_parts
from peakcore._base.team import Team


@pytest.mark.parametrize("n", [1, 1000, 2 * slices.STEP, 2 * slices.STEP + 1, 300_001])
def test_each_pass_gives_numpys_answer(n):
    rng = np.random.default_rng(n)
    order, values, mask = rng.permutation(n), rng.random((n, 3)), rng.random(n) < 0.3
    labels, column = order % 7, values[:, 0]
    with Team(7) as team:
        assert_array_equal(slices.counting(n, team), np.arange(n))
        assert_array_equal(slices.inverse_permutation(order, team), order.argsort())
        assert_array_equal(slices.full(n, -1, np.intp, team), np.full(n, -1), strict=True)
        assert_array_equal(slices.take(values, order - 1, team), values[order - 1])
        assert_array_equal(slices.put(np.empty((n, 3)), order, values, team)[order], values)
        assert_array_equal(
            slices.mapped(np.add, team, values, mask[:, None]), values + mask[:, None]
        )
        assert_array_equal(slices.places_of(mask, team), np.flatnonzero(mask))
        assert_array_equal(slices.run_numbers(mask, team), mask.cumsum() - 1)
        ends = slices.running_sums(column * mask, team)
        assert_allclose(ends, (column * mask).cumsum(), rtol=1e-12)
        assert (np.diff(ends)[~mask[1:]] == 0).all()
        assert_allclose(slices.tally(labels, column, 9, team), np.bincount(labels, column, 9))
        assert_allclose(slices.weighted_sum(column, column, team), column @ column)
        grouped, edges = sorted_by(2 * labels, team)
        assert_array_equal(grouped, labels.argsort(kind="stable"))
        assert_array_equal(np.diff(edges), np.bincount(2 * labels))
        assert_allclose(add_parts(values.T.copy(), team), values.sum(axis=1))


@pytest.mark.parametrize("split_share", [0, 0.05, 1])
def test_crossed_labels_are_numbered_in_order(split_share):
    rng = np.random.default_rng(0)
    labels = rng.permutation(1000) % 40
    others = np.where(rng.random(1000) < split_share, rng.integers(5, size=1000), labels % 3)
    expected = np.unique(5 * labels + others, return_inverse=True)[1]
    assert_array_equal(crossed(labels, others), expected)
