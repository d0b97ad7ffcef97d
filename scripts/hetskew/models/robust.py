"""The robust null: the balanced part of a mixture, widened by the uncertainty of its fit."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from hetskew.arrays import Floats
from hetskew.models.betabinom import bounded_rho
from hetskew.models.counts import distinct_rows
from hetskew.models.mixture import BANDS, SIZES, STATES, Fit, Mixture, Sites

# An effect under this many standard deviations of the noise could be the noise's own tail.
_CLEAR_EFFECT = 3.5
# Standard errors that are added to rho.
_MARGIN = 0.75
# A trend is kept if it adds this much to the log posterior, which is p = 0.002 on 2 df.
_TREND_GAIN = 6.0
# The trend stops where this many sites are left beyond it.
_END_SITES = 30


class RobustFit(NamedTuple):
    """The fraction, and logit(rho) at the shallow, middle and deep knots of `depths`."""

    fraction: float
    levels: Floats
    depths: tuple[float, float]


def along_depth(depth: ArrayLike, ends: tuple[float, float], values: ArrayLike) -> Floats:
    """Join values at two depths and their geometric mean, in log depth. Beyond them it is flat."""
    knots = np.linspace(np.log(ends[0]), np.log(ends[1]), 3)
    return np.interp(np.log(np.maximum(depth, 1)), knots, np.asarray(values, dtype=float))


def fit_robust(sites: Sites, fixed: float | None) -> RobustFit:
    """Fit raw counts. `fixed` is the fraction that the tests must use, if there is one."""
    depth = sites.ref + sites.alt
    ends = _quantiles(depth, sites.repeats, min(_END_SITES / sites.repeats.sum(), 0.5))
    sites = _condensed(sites)
    depth = sites.ref + sites.alt
    flat = np.ones((1, len(depth)))

    share = (sites.ref + 0.5) / (depth + 1)
    bias = _quantiles(logit(share) - sites.offset, sites.repeats * depth.clip(max=30), 0.5)[0]
    weights = np.r_[0.85, np.full(STATES - 1, 0.15 / (STATES - 1))]
    pilot = Mixture(sites, flat, np.eye(STATES)).fit(np.array([bias, logit(0.02)]), weights)
    blend = _blend(expit(pilot.noise[1]))
    fit = Mixture(sites, flat, blend).fit(pilot.noise, 0.9 * pilot.weights + 0.1 * weights)
    knots = np.ones((3, 1))
    if ends[0] < ends[1]:
        shaped = np.array([[1, 1, 0], [1, 0, 0], [1, 0, 1]], dtype=float)
        design = np.array([along_depth(depth, ends, column) for column in shaped.T])
        trend = Mixture(sites, design, blend).fit(np.r_[fit.noise, 0, 0], fit.weights)
        if trend.value - fit.value > _TREND_GAIN:
            fit, knots = trend, shaped
    fraction = fixed or float(expit(fit.noise[0]))
    return RobustFit(fraction, _widened(fit, knots, fraction), ends)


def _quantiles(values: Floats, weights: Floats, tail: float) -> tuple[float, float]:
    low, high = np.quantile(values, [tail, 1 - tail], weights=weights, method="inverted_cdf")
    return float(low), float(high)


def _condensed(sites: Sites) -> Sites:
    """Let one site stand for all of like depth and deviation, which bounds the cost of a fit."""
    depth, expected = sites.ref + sites.alt, expit(sites.offset)
    variance = expected * (1 - expected) * (1 / depth + sites.dna_rho + 0.001)
    deviation = (sites.ref / depth - expected) / np.sqrt(variance)
    _, group = distinct_rows(
        np.where(depth < 16, -depth, np.floor(2 * np.log2(depth))),
        np.floor(np.log2(1 + depth * sites.dna_rho)),
        np.round(40 * np.arcsinh(deviation / 4)),
    )
    repeats = np.bincount(group, sites.repeats)
    centre = np.bincount(group, sites.repeats * deviation) / repeats
    rows = pd.Series(np.abs(deviation - centre[group])).groupby(group).idxmin().to_numpy()
    return Sites(*(column[rows] for column in sites))._replace(repeats=repeats)


def _blend(rho: float) -> Floats:
    """Let effects that the noise could imitate be no denser than the smallest that it could not.

    Each such size shares its component with all those up to the first clear one. The tail of the
    noise thins out with size, so it fits these components badly and stays in rho.
    """
    noise_sd = 2 * np.sqrt(rho / (1 - rho))
    first_clear = min(int(np.searchsorted(SIZES, _CLEAR_EFFECT * noise_sd)), len(SIZES) - 1)
    side = np.eye(len(SIZES))
    for size in range(first_clear):
        spanned = slice(size, first_clear + 1)
        side[size, spanned] = BANDS[spanned] / BANDS[spanned].sum()
    blend = np.eye(STATES)
    blend[1:, 1:] = np.kron(np.eye(2), side)
    return blend


def _widened(fit: Fit, knots: Floats, fraction: float) -> Floats:
    """Give logit(rho) at the knots, raised for its own error and for that of the fraction."""
    rho = bounded_rho(np.einsum("kp,p->k", knots, fit.noise[1:]))
    error = np.sqrt(np.einsum("kp,pq,kq->k", knots, fit.covariance[1:, 1:], knots))
    spread = fraction * (1 - fraction)
    off_centre = spread * fit.covariance[0, 0] + (expit(fit.noise[0]) - fraction) ** 2 / spread
    odds = rho / (1 - rho) * (1 + _MARGIN * error) + off_centre
    return logit(bounded_rho(np.log(odds)))
