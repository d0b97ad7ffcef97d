"""Measure the noise that all datasets share at a site, such as its own mapping bias."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from hetskew.arrays import Floats
from hetskew.models.joint.states import Patterns

# The covariance counts only as far as it passes this many standard errors.
_STANDARD_ERRORS = 3.0
# Real skew that the pilot leaves in the background can give about this much.
_LEAST_DEVIATION = 0.05


def common_deviation(datasets: Sequence[Patterns], nulls: Floats, background: Floats) -> float:
    """Its standard deviation in log odds, from the covariance of datasets at background sites.

    `background` is each site's posterior of class 0. The result errs low, since the noise's far
    tails pass for skew. Datasets judged against DNA are left out: they share the DNA's error.
    """
    sums, squares = np.zeros((2, 2, len(background)))
    for data, (bias, logit_rho) in zip(datasets, nulls, strict=True):
        if data.dna_rho.any():
            continue
        depth = data.ref + data.alt
        information = depth * expit(bias) * expit(-bias) / (1 + (depth - 1) * expit(logit_rho))
        terms = np.array([data.null_scores(bias, logit_rho)[0], information])[:, data.pattern]
        sums[:, data.unit] += terms
        squares[:, data.unit] += terms**2
    # Sums over the pairs of datasets. The first expects the second times the common variance.
    products, scale = background * (sums**2 - squares)
    surely = products.sum() - _STANDARD_ERRORS * np.sqrt(np.square(products).sum())
    if surely <= _LEAST_DEVIATION**2 * scale.sum():
        return 0.0
    return float(np.sqrt(surely / scale.sum()))
