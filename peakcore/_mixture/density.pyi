from typing import Any

from peakcore._base.types import Floats

class Density:
    arrays: tuple[Any, ...]
    k: int
    n_components: int
    d: int
    def __init__(
        self,
        means: Floats,
        whiteners: Floats,
        offsets: Floats,
        log_probabilities: Floats | None = None,
        log_widths: Floats | None = None,
    ) -> None: ...
