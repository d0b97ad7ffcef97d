"""Climb the joint model's log posterior, by quasi-Newton steps that start from the E-step."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from hetskew.arrays import Floats
from hetskew.models.joint.mixture import Mixture, Weights, log_density

_MEMORY = 10  # The moves from which L-BFGS learns the curvature.
_LONGEST_MOVE = 2.0  # In the logarithm of any probability.


class Climb(NamedTuple):
    """The best model after so many E-steps. `objective` is its log posterior."""

    model: Weights
    membership: Floats
    loglik: float
    objective: float
    steps: int
    converged: bool


def climb(
    mixture: Mixture, model: Weights, prior: Weights, *, tolerance: float, max_steps: int
) -> Climb:
    """Give where `ascent` ends, or where it is after `max_steps`."""
    return deque(islice(ascent(mixture, model, prior, tolerance), max_steps), maxlen=1).pop()


def ascent(mixture: Mixture, model: Weights, prior: Weights, tolerance: float) -> Iterator[Climb]:
    """Maximise the likelihood together with the `prior` counts, and report after each E-step.

    This is L-BFGS in the logarithms of the probabilities. The gradient is the E-step's counts less
    those that the model predicts, so the fixed points are those of EM. A move that loses is halved
    and tried again. The ascent has converged when its next move promises less than `tolerance`.
    """
    history: deque[tuple[Floats, Floats]] = deque(maxlen=_MEMORY)
    trial, best = model, -np.inf
    move = gradient = np.zeros_like(model.flat())
    for steps in count(1):
        counts, trial_membership, trial_loglik = mixture.expect(trial)
        objective = trial_loglik + log_density(trial, prior)
        if objective < best:
            move = move / 2
        else:
            model, membership, loglik, best = trial, trial_membership, trial_loglik, objective
            before, gradient = gradient, _gradient(model, counts, prior)
            if _inner(move, before - gradient) > 0:
                history.append((move, before - gradient))
            # As in `mixture_shares`, the second term damps the probabilities that fall toward 0.
            damping = model.like(prior.flat() + np.maximum(-gradient, 0))
            move = _direction(gradient, history, mixture.information(model, membership), damping)
            move /= max(np.abs(move).max() / _LONGEST_MOVE, 1)
        converged = _inner(move, gradient) / 2 < tolerance
        yield Climb(model, membership, loglik, best, steps, converged)
        if converged:
            return
        trial = model.like(model.flat() * np.exp(move)).normalised()


def _gradient(model: Weights, counts: Weights, prior: Weights) -> Floats:
    classes, states = counts.classes + prior.classes, counts.states + prior.states
    return Weights(
        classes - model.classes * classes.sum(),
        states - model.states * states.sum(axis=1, keepdims=True),
    ).flat()


def _direction(
    gradient: Floats,
    history: Sequence[tuple[Floats, Floats]],
    information: tuple[Floats, Floats],
    damping: Weights,
) -> Floats:
    """Run the two loops of L-BFGS (Nocedal 1980), with the damped information between them."""
    shares = []
    for move, change in reversed(history):
        shares.append(_inner(move, gradient) / _inner(move, change))
        gradient = gradient - shares[-1] * change
    (of_classes, of_states), rest = information, damping.like(gradient)
    blocks = of_states + np.eye(3) * damping.states.transpose(0, 2, 1)[..., None]
    states = np.linalg.solve(blocks, rest.states.transpose(0, 2, 1)[..., None])[..., 0]
    direction = Weights(
        rest.classes / (of_classes + damping.classes), states.transpose(0, 2, 1)
    ).flat()
    for (move, change), share in zip(history, reversed(shares), strict=True):
        direction += (share - _inner(change, direction) / _inner(move, change)) * move
    return direction


def _inner(first: Floats, second: Floats) -> float:
    return float((first * second).sum())  # BLAS would split a long sum among its threads.
