"""The likelihoods of the iASeq paper: a beta null fitted by moments, and uniform skews."""

import numpy as np
import pandas as pd
from scipy import special

from hetskew.arrays import Floats, Ints
from hetskew.models.joint.likelihoods import Cells, Likelihoods
from hetskew.models.joint.tails import log_beta_integral

# Bounds that keep the null a proper distribution when the moments are degenerate.
_MIN_FRACTION = 1e-6
_MIN_PRECISION = 1e-6
_MAX_PRECISION = 1e6
_MAX_COUNT = np.iinfo(np.int32).max


def published_likelihoods(ref_count: Ints, alt_count: Ints, dataset: Ints) -> Likelihoods:
    """Compute the likelihood of each site in each dataset and state, as the iASeq paper does.

    Args:
        ref_count: (sites, samples) integer counts of the reference allele.
        alt_count: The same for the alternative allele.
        dataset: Each sample's dataset code, 0..D-1. Samples that share one are replicates.

    Returns:
        The input of `fit_classes`, with one unit for each row, even a row without reads.

    Raises:
        ValueError: The shapes disagree, a count is negative or not an integer, or the codes are
            not 0..D-1.
    """
    ref_count, alt_count = _checked_counts(ref_count, alt_count)
    sites, samples = ref_count.shape
    dataset = _checked_codes(dataset, samples)
    replicates = (np.flatnonzero(dataset == code) for code in np.unique(dataset))
    cells = (_dataset_cells(ref_count[:, columns], alt_count[:, columns]) for columns in replicates)
    return Likelihoods.from_cells(sites, cells, null_parameters=2 * samples)


def published_null(ref_count: Ints, alt_count: Ints) -> tuple[Floats, Floats]:
    """Give each sample's alpha and beta: the null that `published_likelihoods` uses.

    The counts are (sites, samples) integer arrays. A sample with fewer than two covered sites has
    no variance to fit, and gets the uniform null, alpha = beta = 1.

    Raises:
        ValueError: The shapes disagree, or a count is negative or not an integer.
    """
    ref_count, alt_count = _checked_counts(ref_count, alt_count)
    nulls = [_sample_null(ref, alt) for ref, alt in zip(ref_count.T, alt_count.T, strict=True)]
    alpha, beta = np.array(nulls).T
    return alpha, beta


def _sample_null(ref: Ints, alt: Ints) -> tuple[float, float]:
    covered = np.flatnonzero((ref > 0) | (alt > 0))
    if len(covered) < 2:
        return 1.0, 1.0
    x = ref[covered].astype(np.float64)
    n = x + alt[covered]
    shrunk = (x + 2 * np.mean(x / n)) / (n + 2)
    mean = np.clip(shrunk.mean(), _MIN_FRACTION, 1 - _MIN_FRACTION)
    variance_ratio = shrunk.var(ddof=1) / (mean * (1 - mean))
    precision = max(abs(1 / max(variance_ratio, 1 / _MAX_PRECISION) - 1), _MIN_PRECISION)
    return mean * precision, (1 - mean) * precision


def _dataset_cells(ref_count: Ints, alt_count: Ints) -> Cells:
    """Find a dataset's distinct count patterns, refining them by one replicate at a time."""
    unit = np.flatnonzero(ref_count.any(axis=1) | alt_count.any(axis=1)).astype(np.int32)
    pattern: Ints = np.zeros(len(unit), dtype=np.int64)
    log_f = np.zeros((1, 3))
    for ref, alt in zip(ref_count[unit].T, alt_count[unit].T, strict=True):
        pair, (x, y) = _distinct_pairs(ref, alt)
        pattern, (earlier, latest) = _distinct_pairs(pattern, pair)
        log_f = log_f[earlier] + _sample_log_f(x, y, *_sample_null(ref, alt))[latest]
    return Cells(unit, pattern.astype(np.int32), log_f)


def _distinct_pairs(first: Ints, second: Ints) -> tuple[Ints, tuple[Ints, Ints]]:
    """Number the distinct pairs of two columns of 31-bit integers, and list them."""
    code, keys = pd.factorize(first.astype(np.int64) << 32 | second.astype(np.int64))
    return code, (keys >> 32, keys & _MAX_COUNT)


def _sample_log_f(ref: Ints, alt: Ints, alpha: float, beta: float) -> Floats:
    null = alpha / (alpha + beta)
    log_f = np.column_stack(
        [
            special.betaln(ref + alpha, alt + beta) - special.betaln(alpha, beta),
            log_beta_integral(alt + 1.0, ref + 1.0, 1 - null) - np.log1p(-null),
            log_beta_integral(ref + 1.0, alt + 1.0, null) - np.log(null),
        ]
    )
    log_f[ref + alt == 0] = 0
    return log_f


def _checked_counts(ref_count: Ints, alt_count: Ints) -> tuple[Ints, Ints]:
    ref_count, alt_count = np.asarray(ref_count), np.asarray(alt_count)
    if ref_count.ndim != 2 or ref_count.shape != alt_count.shape or not ref_count.shape[1]:
        raise ValueError(
            "ref_count and alt_count must have the same (sites, samples) shape, with at least "
            f"one sample, but have {ref_count.shape} and {alt_count.shape}"
        )
    for name, counts in (("ref_count", ref_count), ("alt_count", alt_count)):
        if counts.dtype.kind not in "iu":
            raise ValueError(f"{name} must hold integers, not {counts.dtype}")
        if counts.size and (counts.min() < 0 or counts.max() > _MAX_COUNT):
            raise ValueError(f"{name} must hold counts between 0 and {_MAX_COUNT:,}")
    return ref_count, alt_count


def _checked_codes(dataset: Ints, samples: int) -> Ints:
    dataset = np.asarray(dataset)
    if dataset.shape != (samples,) or dataset.dtype.kind not in "iu":
        raise ValueError(f"dataset must hold one integer code for each of the {samples} samples")
    codes = np.unique(dataset)
    if codes[0] != 0 or codes[-1] != len(codes) - 1:
        raise ValueError(f"dataset codes must be 0..D-1 without gaps, but are {codes.tolist()}")
    return dataset
