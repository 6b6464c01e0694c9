"""Data for the asv suite and the scoreboard."""

import gzip
import os
from functools import cache
from pathlib import Path

import numpy as np

PAPER_ROWS = 95_413
PAPER_COLUMNS = [56, 50, 45, 40, 35, 30, 25, 20, 15, 10, 5]
FOLDER = Path(os.environ.get("PEAKCORE_DATA", Path(__file__).parents[3] / "shared" / "data"))
FILES = {
    "geonames": "large/geonames_cities",
    "skin": "large/skin",
    "birch1": "battery/sipu_birch1",
    "covertype": "large/covertype10",
    "letter": "large/letter",
    "fashion49": "large/fashion_mnist_49",
}
FASHION = Path("/usr/share/datasets/fashion-mnist")


class Absent(NotImplementedError):
    """A file or a peer is missing. asv skips a benchmark whose setup raises this."""


def data_file(name: str) -> Path:
    if not (FOLDER / name).exists():
        raise Absent(f"no {name} in the folder that PEAKCORE_DATA names")
    return FOLDER / name


def photo(name: str = "china.jpg") -> np.ndarray:
    from sklearn.datasets import load_sample_image

    return load_sample_image(name)


def image_patches(image: str = "china.jpg", n_rows: int = PAPER_ROWS) -> np.ndarray:
    """Grey 7 x 8 patches of a photo: real data in the shape of the paper's table."""
    grey = photo(image).mean(axis=2)
    windows = np.lib.stride_tricks.sliding_window_view(grey, (7, 8))
    # Only the chosen ones are copied, so that making them does not set the peak of memory.
    chosen = np.random.default_rng(0).permutation(windows[..., 0, 0].size)[:n_rows]
    return windows[np.divmod(chosen, windows.shape[1])].reshape(-1, 56)


def paper_table() -> np.ndarray:
    """The paper's KDD Cup 1998 table if PEAKCORE_KDD98 names it, else patches as a stand-in.

    The paper does not list its 56 columns; these are the first numeric ones without gaps.
    """
    if path := os.environ.get("PEAKCORE_KDD98"):
        import pandas as pd

        table = pd.read_csv(path, low_memory=False).select_dtypes("number").dropna(axis=1)
        return table.iloc[:, :56].to_numpy(float)
    return image_patches()


def blobs(n_rows: int, n_columns: int, n_blobs: int = 20) -> np.ndarray:
    rng = np.random.default_rng(0)
    centers = rng.uniform(-15, 15, (n_blobs, n_columns))
    X = rng.normal(size=(n_rows, n_columns))
    X += centers[rng.integers(n_blobs, size=n_rows)]
    return X


def mixed_table(n_rows: int):
    """A pandas table of twelve columns: numbers, text, flags and gaps."""
    import pandas as pd

    rng, X = np.random.default_rng(0), blobs(n_rows, 12, 5)
    table = pd.DataFrame({f"x{j}": X[:, j] for j in range(7)})
    table["x0"] = table["x0"].mask(rng.random(n_rows) < 0.05)
    for j in range(7, 11):
        table[f"kind{j}"] = np.array(list("abcdefg"))[(X[:, j] // 3 % 7).astype(int)]
    return table.assign(flag=X[:, 11] > 0)


def _fashion784() -> np.ndarray:
    if not FASHION.exists():
        raise Absent("Debian's dataset-fashion-mnist is not installed")
    files = [FASHION / f"{part}-images-idx3-ubyte.gz" for part in ("train", "t10k")]
    pixels = b"".join(gzip.decompress(file.read_bytes())[16:] for file in files)
    return np.frombuffer(pixels, np.uint8).reshape(-1, 784)


def _glosses(name: str) -> Path:
    """WordNet's 117,659 definitions: through MiniLM, or as TF-IDF."""
    if not (path := Path(os.environ.get("PEAKCORE_GLOSSES", FOLDER)) / name).exists():
        raise Absent(f"no {name} in the folder that PEAKCORE_GLOSSES names")
    return path


def glosses_tfidf():
    from scipy.sparse import load_npz

    return load_npz(_glosses("glosses_tfidf.npz"))


def documents(n_rows: int, n_columns: int = 50_000):
    """Sparse unit rows of ten words: common ones by Zipf's law, and those of one of 200 topics."""
    from scipy.sparse import csr_array

    rng = np.random.default_rng(0)
    words = (n_columns ** rng.uniform(0.3, 1, (n_rows, 10))).astype(int)
    words[:, :5] = (words[:, :5] + 199 * rng.integers(200, size=(n_rows, 1))) % n_columns
    X = csr_array((np.ones(words.size), (np.arange(n_rows).repeat(10), words.ravel())))
    return csr_array(X / np.sqrt((X**2).sum(axis=1))[:, None])


@cache
def load(name: str) -> np.ndarray:
    """A named set, in the dtype that it is stored in."""
    if name in FILES:
        return np.load(data_file(FILES[name] + ".npz"))["X"]
    makers = {
        "patches": image_patches,
        "pixels": lambda: photo().reshape(-1, 3),
        "fashion784": _fashion784,
        "glosses": lambda: np.load(_glosses("glosses.npy")),
    }
    return makers[name]()
