"""In the first stored format, lazy labels were a graph that named these private objects."""

import sys
from types import ModuleType

from peakcore._inputs.arrays import Data
from peakcore._neighbors.predicting import nearest_in_block
from peakcore.distributed._chunks import Reading, read_block
from peakcore.distributed._graphs import call, same

FORMER_MODULES: dict[str, dict[str, object]] = {
    "peakcore._base.inputs": {"Data": Data},
    "peakcore.distributed._reading": {"Reading": Reading, "_read": read_block},
    "peakcore.distributed._rows": {"nearest": nearest_in_block},
    "peakcore.distributed._spread": {"_call": call, "_same": same},
}


def register() -> None:
    for name, contents in FORMER_MODULES.items():
        vars(sys.modules.setdefault(name, ModuleType(name))).update(contents)
