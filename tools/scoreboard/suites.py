"""The labelled suites on which default answers are scored."""

import csv
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import adjusted_rand_score, f1_score

from asv_benchmarks.benchmarks.datasets import data_file
from tools.scoreboard.rows import peer


class Labelled(NamedTuple):
    name: str
    X: Any
    references: list[np.ndarray]  # the published labellings, in which 0 is noise

    def score(self, labels: np.ndarray) -> float:
        """The best adjusted Rand index, without the reference's noise. Noise rows stand alone."""
        labels = np.where(labels < 0, labels.max() + 1 + np.arange(len(labels)), labels)
        return max(adjusted_rand_score(y[y > 0], labels[y > 0]) for y in self.references)

    def noise_f1(self, labels: np.ndarray) -> float | None:
        scores = [f1_score(y == 0, labels < 0) for y in self.references if not y.all()]
        return max(scores, default=None)


def suite(folder: str) -> list[Labelled]:
    names = csv.DictReader(data_file(f"{folder}/peers.csv").read_text().splitlines())
    return [_load(folder, row["name"]) for row in names]


def _load(folder: str, name: str) -> Labelled:
    if folder == "tables":
        table = peer("pandas").read_csv(data_file(f"tables/{name}.csv"))
        return Labelled(name, table.drop(columns="class"), [table["class"].factorize()[0] + 1])
    arrays = dict(np.load(data_file(f"{folder}/{name}.npz")))
    X = arrays.pop("X").astype(float)
    if X.shape[1] == 384:  # Sentence embeddings are stored rounded; their rows have length 1.
        X /= np.linalg.norm(X, axis=1, keepdims=True)
    return Labelled(name, X, list(arrays.values()))


def judged(sets: list[Labelled], found: list[np.ndarray]) -> str:
    pairs = list(zip(sets, found, strict=True))
    summary = f"score {np.mean([each.score(labels) for each, labels in pairs]):.3f}"
    noise = [f1 for each, labels in pairs if (f1 := each.noise_f1(labels)) is not None]
    return f"{summary}, noise F1 {np.mean(noise):.3f}" if noise else summary
