import numpy as np
import pytest

from hetskew.simulation.joint import simulate_scenario


def test_classes_are_the_papers():
    study = simulate_scenario(2, sites=0)
    assert study.class_states.tolist() == [
        [0] * 40,
        [1] * 30 + [0] * 10,
        [2] * 30 + [0] * 10,
        [2] * 10 + [0] * 10 + [1] * 20,
        [1] * 10 + [0] * 10 + [2] * 20,
    ]
    assert np.bincount(study.dataset).tolist() == [2] * 37 + [1] * 3


def test_counts_follow_the_truth():
    study = simulate_scenario(1, sites=20_000, datasets=8, samples=12, null_fraction=0.6)
    depth = study.ref_count + study.alt_count
    states = study.states[:, study.dataset]
    fractions = [study.ref_count[states == s].sum() / depth[states == s].sum() for s in range(3)]
    np.testing.assert_allclose(fractions, [0.6, 0.8, 0.3], atol=0.015)
    np.testing.assert_allclose(np.bincount(study.site_class) / 20_000, [0.9, 0.05, 0.05], atol=0.01)
    assert depth.mean() == pytest.approx(1.3, rel=0.03)


@pytest.mark.parametrize("bad", [{"scenario": 3}, {"datasets": 3}, {"depth": -1}, {"rho": 0}])
def test_bad_arguments(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        simulate_scenario(**{"scenario": 1, "sites": 10, **bad})
