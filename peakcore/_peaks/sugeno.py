"""Sugeno fuzzy regression (Chiu, 1994): a rule with a linear output for each peak of [X, y].

The outputs are one shared linear model, plus each rule's penalised departure from it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from peakcore._base import costs
from peakcore._base.resources import require_memory
from peakcore._base.rows import gather
from peakcore._base.samples import distinct_rows, even_sample
from peakcore._base.team import Team
from peakcore._base.types import Floats, Mask, Matrix
from peakcore._inputs.moments import moments
from peakcore._peaks.memberships import memberships
from peakcore._peaks.result import Peaks
from peakcore._peaks.scaling import RADIUS_IN_SIGMAS

# Fixed, so that weights and repeated rows give the same solution.
RANK_CUTOFF = 1e-10
# The penalties tried, as shares of the largest eigenvalue, from one linear model downwards.
PENALTIES = np.append(math.inf, 10 ** np.arange(1, -9.1, -0.5))
# A richer model must lower the leave-one-out error by this many standard errors.
EVIDENCE = 2.5
# Narrower radii are tried on a sample, this far apart, until so many in a row have not helped.
TRIAL_ROWS, RADIUS_STEP, PATIENCE, MOST_TRIALS, MOST_TRIAL_TERMS = 1500, 1.25, 3, 6, 500


@dataclass(frozen=True)
class Premises:
    """What each rule makes of a row."""

    centers: Floats
    kernel_scale: Floats
    mean: Floats
    scale: Floats  # from the inputs, less their mean, to standardised ones

    def terms(self, X: Matrix, team: Team) -> tuple[Floats, Floats]:
        """Each rule's share of each row, and the standardised inputs with a column of ones."""
        centers = np.ascontiguousarray(self.centers[:, : X.shape[1]])
        shares = memberships(X, centers, self.kernel_scale, team)
        return shares, np.column_stack([(X - self.mean) * self.scale, np.ones(len(X))])


class Kernels(NamedTuple):
    """Where the rules stand in [X, y], and their one width."""

    centers: Floats
    sigma: Floats


class RuleBase(NamedTuple):
    premises: Premises
    coefficients: Floats  # (outputs, rules, inputs + 1), on standardised inputs
    alpha: float
    losses: Floats | None  # each row's squared leave-one-out error, if alpha was chosen


def fit_rules(
    both: Floats, weights: Floats, d: int, peaks: Peaks | Kernels, alpha: float | None, team: Team
) -> RuleBase:
    """`both` has d inputs, then the outputs, and its weights are positive. None chooses alpha."""
    mean, spread = moments(both, weights, both[0], team)
    mean, varies = both[0] + mean, spread[:d] > 0
    premises = Premises(
        centers=peaks.centers,
        kernel_scale=varies / (RADIUS_IN_SIGMAS * peaks.sigma[:d]),
        mean=mean[:d],
        scale=varies / np.where(varies, spread[:d], 1),
    )
    shares, inputs = premises.terms(np.ascontiguousarray(both[:, :d]), team)
    coefficients, alpha, losses = _solve(
        shares, inputs, both[:, d:] - mean[d:], weights, alpha, team
    )
    coefficients[:, :, -1] += mean[d:, None]
    return RuleBase(premises, coefficients, alpha, losses)


def predictive_sigma(
    both: Floats,
    weights: Floats,
    d: int,
    widest: Floats,
    find: Callable[[Floats, Floats, Floats], Peaks],
    team: Team,
) -> Floats:
    """The width that separates clusters best often gives too few rules for a curve, so narrower
    ones compete with it. `find` takes rows, their weights and a width."""
    rows, weights = distinct_rows(both, weights, team)
    if len(rows) > TRIAL_ROWS:
        places = even_sample(weights, TRIAL_ROWS)[0]
        rows, weights = rows[places], np.ones(len(places))
    both, best, least = gather(both, rows, team), 0, None
    for trial in range(MOST_TRIALS):
        peaks = find(both, weights, widest / RADIUS_STEP**trial)
        if trial > best + PATIENCE or len(peaks.centers) * (d + 1) > MOST_TRIAL_TERMS:
            break
        losses = fit_rules(both, weights, d, peaks, None, team).losses
        assert losses is not None
        if least is None or _is_worse(least - losses, weights, EVIDENCE):
            best, least = trial, losses
    return widest / RADIUS_STEP**best


def _solve(
    shares: Floats,
    inputs: Floats,
    outputs: Floats,
    weights: Floats,
    alpha: float | None,
    team: Team,
) -> tuple[Floats, float, Floats | None]:
    (n, n_rules), width = shares.shape, inputs.shape[1]
    require_memory(32 * n * n_rules * width, f"fitting {n_rules} rules", "use a wider radius")
    roots = np.sqrt(weights)[:, None]
    inputs, outputs = inputs * roots, outputs * roots
    cost = costs.decomposition(n, n_rules * width)
    # The shares add up to 1, so what all departures have in common is the shared model's.
    contrasts = np.linalg.qr(np.ones((n_rules, 1)), "complete")[0][:, 1:]
    factors = shares if alpha == 0 else shares @ contrasts
    design = team.wait_for(lambda: (factors[:, :, None] * inputs[:, None]).reshape(n, -1), cost)
    if alpha == 0:
        solution = team.wait_for(lambda: np.linalg.lstsq(design, outputs, RANK_CUTOFF)[0], cost)
        return np.asarray(solution.T, np.float64).reshape(-1, n_rules, width), 0.0, None

    # The shared linear model is free, so the departures fit only what it cannot.
    basis, lengths, axes = team.wait_for(lambda: np.linalg.svd(inputs, full_matrices=False), cost)
    rank = np.count_nonzero(lengths > RANK_CUTOFF * lengths[0])
    basis, to_shared = basis[:, :rank], axes[:rank].T / lengths[:rank]
    explained = team.wait_for(lambda: basis.T @ design, cost)
    team.wait_for(lambda: np.subtract(design, basis @ explained, out=design), cost)
    residuals, losses = outputs - basis @ (basis.T @ outputs), None
    squares, vectors = team.wait_for(lambda: _spectrum(design, lengths[0] ** 2), cost)
    if alpha is None:
        leverages = np.einsum("ij,ij->i", basis, basis)
        alpha, losses = team.wait_for(
            lambda: _best_penalty(squares, vectors, residuals, leverages, weights), cost
        )
    departures = design.T @ (vectors @ (vectors.T @ residuals / (squares + alpha)[:, None]))
    shared = to_shared @ (basis.T @ outputs - explained @ departures)
    by_rule = contrasts @ departures.T.reshape(outputs.shape[1], n_rules - 1, width)
    return by_rule + shared.T[:, None], alpha, losses


def _spectrum(design: Floats, scale: float) -> tuple[Floats, Floats]:
    """The squared singular values that are more than rounding, and their left vectors."""
    tall = design.shape[0] > design.shape[1]
    squares, vectors = np.linalg.eigh(design.T @ design if tall else design @ design.T)
    kept = squares > 1e-13 * scale
    squares, vectors = squares[kept], vectors[:, kept]
    return squares, design @ (vectors / np.sqrt(squares)) if tall else vectors


def _best_penalty(
    squares: Floats, vectors: Floats, residuals: Floats, leverages: Floats, weights: Floats
) -> tuple[float, Floats]:
    """The largest that predicts left-out rows about as well as the best, and its losses. Of a row
    that stands for several, one copy is left out."""
    spreads = (residuals**2).sum(axis=0)
    residuals = residuals / np.sqrt(np.where(spreads > 0, spreads, 1))
    penalties = PENALTIES * (squares[-1] if len(squares) else 1)
    fitted_shares = squares[:, None] / (squares[:, None] + penalties)
    free = 1 - (leverages[:, None] + vectors**2 @ fitted_shares) / weights.clip(1)[:, None]
    losses = sum(
        (column[:, None] - vectors @ (fitted_shares * (column @ vectors)[:, None])) ** 2
        for column in residuals.T
    ) / (free.clip(1e-12) ** 2 * weights[:, None])
    losses[leverages > weights.clip(1) - 1e-6] = 0  # The other rows say nothing about such a row.
    excess = losses - losses[:, (weights @ losses).argmin(), None]
    curved = _is_worse(excess[:, 0], weights, EVIDENCE)
    chosen = int(_is_worse(excess, weights, 1).argmin()) if curved else 0
    return float(penalties[chosen]), losses[:, chosen]


def _is_worse(excess: Floats, weights: Floats, standard_errors: float) -> Mask:
    """Whether the mean excess of loss is above zero by more than chance."""
    mean = np.average(excess, axis=0, weights=weights)
    variance = np.average((excess - mean) ** 2, axis=0, weights=weights) / weights.clip(1).sum()
    return mean > standard_errors * np.sqrt(variance) + 1e-12 / weights.sum()
