"""Studies of a few datasets with a known truth, and the calls made on them."""

import numpy as np
from scipy.special import expit, logit

from hetskew.models.joint.em import fit_classes, select_fit
from hetskew.models.joint.posteriors import dataset_calls


def study(
    seed, sites=5000, datasets=4, depth=30, skewed=0.1, effect=(0.6, 1.2), noise=0.2, common=0,
    tails=None, plain=0,
):  # fmt: skip
    """Counts of two replicates a dataset, their codes, and each cell's true state.

    All is in log odds, so the noise is not beta-binomial. `noise` is shared by a cell's replicates,
    and is Student's t if `tails` gives its degrees of freedom. `common` is shared by all datasets.
    The last `plain` datasets have no skew.
    """
    rng = np.random.default_rng(seed)
    shape = (sites, datasets)
    state = rng.choice(3, (sites, 1), p=[1 - skewed, skewed / 2, skewed / 2])
    states = state * (rng.random(shape) < 0.9) * (np.arange(datasets) < datasets - plain)
    log_odds = logit(0.52) + np.array([0, 1, -1])[states] * rng.uniform(*effect, shape)
    log_odds += noise * (rng.standard_t(tails, shape) if tails else rng.normal(size=shape))
    log_odds += common * rng.normal(size=(sites, 1))
    dataset = np.arange(2 * datasets) // 2
    reads = rng.poisson(depth * rng.gamma(3, 1 / 3, shape)[:, dataset])
    ref = rng.binomial(reads, expit(log_odds[:, dataset] + rng.normal(0, 0.1, reads.shape)))
    return (ref, reads - ref, dataset), states


def outcome(likelihoods, states, most_classes=3):
    """The selected K, and the true and false calls at an FDR of 5%. A wrong direction is false."""
    fit = select_fit(fit_classes(likelihoods, k) for k in range(1, most_classes + 1))
    true = false = 0
    for dataset, calls in enumerate(dataset_calls(likelihoods, fit)):
        called = calls[calls["fdr"] <= 0.05]
        right = states[called["unit"], dataset] == np.where(called["direction"] == "ref", 1, 2)
        true, false = true + int(right.sum()), false + int((~right).sum())
    return fit.classes, true, false
