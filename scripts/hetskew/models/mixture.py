"""Fit counts as a mixture of balanced sites and sites with effects of several sizes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from hetskew.arrays import Bools, Floats
from hetskew.models.baseline import combined_rho
from hetskew.models.betabinom import bounded_rho, log_pmf, score

# Effects on the logit scale. Each stands for a band of sizes, so those between are fitted too.
SIZES = np.array([0.5, 0.7, 0.9, 1.15, 1.5, 2.0, 2.8, 4.2])
_BAND_RHO = (0.25 * np.gradient(SIZES)) ** 2 * expit(SIZES) * expit(-SIZES)
# A noisy site is balanced, but has one of these times the odds of rho.
NOISY = np.array([3.0, 4.5, 6.5, 9.0])
# The states: balanced, each size toward the reference allele, each away from it, and noisy.
EFFECTS = np.r_[0, SIZES, -SIZES, 0 * NOISY]
_EFFECT_RHO = np.r_[0, _BAND_RHO, _BAND_RHO, 0 * NOISY][:, None]
_NOISE_SHIFT = np.log(np.r_[1, np.ones(2 * len(SIZES)), NOISY])[:, None]

# The priors. That of the weights is in sites, and the others are on the logit scale.
_PRIOR_OTHER = 0.05
_PRIOR_BALANCED = 10
# More balanced sites for each real one, so that what the data cannot settle counts as noise.
_PRIOR_SHARE = 0.003
_BIAS_SD = 1.0
_SHIFT_SD = 2.0

_MAX_STEPS = 100
_MAX_HALVINGS = 12
_SMALL_GAIN = 0.01


class Sites(NamedTuple):
    """Sites that each stand for `repeats` like them. `offset` and `dna_rho` are the baseline's."""

    ref: Floats
    alt: Floats
    offset: Floats
    dna_rho: Floats
    repeats: Floats


class Fit(NamedTuple):
    """`noise` is logit(m), logit(rho), then any shifts of logit(rho)."""

    noise: Floats
    weights: Floats
    log_likelihood: float
    covariance: Floats  # Of `noise`, allowing for the unknown weights.


@dataclass(frozen=True)
class Mixture:
    """The model. Products use einsum, whose rounding does not depend on the BLAS thread count.

    Attributes:
        design: logit(rho) is noise[1:] times this, which has one column a site.
        allowed: Which of the states may have weight. The balanced one must.
    """

    sites: Sites
    design: Floats
    allowed: Bools

    def fit(self, noise: Floats, weights: Floats | None = None) -> Fit:
        """Climb from here to the posterior mode by Fisher scoring."""
        if weights is None:
            others = self.allowed.sum() - 1
            weights = np.r_[0.85, np.full(others, 0.15 / others)]
        value, states = self._evaluate(noise, weights)
        for _ in range(_MAX_STEPS):
            gradient, information = self._derivatives(noise, weights, states)
            step = np.linalg.solve(information, gradient)
            if (gradient * step).sum() < _SMALL_GAIN:
                break
            step /= max(1, np.abs(step[: len(noise)]).max())
            for _ in range(_MAX_HALVINGS):
                moved = _moved(noise, weights, step)
                new_value, new_states = self._evaluate(*moved)
                if new_value > value:
                    break
                step /= 2
            else:
                break
            (noise, weights), value, states = moved, new_value, new_states
        covariance = np.linalg.inv(information)[: len(noise), : len(noise)]
        return Fit(noise, weights, value - self._log_prior(noise, weights), covariance)

    @property
    def _prior(self) -> Floats:
        balanced = _PRIOR_BALANCED + _PRIOR_SHARE * self.sites.repeats.sum()
        return np.r_[balanced, np.full(self.allowed.sum() - 1, _PRIOR_OTHER)]

    def _parameters(self, noise: Floats) -> tuple[Floats, Floats, Floats]:
        """Give each site's own rho, log odds and whole rho, in each state."""
        level = np.einsum("p,pi->i", noise[1:], self.design)
        own = bounded_rho(level + _NOISE_SHIFT[self.allowed])
        rho = combined_rho(combined_rho(own, self.sites.dna_rho), _EFFECT_RHO[self.allowed])
        return own, noise[0] + self.sites.offset + EFFECTS[self.allowed, None], rho

    def _evaluate(self, noise: Floats, weights: Floats) -> tuple[float, Floats]:
        """Give the log posterior, and each state's likelihood over the mixture's."""
        _, log_odds, rho = self._parameters(noise)
        log_states = log_pmf(self.sites.ref, self.sites.alt, log_odds, rho)
        peak = log_states.max(axis=0)
        states = np.exp(log_states - peak)
        mixed = np.einsum("s,si->i", weights, states)
        value = (self.sites.repeats * (peak + np.log(mixed))).sum()
        return float(value) + self._log_prior(noise, weights), states / mixed

    def _log_prior(self, noise: Floats, weights: Floats) -> float:
        return float((self._prior * np.log(weights)).sum() + _noise_prior(noise)[0])

    def _derivatives(self, noise: Floats, weights: Floats, states: Floats) -> tuple[Floats, Floats]:
        """Give the gradient and information, by `noise` and by relative changes of the weights."""
        own, log_odds, rho = self._parameters(noise)
        by_odds, by_rho = score(self.sites.ref, self.sites.alt, log_odds, rho)
        posterior = weights[:, None] * states
        scores = np.vstack(
            [
                (posterior * by_odds).sum(axis=0),
                (posterior * by_rho * own / rho).sum(axis=0) * self.design,
                posterior,
            ]
        )
        weighted = scores * self.sites.repeats
        # The number of sites is the Lagrange multiplier that holds the weights' sum at 1.
        expected = weights * (self.sites.repeats.sum() + self._prior.sum())
        gradient = weighted.sum(axis=1)
        # A state with more weight than sites is heading for 0: more curvature damps it.
        barrier = np.maximum(self._prior, expected - gradient[len(noise) :])
        _, slope, curvature = _noise_prior(noise)
        return (
            gradient + np.r_[slope, self._prior - expected],
            np.einsum("pi,qi->pq", weighted, scores) + np.diag(np.r_[curvature, barrier]),
        )


def _noise_prior(noise: Floats) -> tuple[float, Floats, Floats]:
    """Give the log prior, its gradient and a curvature.

    It is flat on rho, not on its logit, which keeps an uncertain rho away from 0.
    """
    precision = np.r_[_BIAS_SD**-2, 0, np.full(len(noise) - 2, _SHIFT_SD**-2)]
    level = np.arange(len(noise)) == 1
    rho = expit(noise[1])
    value = np.log(rho * (1 - rho)) - (precision * noise**2).sum() / 2
    return value, level * (1 - 2 * rho) - precision * noise, precision + level


def _moved(noise: Floats, weights: Floats, step: Floats) -> tuple[Floats, Floats]:
    noise, change = noise + step[: len(noise)], step[len(noise) :]
    noise[1] = logit(bounded_rho(noise[1]))
    weights = weights * np.maximum(1 + change, 0.1)
    return noise, weights / weights.sum()
