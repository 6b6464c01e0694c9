"""The `progress` argument."""

import sys
import time
from collections.abc import Callable
from typing import Any

lazy from tqdm import tqdm

type Progress = bool | Callable[[int, int], object] | None

STEPS = 1000
DELAY_SECONDS = 2.0


class Bar:
    """A progress bar that appears once `delay` has passed."""

    def __init__(self, name: str, delay: float) -> None:
        self.name = name
        self.due = time.monotonic() + delay
        self.leave = not delay
        self.bar: Any = None

    def __call__(self, done: int, total: int) -> None:
        if self.bar is None and time.monotonic() >= self.due:
            layout = "{l_bar}{bar}| {elapsed}<{remaining}"
            self.bar = tqdm(
                desc=self.name, total=total, initial=done, leave=self.leave, bar_format=layout
            )
        if self.bar is not None:
            self.bar.update(done - self.bar.n)

    def erase(self) -> None:
        if self.bar is not None:
            self.bar.close()


def reporter(progress: Progress, name: str) -> Callable[[int, int], object] | None:
    if progress is None:
        watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        return Bar(name, DELAY_SECONDS) if watched else None
    if isinstance(progress, bool):
        return Bar(name, 0) if progress else None
    if not callable(progress):
        raise TypeError(f"progress must be None, True, False or a callable, not {progress!r}")
    return progress
