"""The distribution of a skewed unit's effect, learned in a pilot fit to a sample of the units."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hetskew.arrays import Bools, Floats, Ints
from hetskew.models import grid
from hetskew.models.derivatives import to_logs
from hetskew.models.effects import mixture_shares
from hetskew.models.joint.ascent import Climb, climb
from hetskew.models.joint.likelihoods import Cells, Likelihoods
from hetskew.models.joint.mixture import Mixture, Weights, prior_counts
from hetskew.models.joint.starts import informed_start
from hetskew.models.null import Null
from hetskew.models.snps import Snps

# The kinds of skew toward the first haplotype: iASeq's uniform fraction, and each size of effect.
_UNIFORM = grid.UNIFORM * (np.sign(grid.THETA.round(9)) + 1)
_KINDS = np.column_stack([_UNIFORM, grid.skews()])
_PILOT_CLASSES, _PILOT_STEPS, _PILOT_ROUNDS, _PILOT_TOLERANCE = 6, 9, 8, 0.01
_PILOT_READS, _PILOT_DEPTH, _PILOT_UNITS = 1_000_000, 50, 1500
# The pilot fit's pseudocounts, as a share of those of iASeq's prior.
_FAINT = 0.01
# Noise that is common to all datasets would add up to a call. So the null is shifted toward the
# skew by this many standard deviations of that noise. Only the part of its variance that exceeds
# this many standard errors counts.
_DEVIATIONS, _STANDARD_ERRORS = 2.0, 3.0


class CellCurves(NamedTuple):
    """One dataset's covered units, each one's row of `curves`, and the dataset's null."""

    unit: Ints
    pattern: Ints
    curves: Floats
    null: Null


class Skew(NamedTuple):
    """The mixture weights of the columns of `_KINDS`, and the null's shift in log odds."""

    shares: Floats
    margin: float = 0.0

    def by_kind(self, curves: Floats, null: Null) -> Floats:
        """Give the (2, rows, kinds) log-likelihood ratios of a skew to each haplotype over none."""
        balanced = grid.normal(np.array([self.margin]), null.unit_sd**2)
        moved = grid.normal(grid.THETA + self.margin, (grid.STEP / 2) ** 2)
        states = np.hstack([balanced, moved @ _KINDS])
        logs = to_logs(np.array([curves @ states, curves @ states[::-1]]))
        return logs[..., 1:] - logs[..., :1]

    def log_f(self, curves: Floats, null: Null) -> Floats:
        """Give log F0, F1 and F2, relative to F0."""
        return _log_f(np.exp(self.by_kind(curves, null)), self.shares)


def _log_f(ratios: Floats, shares: Floats) -> Floats:
    return np.column_stack([np.zeros(ratios.shape[1]), *np.log(ratios @ shares)])


def pilot_units(datasets: Sequence[Snps], rng: np.random.Generator) -> Bools:
    """Mark a random sample of the units. Deep ones have more distinct counts, but need be fewer."""
    unit = datasets[0].unit
    reads = np.bincount(unit, sum(snps.depth.clip(max=_PILOT_DEPTH) for snps in datasets))
    order = rng.permutation(np.flatnonzero(reads))
    sampled = np.zeros(len(reads), dtype=bool)
    sampled[order[: max(np.searchsorted(np.cumsum(reads[order]), _PILOT_READS), _PILOT_UNITS)]] = (
        True
    )
    return sampled


def learn_skew(datasets: Sequence[CellCurves], units: int, rng: np.random.Generator) -> Skew:
    """Keep iASeq's uniform skew, unless learned sizes of effect fit better by BIC."""
    kinds = _KINDS.shape[1]
    uniform = np.eye(kinds)[0]
    ratios = [np.exp(Skew(uniform).by_kind(one.curves, one.null)) for one in datasets]
    pooled = np.concatenate(ratios, axis=1)
    # The last rows add a pseudocount of one for each effect size.
    by_size = np.vstack([*pooled[..., 1:], np.eye(kinds - 1)])
    cells = (
        Cells(one.unit, one.pattern, _log_f(own, uniform))
        for one, own in zip(datasets, ratios, strict=True)
    )
    first = Likelihoods.from_cells(units, cells, 0)
    mixture = Mixture(first)
    start = informed_start(first, mixture, min(len(datasets) + 1, _PILOT_CLASSES), rng)
    # iASeq's prior would pull every class toward balance, and so favour large skews.
    faint = Weights(*(_FAINT * counts for counts in prior_counts(start)))

    def fit(mixture: Mixture, model: Weights, steps: int) -> Climb:
        return climb(mixture, model, faint, tolerance=_PILOT_TOLERANCE, max_steps=steps)

    plain = learned = fit(mixture, start, _PILOT_ROUNDS * _PILOT_STEPS)
    shares = np.append(0, np.full(kinds - 1, 1 / (kinds - 1)))
    for _ in range(_PILOT_ROUNDS):
        mixture = Mixture(replace(first, log_f=_log_f(pooled, shares)))
        learned = fit(mixture, learned.model, _PILOT_STEPS)
        skewed = mixture.pattern_counts(learned.model.states, learned.membership[1:])[:, 1:]
        shares[1:] = mixture_shares(by_size, np.append(skewed.T, np.ones(kinds - 1)), shares[1:])
    # The BIC penalty for the mixture weights, plus half a unit of log-likelihood for each class and
    # dataset, which is what one free parameter gains by chance.
    price = ((kinds - 2) * np.log(max(units, 1)) + start.states[:, 0].size) / 2
    shares, best = (shares, learned) if learned.loglik - price > plain.loglik else (uniform, plain)
    return Skew(shares, _DEVIATIONS * _common_deviation(datasets, best.membership[0]))


def _common_deviation(datasets: Sequence[CellCurves], background: Floats) -> float:
    """Estimate the sd, tau, of the noise that all datasets share, by the method of moments.

    Let U_d and I_d be a unit's score and observed information at balance in dataset d. For two
    datasets, E[U_d U_e] = tau^2 I_d I_e. Both sides are summed over the pairs of datasets, and over
    the units, each weighted by its posterior of being `background`.
    """
    sums, squares = np.zeros((2, 2, len(background)))
    near = slice(grid.BALANCE - 1, grid.BALANCE + 2)
    step = grid.THETA[grid.BALANCE + 1]
    for unit, pattern, curves, null in datasets:
        left, centre, right = to_logs(curves @ grid.blur(null.unit_sd**2)[:, near]).T
        terms = np.array([(right - left) / (2 * step), (2 * centre - left - right) / step**2])
        sums[:, unit] += terms[:, pattern]
        squares[:, unit] += terms[:, pattern] ** 2
    # The sums of U_d U_e and of I_d I_e over each unit's pairs of datasets.
    products, scale = background * (sums**2 - squares)
    surely = products.sum() - _STANDARD_ERRORS * np.sqrt(np.square(products).sum())
    if min(surely, scale.sum()) <= 0:
        return 0.0
    # Shrink tau by tau^2 I / (1 + tau^2 I), as shallow units cannot turn it into a call.
    variance = surely / scale.sum()
    return float(np.sqrt(variance) / (1 + 1 / (variance * np.abs(sums[1]).mean())))
