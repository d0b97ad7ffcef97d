"""The shares of a mixture, against a general optimiser and the condition for a maximum."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import softmax
from scipy.stats import norm

from hetskew.models.effects import Effects, mixture_shares


@pytest.mark.parametrize("seed", range(6))
def test_the_shares_are_those_of_a_general_optimiser(seed):
    rng, means = np.random.default_rng(seed), np.linspace(-4, 4, 3 + 2 * seed)
    drawn = rng.normal(rng.choice(means, 200, p=rng.dirichlet(np.full(len(means), 0.3))))
    likelihoods = np.vstack([norm.pdf(drawn[:, None], means), np.eye(len(means))])
    repeats = np.r_[rng.integers(1, 50, 200), np.full(len(means), 0.1)]

    def loss(shares):
        return -repeats @ np.log(likelihoods @ shares)

    ours = mixture_shares(likelihoods, repeats)
    general = minimize(lambda x: loss(softmax(x)), np.zeros(len(means)))
    assert ours.sum() == pytest.approx(1)
    assert loss(ours) == pytest.approx(general.fun, abs=1e-4)
    # At the maximum, a little more of any one kind gains the same.
    gain = repeats @ (likelihoods / (likelihoods @ ours)[:, None])
    np.testing.assert_allclose(gain, repeats.sum(), rtol=1e-5)


def test_units_of_known_kinds_are_counted():
    assert mixture_shares(np.eye(3), np.array([900.0, 99, 1])) == pytest.approx([0.9, 0.099, 0.001])


def test_what_the_counts_cannot_tell_apart_is_taken_for_balance():
    effects = Effects(np.ones(50))
    effects.fit(np.ones((50, len(effects.shares))))
    assert effects.shares[0] > 0.95
    assert (effects.shares > 0).all()


def test_an_earlier_fit_leaves_no_trace():
    rng, fresh, used = np.random.default_rng(1), Effects(np.ones(500)), Effects(np.ones(500))
    kinds = len(fresh.shares)
    used.fit(np.eye(kinds)[np.zeros(500, dtype=int)])
    likelihoods = rng.random((500, kinds)) ** 20
    assert used.fit(likelihoods) == pytest.approx(fresh.fit(likelihoods), abs=1e-6)
    assert used.shares == pytest.approx(fresh.shares, abs=1e-6)
