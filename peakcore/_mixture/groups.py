"""Joins the components that no valley separates (after Hennig, 2010).

Gaussians that tile a flat or curved cluster have ripples between them which the rows do not. So the
model only says where to look: along the line that best tells two components apart, the rows
themselves give the depth of the valley.
"""

import math
from typing import NamedTuple

import numpy as np

from peakcore._base.grouping import sums_by
from peakcore._base.types import Floats, Indices
from peakcore._mixture.model import Model
from peakcore._mixture.passes import Observations
from peakcore._mixture.samples import sample_of

MOST_ROWS = 16_000
# Two components touch if the products of their responsibilities sum to this many rows.
TOUCHING = 0.005
BANDWIDTH = 0.4  # in the components' deviations along the line
PLACES = np.linspace(0, 1, 25)
# There is no valley if the pass is this high, as a share of the lower peak.
LEVEL = 0.98
# No pass counts as higher than this, lest one ridge outweigh several valleys.
RIDGE = 1.2
# What a pass counts as if the model has no valley at all.
SLOPE = 1.1
# With more components than this, the search has had its pick of chance gaps to put boundaries in.
FEW_COMPONENTS = 4
# A component that is this many times sparser than two groups is background, and no bridge.
BACKGROUND = 5


class Lines(NamedTuple):
    """For each pair, a linear score of rows, and its mean and deviation in the two components."""

    slopes: Floats
    level_effects: Floats
    means: Floats
    deviations: Floats


def join_components(data: Observations, model: Model) -> Indices:
    """Each component's group. Groups join while the passes between them are level on average."""
    if (k := model.k) == 1:
        return np.zeros(1, np.intp)
    data = sample_of(data, MOST_ROWS)
    shares = data.responsibilities(model.density)[:, :k].T.copy()
    members = [np.flatnonzero(each > 1e-3) for each in shares]
    shared = [
        np.einsum("ji,i->j", shares[:, rows], own[rows] * data.weights[rows])
        for own, rows in zip(shares, members, strict=True)
    ]
    overlaps = np.triu(shared, 1)
    pairs = np.argwhere(overlaps > TOUCHING * min(1, data.total_weight / data.n))
    if not len(pairs):
        return np.arange(k)
    heights = _pass_heights(data, model, pairs, shares, members)
    return _agglomerate(model, pairs, heights, overlaps[pairs[:, 0], pairs[:, 1]])


def _lines(model: Model, pairs: Indices) -> Lines:
    """Fisher's discriminant, and its like for the levels."""
    a, b = pairs.T
    steps, spreads = model.means[b] - model.means[a], model.covariances[pairs]
    if model.family.has_matrices:
        slopes = np.linalg.solve(spreads.mean(axis=1), steps[:, :, None])[:, :, 0]
        variances = np.einsum("pcij,pi,pj->pc", spreads, slopes, slopes)
    else:
        slopes = steps / spreads.mean(axis=1)[:, 0]
        variances = np.einsum("pci,pi->pc", spreads[:, :, 0], slopes**2)
    means = np.einsum("pci,pi->pc", model.means[pairs], slopes)
    shares = model.probabilities[pairs]
    effects = (shares[:, 1] - shares[:, 0]) / (shares.mean(axis=1) + 1e-9)
    if effects.size:
        terms = shares * effects[:, None]
        by_column = np.add.reduceat(terms, model.family.column_starts, axis=2)
        means += by_column.sum(axis=2)
        variances += (terms * effects[:, None]).sum(axis=2) - (by_column**2).sum(axis=2)
    deviations = np.sqrt(variances.clip(1e-18))
    return Lines(slopes, np.pad(effects, [(0, 0), (0, 1)]), means, deviations)


def _pass_heights(
    data: Observations, model: Model, pairs: Indices, shares: Floats, members: list[Indices]
) -> Floats:
    """The density of rows where the model has each pair's valley, as a share of that at its lower
    peak, plus what chance could explain."""
    lines = _lines(model, pairs)
    widths = BANDWIDTH * np.sqrt(lines.deviations.prod(axis=1))
    places = _valley_and_peak(lines, model.weights[pairs], widths)
    counts, variances = np.zeros((2, len(pairs), 2))
    for j, rows in enumerate(members):
        own = np.flatnonzero((pairs == j).any(axis=1))
        numbers = data.numbers[rows]
        if data.has_gaps:
            numbers = np.where(np.isnan(numbers), model.means[j], numbers)
        scores = np.einsum("ij,pj->pi", numbers, lines.slopes[own])
        for codes in data.codes[rows].T:
            scores += lines.level_effects[own][:, codes]
        kernels = np.exp(
            -0.5 * ((scores[:, None] - places[own, :, None]) / widths[own, None, None]) ** 2
        )
        weights = shares[j, rows] * data.weights[rows]
        counts[own] += np.einsum("pci,i->pc", kernels, weights)
        variances[own] += np.einsum("pci,pci,i->pc", kernels, kernels, weights)
    chance = max(0, math.log(model.k / FEW_COMPONENTS)) * np.sqrt(variances.sum(axis=1))
    heights = (counts[:, 0] + chance) / (counts[:, 1] + 1e-300)
    return np.where(places[:, 0] == places[:, 1], SLOPE, heights.clip(max=RIDGE))


def _valley_and_peak(lines: Lines, weights: Floats, widths: Floats) -> Floats:
    """Where on each line the smoothed pair is lowest against its lower peak, and that peak."""
    places = lines.means[:, :1] + PLACES * np.diff(lines.means)
    spreads = np.hypot(lines.deviations, widths[:, None])[:, :, None]
    bells = np.exp(-0.5 * ((places[:, None] - lines.means[:, :, None]) / spreads) ** 2) / spreads
    curves = np.einsum("pc,pcx->px", weights, bells) + 1e-300
    before = np.maximum.accumulate(curves, axis=1)
    after = np.maximum.accumulate(curves[:, ::-1], axis=1)[:, ::-1]
    rims, each = np.minimum(before, after), np.arange(len(curves))
    valleys = (curves / rims).argmin(axis=1)
    peaks = (curves == rims[each, valleys, None]).argmax(axis=1)
    return np.column_stack([places[each, valleys], places[each, peaks]])


def _agglomerate(model: Model, pairs: Indices, heights: Floats, overlaps: Floats) -> Indices:
    k, groups, weights = model.k, np.arange(model.k), model.weights[: model.k] + 1e-300
    # In many columns, a slight difference of spread would be a vast one of density.
    log_peaks = model.density.arrays[2][:k] * min(1, 2 / max(model.family.d, 1))
    log_bridges = log_peaks[pairs].min(axis=1) + math.log(BACKGROUND)
    while True:
        ends = np.sort(groups[pairs], axis=1)
        if not len(apart := np.flatnonzero(ends[:, 0] < ends[:, 1])):
            break
        ends = ends[apart]
        log_means = sums_by(groups, weights * log_peaks)[ends] / sums_by(groups, weights)[ends]
        lowered = np.exp(np.minimum(log_bridges[apart] - log_means.min(axis=1), 0))
        borders, which = np.unique(ends[:, 0] * k + ends[:, 1], return_inverse=True)
        means = sums_by(which, (heights * overlaps)[apart] * lowered)
        means /= sums_by(which, overlaps[apart])
        if means.max() <= LEVEL:
            break
        kept, joined = divmod(borders[means.argmax()], k)
        groups[groups == joined] = kept
    return np.unique(groups, return_inverse=True)[1]
