"""The operations that autograd cannot differentiate by itself, or only slowly."""

from typing import Any

import numpy as np
from autograd.extend import defvjp, defvjp_argnums, primitive
from autograd.tracer import getval
from scipy.special import digamma

from hetskew.arrays import Bools, Floats
from hetskew.models.betabinom import concentration, log_constant, log_kernel, shapes

# Keeps logarithms finite. It caps one SNP's evidence at this likelihood ratio.
FLOOR = 1e-150
# Exponentials stop far below that floor, because those that underflow take ten times as long.
_LEAST_LOG = 2 * np.log(FLOOR)


@primitive
def beta_binomial(log_odds: Floats, rho: Floats, ref: Floats, alt: Floats, by_row: Any) -> Floats:
    """Give each count's log-probability at all the log odds of a row, and at that row's rho.

    `by_row` is a CSC matrix of (rows, counts), with a one at each count's row.
    """
    row = by_row.indices
    logs = log_kernel(ref[:, None], alt[:, None], log_odds, rho[:, None], row)
    logs += log_constant(ref, alt, rho[row])[:, None]
    return logs


def _beta_binomial_vjp(argnums: Any, _: Floats, arguments: Any, keywords: Any) -> Any:
    log_odds, rho, ref, alt, by_row = arguments
    (alpha, beta), total, row = shapes(log_odds, rho[:, None]), concentration(rho), by_row.indices

    def pulled_back(gradient: Floats) -> tuple[Floats, Floats]:
        # Most of a curve is far from its peak, and has no weight.
        near = np.abs(gradient) > 1e-9
        gradient = gradient * near
        weight = by_row @ gradient

        def by_log(shape: Floats, reads: Floats) -> Floats:
            terms = shape[row] + reads[:, None]
            terms[near] = digamma(terms[near])
            terms *= gradient
            return shape * (by_row @ terms - weight * digamma(shape))

        by_alpha, by_beta = by_log(alpha, ref), by_log(beta, alt)
        rising = digamma(total[row] + ref + alt) - digamma(total)[row]
        by_total = total * (by_row @ (rising * gradient.sum(axis=1)))
        return (
            (beta * by_alpha - alpha * by_beta) / total[:, None],
            (by_total - (by_alpha + by_beta).sum(axis=1)) / (rho * (1 - rho)),
        )

    return pulled_back


@primitive
def dot(left: Any, right: Floats) -> Floats:
    """Multiply two matrices. The left may be sparse, if it is fixed."""
    return left @ right


@primitive
def dot_rows(curves: Floats, groups: list[tuple[Bools, Floats]]) -> Floats:
    """Multiply each group of rows by its own fixed matrix."""
    curves = curves.copy()
    for rows, matrix in groups:
        curves[rows] = curves[rows] @ matrix
    return curves


@primitive
def mixed(curves: Floats, shares: Floats) -> Floats:
    """Average (rows, levels, points) curves over their levels."""
    return shares @ curves


@primitive
def mirrored(curves: Floats) -> Floats:
    """Swap the haplotypes."""
    return curves[:, ::-1]


def from_logs(log_curves: Floats) -> tuple[Floats, Floats]:
    """Give the curves scaled to a peak of 1, and the log of each one's scale."""
    scale = getval(log_curves).max(axis=1, initial=-np.inf)
    return _exp_below(log_curves, scale[:, None]), scale


@primitive
def _exp_below(logs: Floats, peak: Floats) -> Floats:
    values = logs - peak
    return np.exp(values.clip(_LEAST_LOG, 0, out=values), out=values)


@primitive
def to_logs(curves: Floats) -> Floats:
    """Give the curves' logarithms, which are always finite."""
    return np.log(curves + FLOOR)


defvjp_argnums(beta_binomial, _beta_binomial_vjp)
defvjp(
    dot,
    lambda _, left, right: lambda gradient: gradient @ right.T,
    lambda _, left, right: lambda gradient: left.T @ gradient,
)
defvjp(
    dot_rows,
    lambda _, curves, groups: lambda gradient: dot_rows(gradient, [(at, m.T) for at, m in groups]),
)
defvjp(
    mixed,
    lambda _, curves, shares: lambda gradient: np.einsum("sg,l->slg", gradient, shares),
    lambda _, curves, shares: lambda gradient: np.einsum("sg,slg->l", gradient, curves),
)
defvjp(mirrored, lambda _, curves: lambda gradient: gradient[:, ::-1])
defvjp(_exp_below, lambda values, logs, peak: lambda gradient: gradient * values)
defvjp(to_logs, lambda _, curves: lambda gradient: gradient / (curves + FLOOR))
