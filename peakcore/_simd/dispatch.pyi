from enum import IntEnum

LEVELS: tuple[str, ...]
SUPPORTED: tuple[str, ...]
BUILT_WITH: str

def use(level: str, vnni: bool | None = None) -> None: ...
def uses_vnni() -> bool: ...
def level_in_use() -> str: ...

class Combine(IntEnum):
    SQUARES = 0
    ABSOLUTE = 1
    MAXIMUM = 2
    POWER = 3
    MISMATCH = 4
    JACCARD = 5
    GOWER = 6
    SQUARE_MATRIX = 7
    CONDENSED = 8
    CANBERRA = 9
    BRAY_CURTIS = 10
    GRAPH = 11
    SPARSE = 12

class Finish(IntEnum):
    NOTHING = 0
    SQUARE_ROOT = 1
    HALF = 2
    ARC = 3
    MEAN = 4
