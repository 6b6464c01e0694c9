"""Cluster the pixels and the patches of a photo that scikit-learn ships, and save a picture."""

import sys
import time
from collections.abc import Callable

import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import load_sample_image

import peakcore as pc


def timed(method: Callable[..., pc.Peaks], X: np.ndarray, radius: float) -> pc.Peaks:
    start = time.perf_counter()
    peaks = method(X, radius)
    print(f"{method.__name__}, radius {radius}: {peaks} in {time.perf_counter() - start:.3f} s")
    return peaks


def main(path: str = "demo.png") -> None:
    pc.show_config()
    photo = load_sample_image("china.jpg")

    print("\nThe colours of the pixels")
    colours = timed(pc.subtractive, photo.reshape(-1, 3), 0.1)
    for center, count in zip(colours.centers, np.bincount(colours.labels), strict=True):
        print("  RGB {:3.0f} {:3.0f} {:3.0f}".format(*center), f"{count:9,} pixels")

    print("\nGrey patches of 7 x 8 pixels")
    windows = np.lib.stride_tricks.sliding_window_view(photo.mean(axis=2), (7, 8))[::2, ::2]
    patches = timed(pc.subtractive, windows.reshape(-1, 56), 0.25)
    timed(pc.quick_mountain, windows.reshape(-1, 56), 0.25)
    for center, count in zip(patches.centers, np.bincount(patches.labels), strict=True):
        print(f"  mean grey {center.mean():3.0f} {count:9,} patches")

    pictures = {
        "The photo": photo,
        f"Its {len(colours.centers)} peak colours": (
            colours.centers[colours.labels].reshape(photo.shape).astype(np.uint8)
        ),
        f"Its {len(patches.centers)} kinds of patch": patches.labels.reshape(windows.shape[:2]),
    }
    figure = Figure(figsize=(13, 3.3), layout="constrained")
    for axes, (title, picture) in zip(figure.subplots(1, 3), pictures.items(), strict=True):
        axes.imshow(picture, cmap="tab10", interpolation="nearest")
        axes.set(title=title, xticks=[], yticks=[])
    figure.savefig(path)
    print(f"\nSaved {path}")


if __name__ == "__main__":
    main(*sys.argv[1:])
