"""The beta-binomial log-probability, by the logit of its mean and its overdispersion rho.

For x reference reads out of n, with the mean m and the beta function B:

    P(x) = C(n, x) B(x + alpha, n - x + beta) / B(alpha, beta)
    alpha = m (1 - rho) / rho,    beta = (1 - m) (1 - rho) / rho
"""

from types import EllipsisType

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import digamma, expit, gammaln

from hetskew.arrays import Floats, Ints

# Over this range, and at depths of millions, rounding costs under 1e-6 in the log-probability.
MIN_RHO = 1e-6
MAX_RHO = 0.9


def bounded_rho(logit_rho: ArrayLike) -> Floats:
    """Give rho from its logit, held within that range."""
    return np.clip(expit(logit_rho), MIN_RHO, MAX_RHO)


def concentration(rho: Floats) -> Floats:
    """Give alpha + beta."""
    return (1 - rho) / rho


def log_constant(ref: Floats, alt: Floats, rho: Floats) -> Floats:
    """Give the terms that do not depend on the mean, the binomial coefficient among them."""
    depth, total = ref + alt, concentration(rho)
    coefficient = gammaln(depth + 1) - gammaln(ref + 1) - gammaln(alt + 1)
    return coefficient - (gammaln(total + depth) - gammaln(total))


def log_kernel(
    ref: Floats, alt: Floats, log_odds: Floats, rho: Floats, row: Ints | EllipsisType = ...
) -> Floats:
    """Give the terms that depend on the mean, which is expit(log_odds).

    If counts share their parameters, `row` gives each count's row of `log_odds` and `rho`.
    """
    alpha, beta = shapes(log_odds, rho)
    shared = gammaln(alpha) + gammaln(beta)
    return gammaln(alpha[row] + ref) + gammaln(beta[row] + alt) - shared[row]


def log_pmf(ref: Floats, alt: Floats, log_odds: Floats, rho: Floats) -> Floats:
    """Give the log-probability of `ref` reference reads out of `ref + alt`."""
    return log_constant(ref, alt, rho) + log_kernel(ref, alt, log_odds, rho)


def score(ref: Floats, alt: Floats, log_odds: Floats, rho: Floats) -> tuple[Floats, Floats]:
    """Give the derivatives of `log_pmf` by `log_odds` and by logit(rho)."""
    alpha, beta = shapes(log_odds, rho)
    total = concentration(rho)
    by_alpha = digamma(alpha + ref) - digamma(alpha)
    by_beta = digamma(beta + alt) - digamma(beta)
    by_total = digamma(total + ref + alt) - digamma(total)
    return (
        alpha * expit(-log_odds) * (by_alpha - by_beta),
        total * by_total - alpha * by_alpha - beta * by_beta,
    )


def shapes(log_odds: Floats, rho: Floats) -> tuple[Floats, Floats]:
    """Give alpha and beta."""
    # Neither comes from a subtraction, so both keep their digits at means near 0 or 1.
    odds = np.exp(log_odds)
    beta = concentration(rho) / (1 + odds)
    return beta * odds, beta
