"""Completes docstrings, so that `help()` stands alone and each parameter is described once."""

import inspect
import re
from annotationlib import Format
from collections.abc import Callable

SECTIONS = ("Parameters", "Returns", "Attributes", "References", "Examples")

COMMON = """
Parameters
----------
X : array or table of numbers, (n, d)
n_clusters : int
random_state : int, Generator, RandomState or None
    None takes fresh entropy.
scale : "zscore", "meanabs" or "range"
    Standardise the columns of X first, and any later rows alike. Centres stay in the data's own
    units, while distances and costs are in scaled ones.
sample_weight : (n,) array
    A whole number acts as that many copies of the row.
n_threads : int
    By default the CPUs that the process may use, capped by ``OMP_NUM_THREADS``.
progress : bool or callable
    By default a bar after two seconds, in a terminal. A callable gets ``(done, total)``.
verbose : int
    Show a progress bar.
ax : matplotlib Axes
    By default, those of a new figure.
"""

WITH_METRIC = """
Parameters
----------
X : array, sparse matrix or table, (n, d), or a matrix of dissimilarities
metric : str, Minkowski, Haversine or Gower
    "euclidean", "sqeuclidean", "seuclidean", "mahalanobis", "manhattan", "chebyshev", "cosine",
    "correlation", "canberra", "braycurtis", "hamming", "jaccard", "dice", "haversine"
    (radians), "gower" or "precomputed" (square or condensed). None means Gower for a table
    with a text, categorical, boolean or date column, and Euclidean otherwise.
"""


def documented[T: Callable[..., object]](*sources: object) -> Callable[[T], T]:
    """List every parameter, taking those that a docstring leaves out from the last of the
    `sources` that has them. Other missing sections come from there too, but never the examples."""

    def complete(thing: T) -> T:
        if thing.__doc__ is None:  # under python -OO
            return thing
        texts = [each if isinstance(each, str) else each.__doc__ or "" for each in sources]
        sections: dict[str, str] = {}
        entries: dict[str, str] = {}
        for text in (COMMON, *texts, thing.__doc__):
            sections.pop("Examples", None)
            sections |= _sections(text)
            entries |= _entries(sections["Parameters"])
        # Evaluating the annotations would import whatever they name.
        signature = inspect.signature(thing, annotation_format=Format.STRING)
        listed = (entries[name] for name in signature.parameters)
        sections["Parameters"] = "\n".join(dict.fromkeys(listed))
        sections.pop("Returns" if isinstance(thing, type) else "Attributes", None)
        parts = (
            f"{name}\n{'-' * len(name)}\n{sections[name]}" for name in SECTIONS if name in sections
        )
        thing.__doc__ = "\n\n".join([sections[""], *parts])
        return thing

    return complete


def _sections(text: str) -> dict[str, str]:
    parts = ["", *re.split(r"(?m)^(\w+)\n-+\n", inspect.cleandoc(text))]
    return {name: body.strip() for name, body in zip(parts[::2], parts[1::2], strict=True)}


def _entries(parameters: str) -> dict[str, str]:
    entries = re.split(r"\n(?=\w)", parameters)
    return {name: entry for entry in entries for name in entry.partition(" :")[0].split(", ")}
