"""Learn each dataset's null and effect sizes, from the posteriors of a pilot joint fit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from hetskew.arrays import Floats
from hetskew.models.joint.likelihoods import Likelihoods
from hetskew.models.joint.mixture import Mixture, Weights, prior_counts
from hetskew.models.joint.squarem import climb
from hetskew.models.joint.starts import informed_start
from hetskew.models.joint.states import SIZES, Patterns

_MAX_CLASSES = 6
_NULL_STEPS = 8
_ROUNDS = 20
_CLASS_STEPS = 3
# Imagined background sites: where noise and skew explain the data equally well, it is noise.
_BACKGROUND_SHARE = 0.05
_BACKGROUND_SITES = 10

# Normal priors on (bias, logit rho): of the datasets about their centre, and of that centre.
_BETWEEN_VARIANCE = np.array([0.15, 1.0]) ** 2
_CENTRE = np.array([0.0, logit(0.03)])
_CENTRE_VARIANCE = np.array([0.3, 1.0]) ** 2
_LOWEST = np.array([logit(0.01), logit(1e-4)])
_HIGHEST = np.array([logit(0.99), logit(0.5)])
# A dataset's effect sizes lean on those of all datasets, as if on this many skewed cells.
_POOLED_CELLS = 20


class Shapes(NamedTuple):
    """What the states look like in each dataset.

    Attributes:
        nulls: (D, 2) the reference bias in log odds, and logit(rho).
        weights: (D, sizes) the chance of each size of effect in a skewed cell.
    """

    nulls: Floats
    weights: Floats


def learn_shapes(datasets: Sequence[Patterns], sites: int, rng: np.random.Generator) -> Shapes:
    """Start from nulls that take every site for noise, and narrow them as the classes emerge."""
    nulls = np.tile(_CENTRE, (len(datasets), 1))
    every_cell = [np.bincount(data.pattern).astype(float) for data in datasets]
    for _ in range(_NULL_STEPS):
        nulls = _next_nulls(datasets, nulls, every_cell)
    weights = np.full((len(datasets), len(SIZES)), 1 / len(SIZES))

    model: Weights | None = None
    for _ in range(_ROUNDS):
        tables = [
            data.cells(bias, logit_rho, chances)
            for data, (bias, logit_rho), chances in zip(datasets, nulls, weights, strict=True)
        ]
        likelihoods = Likelihoods.from_cells(sites, (cells for cells, _ in tables), 0)
        mixture = Mixture(likelihoods)
        if model is None:
            model = informed_start(likelihoods, mixture, min(len(datasets) + 1, _MAX_CLASSES), rng)
        prior = prior_counts(model)
        prior.classes[0] += _BACKGROUND_SITES + _BACKGROUND_SHARE * sites
        model = climb(mixture, model, prior, tolerance=0, max_steps=_CLASS_STEPS).model

        bounds = np.cumsum([len(data.ref) for data in datasets])[:-1]
        counts = np.split(_pattern_counts(likelihoods, mixture, model), bounds, axis=1)
        nulls = _next_nulls(datasets, nulls, [count[0] for count in counts])
        weights = _next_weights([shares for _, shares in tables], counts)
    return Shapes(nulls, weights)


def _pattern_counts(likelihoods: Likelihoods, mixture: Mixture, model: Weights) -> Floats:
    """The (3, patterns) expected number of cells in each state."""
    marginals = mixture.marginals(model.states)
    membership, _ = mixture.membership(model.classes, marginals)
    members = mixture.incidence.T @ membership.T
    chances = model.states[likelihoods.pattern_dataset]
    counts = np.einsum("pk,psk->sp", members[:, 1:] / marginals, chances) * mixture.scaled_f.T
    counts[0] += members[:, 0]
    return counts


def _next_nulls(datasets: Sequence[Patterns], nulls: Floats, balanced: Sequence[Floats]) -> Floats:
    """Take one scoring step on the balanced cells, shrinking the datasets toward their centre."""
    gradient, information = np.empty_like(nulls), np.empty_like(nulls)
    for code, (data, cells) in enumerate(zip(datasets, balanced, strict=True)):
        scores = data.null_scores(*nulls[code])
        gradient[code] = (cells * scores).sum(axis=1)
        information[code] = (cells * scores**2).sum(axis=1)
    # Keeps the step under 1 where the likelihood is flat, as it is at small rho.
    information += np.abs(gradient)
    evidence = information * nulls + gradient
    discount = 1 + information * _BETWEEN_VARIANCE
    centre = ((evidence / discount).sum(axis=0) + _CENTRE / _CENTRE_VARIANCE) / (
        (information / discount).sum(axis=0) + 1 / _CENTRE_VARIANCE
    )
    return np.clip((evidence * _BETWEEN_VARIANCE + centre) / discount, _LOWEST, _HIGHEST)


def _next_weights(shares: Sequence[Floats], counts: Sequence[Floats]) -> Floats:
    by_size = np.array(
        [np.einsum("sgp,sp->g", share, n[1:]) for share, n in zip(shares, counts, strict=True)]
    )
    pooled = by_size.sum(axis=0) + 1
    by_size += _POOLED_CELLS * pooled / pooled.sum()
    return by_size / by_size.sum(axis=1, keepdims=True)
