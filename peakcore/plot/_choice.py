"""The evidence for a count of clusters."""

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from peakcore._base.docstrings import documented
from peakcore._choice.choose_k import Choice, choose_k
from peakcore.plot._style import PLOT, axes


@documented(choose_k, PLOT)
def choice(result: Choice, *, ax: Axes | None = None) -> Axes:
    """Draw the silhouette, stability and cost of each count, and mark the one chosen.

    Parameters
    ----------
    result : Choice

    Examples
    --------
    >>> import peakcore as pc
    >>> from peakcore import plot
    >>> plot.choice(pc.choose_k([*range(10), *range(100, 110)])).get_title()
    '2 clusters'
    """
    if not isinstance(result, Choice):
        raise TypeError(f"result must be one of choose_k, not {type(result).__name__}")
    ax, shares = axes(ax), result.cost / (result.cost.max() or 1)
    ax.plot(result.ks, result.silhouette, marker="o", markersize=4, label="silhouette", zorder=3)
    ax.plot(result.ks, result.stability, marker=".", linewidth=1, label="stability")
    ax.plot(result.ks, shares, marker=".", linewidth=1, color="0.5", label="share of the top cost")
    ax.axvline(result.k, color="black", linestyle="--", linewidth=1)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    ax.set(xlabel="clusters", title=f"{result.k} cluster{'s' * (result.k > 1)}")
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=3, frameon=False)
    return ax
