"""The five rankings of one dataset alone that the iASeq paper compares its model with."""

import numpy as np

from hetskew.arrays import Floats, Ints
from hetskew.models.joint.published import published_likelihoods, published_null

_MOST_STEPS = 1000


def _single_em(ref: Ints, alt: Ints) -> Floats:
    """A three-state mixture's posterior of the likelier skew, signed by its direction."""
    cells = published_likelihoods(ref, alt, np.zeros(ref.shape[1], dtype=int))
    likelihood = np.exp(cells.log_f - cells.log_f.max(axis=1, keepdims=True))
    repeats = np.bincount(cells.indices, minlength=len(likelihood))
    shares = np.array([0.9, 0.05, 0.05])
    for _ in range(_MOST_STEPS):
        posterior = likelihood * shares
        posterior /= posterior.sum(axis=1, keepdims=True)
        before, shares = shares, (repeats @ posterior + 1) / (repeats.sum() + 3)
        if np.abs(shares - before).max() < 1e-6:
            break
    _, to_ref, to_alt = posterior[cells.indices].T
    return np.where(to_ref > to_alt, to_ref, -to_alt)


def single_dataset_scores(ref: Ints, alt: Ints) -> dict[str, Floats]:
    """Each ranking's statistic, positive for the reference allele.

    The counts are (sites, replicates), and every site has a read.
    """
    x, y = ref.sum(axis=1), alt.sum(axis=1)
    n = x + y
    p = np.mean(x / n)
    shrunk = (x + 2 * p) / (n + 2)
    (alpha,), (beta,) = published_null(x[:, None], y[:, None])
    return {
        "deviation": x / n - p,
        "naive z": (x / n - p) / np.sqrt(p * (1 - p) / n),
        "naive Bayes": shrunk - shrunk.mean(),
        "empirical Bayes": (x + alpha) / (n + alpha + beta) - shrunk.mean(),
        "single EM": _single_em(ref, alt),
    }
