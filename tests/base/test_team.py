import _thread
import os
import subprocess
import sys
import sysconfig
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from samples import sample
from threadpoolctl import threadpool_info, threadpool_limits

import peakcore as pc
from peakcore._base import progress, resources
from peakcore._base.team import Team, recorded


def test_every_block_runs_once_and_helpers_take_part():
    both = threading.Barrier(2, timeout=30)

    def block(i):
        if i < 2:
            both.wait()
        return i

    with Team(2) as team:
        assert team.map(block, 500, 1e9) == list(range(500))


def test_small_jobs_run_inline():
    assert set(Team(8).map(lambda i: threading.get_ident(), 50, 10)) == {threading.get_ident()}


def test_error_in_a_block_reaches_the_caller():
    with pytest.raises(ZeroDivisionError), Team(3) as team:
        team.map(lambda i: 1 / (i - 40), 100, 1e9)


def test_ctrl_c_stops_a_long_call_and_the_next_works():
    X, reports = sample("uniform", 200_000, 40), []

    def press(done, total):
        reports.append(done / total)
        if done:
            _thread.interrupt_main()

    with pytest.raises(KeyboardInterrupt):
        pc.potentials(X, 0.5, progress=press)
    assert max(reports) < 0.5
    assert len(pc.potentials(X[:500], 0.5)) == 500


def test_bar_appears_only_when_wanted(capsys, monkeypatch):
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)
    pc.subtractive([1, 2], 0.5)
    assert capsys.readouterr().err == ""
    pc.subtractive([1, 2], 0.5, progress=True)
    assert "subtractive: 100%" in capsys.readouterr().err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    pc.subtractive([1, 2], 0.5, progress=False)
    assert capsys.readouterr().err == ""
    pc.subtractive([1, 2], 0.5)
    assert "subtractive" in capsys.readouterr().err


def test_omp_num_threads_caps_the_default(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert resources.default_threads() == 1


@pytest.mark.parametrize("user_api", [None, "openmp"])
def test_threadpoolctl_lists_and_limits_our_threads(monkeypatch, user_api):
    monkeypatch.setattr(resources, "_usable_cpus", lambda pid: 8)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)

    def listed():
        [ours] = (each for each in threadpool_info() if each["internal_api"] == "peakcore")
        return ours["num_threads"]

    def threads_used():
        with Team() as team:
            return set(team.map(lambda i: time.sleep(0.001) or threading.get_ident(), 50, 1e9))

    assert listed() == 8 and len(threads_used()) > 1
    with threadpool_limits(1, user_api):
        assert listed() == 1 and threads_used() == {threading.get_ident()}
        with threadpool_limits(3, user_api):
            assert listed() == 3
        assert listed() == 1
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(resources.default_threads).result() == 8
    monkeypatch.setenv("OMP_NUM_THREADS", "5")
    assert listed() == 5


def test_it_imports_without_threadpoolctl():
    code = (
        "import sys; sys.modules['threadpoolctl'] = None; import peakcore; peakcore.show_config()"
    )
    assert "threads: " in run_python(code).stdout


def test_sleeping_helpers_wake_for_the_next_job():
    everyone = threading.Barrier(7, timeout=30)
    with Team(7) as team:
        for _ in range(3):
            assert sorted(team.map(lambda i: everyone.wait(), 7, 1e9)) == list(range(7))
            time.sleep(0.02)


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs free threading")
def test_no_module_turns_the_gil_back_on():
    code = "import sys, peakcore; peakcore.cluster([[1], [2], [9]]); print(sys._is_gil_enabled())"
    assert run_python(code).stdout == "False\n"


def test_a_recording_times_every_block_on_one_thread():
    seen = []
    with recorded(lambda *step: seen.append(step)), Team(4) as team:
        idents = team.map(lambda i: time.sleep(0.002) or threading.get_ident(), 3, 1e9)
        time.sleep(0.01)
    assert set(idents) == {threading.get_ident()}
    (_, cost, _, _, edges), (job, _, _, serial, _) = seen
    assert (cost, len(edges), job) == (1e9, 4, None)
    assert np.diff(edges).min() >= 2e6 and serial >= 1e7


def test_container_limit_counts_as_available_memory(monkeypatch, tmp_path):
    (tmp_path / "memory.max").write_text("300000000\n")
    (tmp_path / "memory.stat").write_text("anon 100000000\nfile 50000000\n")
    monkeypatch.setattr(resources, "CGROUP_ROOT", tmp_path)
    with pytest.raises(MemoryError, match=r"378,000,000 bytes.*200,000,000.*subtractive"):
        pc.mountain(np.eye(2), 0.5, grid=3000)


@pytest.mark.parametrize(
    ("line", "root", "limit_file", "field"),
    [
        ("0::/slurm/job/step", "", "memory.max", "anon"),
        ("4:cpu,memory:/slurm/job/step", "memory", "memory.limit_in_bytes", "total_rss"),
    ],
)
@pytest.mark.parametrize("limited", ["slurm/job", "slurm/job/step"])
def test_a_nested_limit_counts(monkeypatch, tmp_path, line, root, limit_file, field, limited):
    (tmp_path / root / "slurm/job/step").mkdir(parents=True)
    (tmp_path / root / limited / limit_file).write_text("300000000\n")
    (tmp_path / root / limited / "memory.stat").write_text(f"{field} 100000000\n")
    (tmp_path / "cgroup").write_text(f"2:pids:/other\n{line}\n")
    monkeypatch.setattr(resources, "CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(resources, "OWN_CGROUPS", tmp_path / "cgroup")
    assert resources.available_memory() == 200_000_000


def run_python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_environment_lowers_the_instruction_set():
    code = "import peakcore; peakcore.show_config()"
    assert "instruction set: baseline" in run_python(code, PEAKCORE_SIMD="baseline").stdout
    assert "PEAKCORE_SIMD must be one of" in run_python(code, PEAKCORE_SIMD="sse9").stderr


def test_a_small_call_loads_nothing_but_numpy():
    code = "import sys, peakcore; peakcore.subtractive([1, 2, 9]); print(*sys.modules)"
    loaded = set(run_python(code).stdout.split())
    assert "peakcore" in loaded
    assert not loaded & {"joblib", "psutil", "tqdm", "narwhals", "sklearn", "matplotlib", "dask"}


def test_a_step_with_a_lower_goal_does_not_turn_progress_back():
    reports = []
    with Team(1, lambda done, _: reports.append(done)) as team:
        for goal in (0.8, 0.3, 0.3):
            team.expect(goal, 2)
            time.sleep(0.06)  # Past the interval between reports.
            team.credit(1)
    assert reports == [400, 800, 800, 1000]
