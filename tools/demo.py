"""Find a photo's colours, shapes in noise and kinds of digit, without being told how many."""

import sys
import time
from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.datasets import load_digits, load_sample_image, make_blobs, make_circles, make_moons

import peakcore as pc
from peakcore import plot

DIGITS_SHOWN = 8


def timed[T](method: Callable[..., T], X: np.ndarray, **options: float) -> tuple[T, str]:
    """The result, and a line that says how it was made."""
    start = time.perf_counter()
    result = method(X, **options)
    seconds = time.perf_counter() - start
    arguments = "".join(f", {name}={value}" for name, value in options.items())
    line = f"pc.{method.__name__}(X{arguments}) in {seconds:.2f} s"
    print(f"\n{line}\n  {result}")
    return result, line


def show_palette(before: Axes, after: Axes) -> None:
    photo = load_sample_image("china.jpg")
    pixels = photo.reshape(-1, 3)
    # The sky has a hundred times the pixels of the red columns, so low peaks must count too.
    peaks, call = timed(pc.subtractive, pixels, radius=0.2, reject=0.002)
    palette = pixels[peaks.indices]
    before.imshow(photo)
    before.set_title(f"A photo of {len(pixels):,} pixels\nby danielbuechele, CC BY 2.0")
    after.imshow(palette[peaks.labels].reshape(photo.shape))
    after.set_title(f"Its {len(palette)} peaks of colour\n{call}")
    swatches = after.inset_axes((0, -0.08, 1, 0.07), xticks=[], yticks=[])
    swatches.imshow(palette[None], aspect="auto")


def show_shapes(ax: Axes) -> None:
    moons = make_moons(30_000, noise=0.06, random_state=0)[0]
    rings = make_circles(30_000, noise=0.05, factor=0.4, random_state=0)[0] + (3.6, 0.3)
    spots = [(-0.3, -1.7), (1.8, -1.7), (3.8, -1.7)]
    blobs = make_blobs(
        [20_000, 2000, 15_000], centers=spots, cluster_std=[0.25, 0.08, 0.2], random_state=0
    )[0]
    noise = np.random.default_rng(0).uniform((-1.5, -2.8), (5.1, 1.7), (3000, 2))
    X = np.vstack([moons, rings, blobs, noise])
    found, call = timed(pc.hdbscan, X, min_cluster_size=300, min_samples=30)
    plot.clusters(X, found.labels, ax=ax)
    if (legend := ax.get_legend()) is not None:
        legend.remove()
    ax.set(
        title=f"{found.labels.max() + 1} shapes among {len(X):,} generated points\n{call}",
        xlabel="",
        ylabel="",
        aspect="equal",
    )


def show_digits(ax: Axes) -> None:
    X = load_digits().data
    found, call = timed(pc.cluster, X)
    columns = []
    for label in range(found.n_clusters):
        members = X[found.labels == label]
        shown = members[np.linspace(0, len(members) - 1, DIGITS_SHOWN).astype(int)]
        columns.append(np.vstack(np.pad(shown.reshape(-1, 8, 8), [(0, 0), (1, 1), (1, 1)])))
    ax.imshow(np.hstack(columns), cmap="gray_r")
    ax.set_title(
        f"{found.n_clusters} kinds among {len(X):,} handwritten digits, one a column\n{call}"
    )


def main(path: str = "demo.png") -> None:
    pc.show_config()
    figure = Figure(figsize=(12, 9.6), layout="constrained")
    before, after, shapes, digits = figure.subplots(
        2, 2, subplot_kw={"xticks": [], "yticks": []}
    ).flat
    show_palette(before, after)
    show_shapes(shapes)
    show_digits(digits)
    figure.savefig(path)
    print(f"\nSaved {path}")


if __name__ == "__main__":
    main(*sys.argv[1:])
