import pytest

from peakcore.distributed import _reading


@pytest.fixture(autouse=True)
def short_blocks(monkeypatch):
    """Small inputs would otherwise be joined into one block."""
    monkeypatch.setattr(_reading, "LEAST_VALUES", 64)
    monkeypatch.setattr(_reading, "LEAST_ROWS", 8)
