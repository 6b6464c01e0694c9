import numpy as np
from hypothesis import given
from samples import canonical, samples

from peakcore._base.lookup import fingerprints, locate
from peakcore._base.numbering import by_first_row


@given(samples(200, 3))
def test_locate(X):
    table = np.unique(X[::2], axis=0)
    rows = table.tolist()
    expected = [2 * sum(each < row for each in rows) + (row in rows) for row in X.tolist()]
    assert locate(X, table).tolist() == expected


def test_fingerprints_tell_a_lattice_apart_and_ignore_the_sign_of_zero():
    lattice = np.indices((100, 100, 100)).reshape(3, -1).T.astype(np.float32, order="C") - 50
    assert len(np.unique(fingerprints(lattice))) == len(lattice)
    assert fingerprints(np.array([[0.0, 1]])) == fingerprints(np.array([[-0.0, 1]], np.float32))


@given(samples(200, 1, kinds=["lattice"]))
def test_by_first_row(X):
    labels = X[:, 0].astype(np.intp) - 1
    assert by_first_row(labels)[labels].tolist() == canonical(labels)
