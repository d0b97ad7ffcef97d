"""Control of the false discovery rate."""

import numpy as np
from numpy.typing import ArrayLike

from hetskew.arrays import Floats


def benjamini_hochberg(pval: ArrayLike, repeats: ArrayLike = 1) -> Floats:
    """Adjust p-values: those at or below q afterwards are the calls at an FDR of q.

    Each stands for `repeats` tests, and their order is kept.
    Raises ValueError unless every value is from 0 to 1.
    """
    values = np.asarray(pval, dtype=float)
    if values.ndim != 1 or not ((values >= 0) & (values <= 1)).all():
        raise ValueError("pval must be a one-dimensional array of numbers from 0 to 1")
    descending = np.argsort(values)[::-1]
    tests = np.broadcast_to(repeats, values.shape)[descending]
    ranks = np.cumsum(tests[::-1])[::-1]
    adjusted = np.empty(len(values))
    adjusted[descending] = np.minimum.accumulate(values[descending] * (tests.sum() / ranks))
    return adjusted
