import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from hetskew.models.joint.em import Fit, fit_classes
from hetskew.models.joint.likelihoods import Cells, Likelihoods
from hetskew.models.joint.posteriors import class_posteriors, dataset_calls
from hetskew.models.joint.published import published_likelihoods


def from_dense(log_f, covered):
    """Likelihoods from a (units, datasets, 3) array, with a pattern for each unit."""
    units = [np.flatnonzero(column) for column in covered.T]
    cells = [Cells(unit, unit, log_f[:, dataset]) for dataset, unit in enumerate(units)]
    return Likelihoods.from_cells(len(log_f), cells, null_parameters=0)


def given_fit(pi, v, w):
    return Fit(np.array(pi), np.array(v), np.array(w), 0.0, 0.0, 0, True)


def test_posteriors_equal_a_sum_over_all_states():
    rng = np.random.default_rng(1)
    units, datasets = 40, 4
    covered = rng.random((units, datasets)) < 0.6
    log_f = rng.normal(-3, 2, (units, datasets, 3)) * covered[:, :, None]
    likelihoods = from_dense(log_f, covered)
    fit = fit_classes(likelihoods, 3)

    chance = np.zeros((4, datasets, 3))
    chance[0, :, 0] = 1
    chance[1:] = np.dstack([1 - fit.v - fit.w, fit.v, fit.w])
    by_class, by_state = np.zeros((units, 4)), np.zeros((units, datasets, 3))
    each = np.arange(datasets)
    for states in itertools.product(range(3), repeat=datasets):
        prior = fit.pi * chance[:, each, states].prod(axis=1)
        joint = np.outer(np.exp(log_f[:, each, states].sum(axis=1)), prior)
        by_class += joint
        by_state[:, each, states] += joint.sum(axis=1, keepdims=True)
    total = by_class.sum(axis=1, keepdims=True)

    assert fit.loglik == pytest.approx(np.log(total).sum(), rel=1e-12)
    np.testing.assert_allclose(class_posteriors(likelihoods, fit), by_class / total)
    for dataset, calls in zip(each, dataset_calls(likelihoods, fit), strict=True):
        skews = (by_state[:, dataset] / total)[covered[:, dataset], 1:]
        best = skews.max(axis=1)
        assert calls.unit.tolist() == np.flatnonzero(covered[:, dataset]).tolist()
        np.testing.assert_allclose(calls[["p_ref", "p_alt"]], skews)
        assert calls.direction.tolist() == [("ref", "alt")[i] for i in skews.argmax(axis=1)]
        np.testing.assert_allclose(calls.fdr, [np.mean(1 - best[best >= p]) for p in best])


def test_fdr_keeps_tiny_values_and_shares_ties():
    log_f = np.array([[-100, 0, -900], [0, 0, 0], [0, 0, 0], [-5000, -5000, 0]], dtype=float)
    likelihoods = from_dense(log_f[:, None], np.ones((4, 1), dtype=bool))
    (calls,) = dataset_calls(likelihoods, given_fit([0.5, 0.5], [[0.4]], [[0.2]]))
    # Before the data, the states have the chances 0.7, 0.2 and 0.1.
    np.testing.assert_allclose(calls.fdr, [3.5 * np.exp(-100) / 2, 0.4, 0.4, 0])


@pytest.mark.parametrize("function", [class_posteriors, dataset_calls])
def test_a_fit_that_does_not_belong_is_refused(function):
    likelihoods = from_dense(np.zeros((2, 1, 3)), np.ones((2, 1), dtype=bool))
    fit = given_fit([0.5, 0.5], [[0.4]], [[0.2]])
    with pytest.raises(ValueError, match="shape"):
        function(likelihoods, replace(fit, v=np.full((1, 2), 0.1)))
    with pytest.raises(ValueError, match="positive"):
        function(likelihoods, replace(fit, v=np.full((1, 1), 0.9)))


@st.composite
def studies(draw):
    sites, samples = draw(st.integers(0, 8)), draw(st.integers(1, 4))
    count = st.one_of(st.just(0), st.integers(0, 6), st.integers(0, 2**31 - 1))
    ref, alt = draw(arrays(np.int32, (2, sites, samples), elements=count))
    return ref, alt, np.arange(samples) % draw(st.integers(1, samples))


@settings(max_examples=60)
@given(studies(), st.integers(1, 4))
def test_any_counts_give_probabilities(study, classes):
    ref, alt, dataset = study
    likelihoods = published_likelihoods(*study)
    fit = fit_classes(likelihoods, classes)
    assert np.isfinite(fit.bic)
    assert fit.pi.sum() == pytest.approx(1)
    assert (np.diff(fit.pi[1:]) <= 0).all()
    posteriors = class_posteriors(likelihoods, fit)
    assert posteriors.shape == (len(ref), classes + 1)
    np.testing.assert_allclose(posteriors.sum(axis=1), 1)
    for code, calls in zip(np.unique(dataset), dataset_calls(likelihoods, fit), strict=True):
        covered = (ref | alt)[:, dataset == code].any(axis=1)
        assert calls.unit.tolist() == np.flatnonzero(covered).tolist()
        assert (calls.p_ref + calls.p_alt).between(0, 1 + 1e-12).all()
        assert calls.fdr.between(0, 1 - calls[["p_ref", "p_alt"]].max(axis=1) + 1e-12).all()


@settings(max_examples=30)
@given(arrays(np.int32, (2, 6, 3), elements=st.integers(0, 200)))
def test_swapping_the_alleles_swaps_the_skews(counts):
    dataset = np.array([0, 1, 0])
    forward = published_likelihoods(*counts, dataset)
    mirrored = published_likelihoods(*counts[::-1], dataset)
    np.testing.assert_allclose(
        forward.log_f[forward.indices], mirrored.log_f[mirrored.indices][:, [0, 2, 1]], atol=1e-5
    )
