"""Threads, forks, Ctrl-C, leaks and scarce memory, against every function."""

import _thread
import gc
import multiprocessing
import os
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from pathlib import Path

import psutil
import pytest
from methods import FUNCTIONS, METHODS, every_function
from numpy.testing import assert_array_equal
from samples import assert_identical, sample, three_blobs

MANY = sample("clustered", 3500, 3)


@every_function
def test_same_bits_from_any_threads(function):
    call = (
        partial(function, MANY, 6)
        if function in METHODS.values()
        else partial(function, MANY[:2000])
    )
    alone = call(n_threads=1)
    with ThreadPoolExecutor(8) as pool:
        for result in pool.map(lambda n: call(n_threads=n), [*range(1, 9), 64]):
            assert_identical(result, alone)


def labels_in_child(name):
    return METHODS[name](MANY, 6, n_threads=2).labels


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("name", METHODS)
def test_call_after_fork(name):
    expected = labels_in_child(name)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(labels_in_child, (name,)).get(120), expected)


@every_function
@pytest.mark.parametrize("after", [0, 3, 12, 40])
def test_ctrl_c_at_any_point_leaves_the_next_call_whole(function, after):
    """The key is pressed as the library enters its `after`-th Python function."""
    rows, calls = MANY[:600], count()
    expected = function(rows)

    def press(frame, event, argument):
        if event == "call" and next(calls) == after:
            _thread.interrupt_main()

    with pytest.raises(KeyboardInterrupt):
        sys.setprofile(press)
        try:
            while True:
                function(rows)
        finally:
            sys.setprofile(None)
    assert_identical(function(rows), expected)


@every_function
@pytest.mark.parametrize("n_calls", [60, pytest.param(10_000, marks=pytest.mark.large)])
def test_nothing_leaks(function, n_calls):
    rows, n_threads = three_blobs(60)[0], psutil.Process().num_threads()

    def held_after(n_calls):
        for _ in range(n_calls):
            function(rows)
        gc.collect()
        # The cache of types holds on to the names that were looked up.
        sys._clear_internal_caches()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        before = held_after(20)
        # NumPy's and Python's caches of small blocks account for the slack.
        assert held_after(n_calls) - before < 20_000 + n_calls
    finally:
        tracemalloc.stop()
    function(MANY[:2000], n_threads=4)
    deadline = time.monotonic() + 30
    while psutil.Process().num_threads() > n_threads and time.monotonic() < deadline:
        time.sleep(0.001)
    assert psutil.Process().num_threads() <= n_threads


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")
@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="AddressSanitizer reserves terabytes")
def test_scarce_address_space():
    script = Path(__file__).with_name("scarcity.py")
    environment = os.environ | {"PYTHONPATH": str(script.parents[1])}
    run = subprocess.run([sys.executable, script], capture_output=True, text=True, env=environment)
    outcomes = dict(line.split(": ", 1) for line in run.stdout.splitlines())
    assert outcomes == dict.fromkeys(FUNCTIONS, "MemoryError finished"), run.stderr
