import matplotlib
import pytest
from matplotlib import pyplot


@pytest.fixture(autouse=True)
def offscreen():
    matplotlib.use("agg")
    yield
    pyplot.close("all")
