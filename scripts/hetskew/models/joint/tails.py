"""The incomplete beta integral in log space, where deep counts would underflow it."""

import numpy as np
from scipy import special

from hetskew.arrays import Floats

_UNDERFLOW = 1e-200


def log_beta_integral(a: Floats, b: Floats, limit: Floats | float) -> Floats:
    """The log of the integral of t^(a - 1) (1 - t)^(b - 1) from 0 to `limit`, for a, b >= 1."""
    tail = special.betainc(a, b, limit)
    result = special.betaln(a, b) + np.log(np.maximum(tail, _UNDERFLOW))
    far = tail < _UNDERFLOW
    result[far] = _log_far_tail(a[far], b[far], np.broadcast_to(limit, far.shape)[far])
    return result


def _log_far_tail(a: Floats, b: Floats, limit: Floats) -> Floats:
    """Sum the series 2F1(a + b, 1; a + 1; limit), whose terms fall geometrically in the tail."""
    term = np.ones(len(a))
    total = term.copy()
    index = 0
    while (term > 1e-17 * total).any():
        term *= limit * (a + b + index) / (a + 1 + index)
        total += term
        index += 1
    return a * np.log(limit) + b * np.log1p(-limit) + np.log(total / a)
