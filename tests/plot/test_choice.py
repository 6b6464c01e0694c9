import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_array_equal
from samples import three_blobs

import peakcore as pc
from peakcore.plot import choice


def test_it_draws_the_evidence_and_the_count():
    found = pc.choose_k(three_blobs()[0], range(1, 7))
    *curves, mark = choice(found, ax=Figure().add_subplot()).lines
    expected = [found.silhouette, found.stability, found.cost / found.cost[0]]
    assert_array_equal([curve.get_ydata() for curve in curves], expected)
    assert_array_equal(mark.get_xdata(), [3, 3])
    with pytest.raises(TypeError, match="one of choose_k, not Centroids"):
        choice(found.fit)
