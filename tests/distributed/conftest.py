import pytest

from peakcore.distributed import _chunks


@pytest.fixture(autouse=True)
def short_blocks(monkeypatch):
    """Small inputs would otherwise be joined into one block."""
    monkeypatch.setattr(_chunks, "LEAST_VALUES", 64)
    monkeypatch.setattr(_chunks, "LEAST_ROWS", 8)


def pytest_collection_modifyitems(items):
    """Older releases of Dask call what newer ones of pandas and NumPy deprecate."""
    for item in items:
        if item.path.parent.name == "distributed":
            item.add_marker(pytest.mark.filterwarnings(r"ignore::DeprecationWarning:dask\..*"))
