from peakcore._base.types import Floats, Indices, Mask

def rank_groups(
    order: Indices, differs: Mask, groups: Indices, k: int
) -> tuple[Indices, Floats]: ...
