"""What the components' covariances may share."""

# Of shapes that coincide, the first is reported.
SHAPES = ("full", "tied", "tied_correlation", "diag", "spherical")
MATRIX_SHAPES = SHAPES[:3]


def count_parameters(shape: str, k: int, d: int, free_levels: int = 0) -> int:
    """Of k components, each with d numbers and this many free probabilities."""
    pairs = d * (d - 1) // 2
    spreads = {
        "full": k * (pairs + d),
        "tied": pairs + d,
        "tied_correlation": pairs + k * d,
        "diag": k * d,
        "spherical": k * (d > 0),
    }
    return k - 1 + k * (d + free_levels) + spreads[shape]
