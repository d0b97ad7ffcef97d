import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from hetskew.models.joint.em import Fit, fit_classes, select_fit
from hetskew.models.joint.likelihoods import Likelihoods
from hetskew.models.joint.posteriors import class_posteriors, dataset_calls
from hetskew.models.joint.published import published_likelihoods
from hetskew.simulation.joint import SKEWED_TO_ALT, SKEWED_TO_REF, simulate_scenario


def small_study(scenario=2, seed=1):
    study = simulate_scenario(scenario, sites=4000, datasets=12, samples=22, depth=5, seed=seed)
    return study, published_likelihoods(study.ref_count, study.alt_count, study.dataset)


@pytest.fixture(scope="module")
def likelihoods():
    return small_study()[1]


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize(("scenario", "classes"), [(1, 2), (2, 4)])
def test_scenarios_are_recovered(scenario, classes, seed):
    study, likelihoods = small_study(scenario, seed)
    fits = [fit_classes(likelihoods, k, seed=seed) for k in range(1, 7)]
    best = select_fit(fits)
    assert all(fit.converged for fit in fits)
    assert best.classes == classes
    patterns = np.dstack([1 - best.v - best.w, best.v, best.w]).argmax(axis=2)
    assert sorted(patterns.tolist()) == sorted(study.class_states[1:].tolist())

    right = []
    for truth, calls in zip(study.states.T, dataset_calls(likelihoods, best), strict=True):
        called = calls[calls.fdr <= 0.05]
        claim = np.where(called.direction == "ref", SKEWED_TO_REF, SKEWED_TO_ALT)
        right.extend(truth[called.unit] == claim)
    assert np.mean(right) > 0.93
    assert np.sum(right) > 0.2 * np.count_nonzero(study.states)


def test_the_fit_is_a_fixed_point_of_the_published_m_step(likelihoods):
    fit = fit_classes(likelihoods, 4)
    units = likelihoods.units
    f = np.ones((units, likelihoods.datasets, 3))
    unit = np.repeat(np.arange(units), np.diff(likelihoods.indptr))
    pattern = likelihoods.indices
    f[unit, likelihoods.pattern_dataset[pattern]] = np.exp(likelihoods.log_f[pattern])
    terms = f[:, None] * np.dstack([1 - fit.v - fit.w, fit.v, fit.w])
    r = class_posteriors(likelihoods, fit)
    counts = np.einsum("ik,ikds->skd", r[:, 1:], terms / terms.sum(axis=3, keepdims=True))
    states = (counts + 1) / (r[:, 1:].sum(axis=0)[:, None] + 3)
    np.testing.assert_allclose(fit.pi, (r.sum(axis=0) + 1) / (units + 5), atol=1e-5)
    np.testing.assert_allclose([fit.v, fit.w], states[1:], atol=1e-4)


def test_a_fit_cut_short_says_so_and_never_falls(likelihoods):
    limits = range(1, fit_classes(likelihoods, 3).iterations)
    fits = [fit_classes(likelihoods, 3, max_iterations=limit) for limit in limits]
    assert not any(fit.converged for fit in fits)
    assert all(fit.iterations <= limit for fit, limit in zip(fits, limits, strict=True))
    objective = [
        fit.loglik + np.log(fit.pi).sum() + np.log(fit.v * fit.w * (1 - fit.v - fit.w)).sum()
        for fit in fits
    ]
    assert (np.diff(objective) >= -1e-6).all()
    assert objective[-1] > objective[0]


def test_no_sites_gives_the_prior_mode():
    empty = np.zeros((0, 2), dtype=np.int32)
    fit = fit_classes(published_likelihoods(empty, empty, np.array([0, 1])), 3)
    assert fit.converged
    assert fit.loglik == fit.bic == 0
    np.testing.assert_allclose(fit.pi, 1 / 4)
    np.testing.assert_allclose([fit.v, fit.w], np.full((2, 3, 2), 1 / 3))


JOB = """
import sys
import numpy as np
from hetskew.models.joint.em import fit_classes
from hetskew.models.joint.likelihoods import Likelihoods

likelihoods = Likelihoods(**{name: value[()] for name, value in np.load(sys.argv[1]).items()})
np.savez(sys.argv[2], **vars(fit_classes(likelihoods, 4)))
assert not {"pandas", "scipy.stats"} & set(sys.modules)
"""


@pytest.mark.parametrize("threads", ["1", "2"])
def test_a_separate_light_job_gives_the_same_bytes(likelihoods, tmp_path, threads):
    source, target = tmp_path / "likelihoods.npz", tmp_path / "fit.npz"
    np.savez(source, **vars(likelihoods))
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": threads}
    subprocess.run([sys.executable, "-c", JOB, source, target], check=True, env=environment)
    with np.load(target) as saved:
        fit = Fit(**{name: value[()] for name, value in saved.items()})
    with np.load(source) as saved:
        reloaded = Likelihoods(**{name: value[()] for name, value in saved.items()})
    np.testing.assert_equal(vars(fit), vars(fit_classes(likelihoods, 4)))
    np.testing.assert_equal(class_posteriors(reloaded, fit), class_posteriors(likelihoods, fit))


def test_selection_prefers_fewer_classes_among_equals(likelihoods):
    one, two = (replace(fit_classes(likelihoods, k), bic=5.0) for k in (1, 2))
    assert select_fit([two, one]) is one
    with pytest.raises(ValueError, match="no fit"):
        select_fit([])


@pytest.mark.parametrize("classes", [0, -1, 2.0])
def test_bad_number_of_classes(likelihoods, classes):
    with pytest.raises(ValueError, match="classes must be a positive integer"):
        fit_classes(likelihoods, classes)
