import gc
import os
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings, strategies

import peakcore as pc
from peakcore._simd import dispatch

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(params=dispatch.SUPPORTED)
def level(request):
    """Runs a test on each instruction set that the CPU has."""
    before = dispatch.level_in_use()
    dispatch.use(request.param)
    yield request.param
    dispatch.use(before)


@pytest.fixture
def data_file():
    folder = Path(os.environ.get("PEAKCORE_DATA", Path(__file__).parents[2] / "shared" / "data"))

    def find(name):
        if not (folder / name).exists():
            pytest.skip(f"no {name} in the folder that PEAKCORE_DATA names")
        return folder / name

    return find


@pytest.fixture
def flower(data_file):
    """R's flower table, the metric of its known answers, and R's condensed dissimilarities."""
    kinds = ["asymmetric", "symmetric", "asymmetric", "nominal", "ordinal", "ordinal", None, None]
    table = pd.read_csv(data_file("mixed/flower.csv"))
    return table, pc.Gower(kinds), np.loadtxt(data_file("mixed/flower_daisy.txt"))


def pytest_configure():
    """A shell's background job ignores Ctrl-C, and the tests that press it would wait for ever."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    """Or every full collection would walk all the tests and the modules that they import."""
    # Hypothesis' first test looks for references that a freeze would hide.
    given(strategies.none())(lambda nothing: None)()
    gc.collect()
    gc.freeze()
