from peakcore._base.types import Floats, Indices

class Screen:
    def __init__(
        self, centers: Floats, scale: Floats | None, members: Indices, width: int
    ) -> None: ...
