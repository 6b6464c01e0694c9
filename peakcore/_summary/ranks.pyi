from peakcore._base.arguments import Floats, Indices, Mask

def rank_groups(
    order: Indices, differs: Mask, groups: Indices, k: int
) -> tuple[Indices, Floats]: ...
