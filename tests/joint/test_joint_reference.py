"""The joint model against Bioconductor's iASeq."""

import json

import numpy as np
import pandas as pd
import pytest

from hetskew.models.joint.em import fit_classes, select_fit
from hetskew.models.joint.published import published_likelihoods, published_null
from shared_data import DATA, ROOT, needs_data

REFERENCE = ROOT / "tests" / "reference" / "iaseq"
HISTONES = DATA / "gm12878-histones"


def read_counts(folder):
    table = pd.read_csv(folder / "counts.tsv", sep="\t")
    ref, alt = table.filter(regex="_ref$"), table.filter(regex="_alt$")
    return ref.to_numpy(), alt.to_numpy(), pd.factorize(ref.columns.str.split("_").str[0])[0]


def read_expected(folder, classes):
    return json.loads((folder / f"expected_K{classes}.json").read_text())


def penalty(loglik, bic):
    return bic + 2 * loglik


@pytest.fixture(scope="module")
def fits():
    likelihoods = published_likelihoods(*read_counts(REFERENCE))
    return {classes: fit_classes(likelihoods, classes) for classes in range(1, 6)}


@pytest.mark.parametrize("folder", [REFERENCE, pytest.param(HISTONES, marks=needs_data)])
def test_null_matches(folder):
    alpha, beta = published_null(*read_counts(folder)[:2])
    expected = read_expected(folder, 1)
    np.testing.assert_allclose(alpha, expected["alpha"], rtol=1e-6)
    np.testing.assert_allclose(beta, expected["beta"], rtol=1e-6)


@pytest.mark.parametrize("classes", [1, 2])
def test_fit_matches(fits, classes):
    fit, expected = fits[classes], read_expected(REFERENCE, classes)
    assert fit.converged
    assert fit.loglik == pytest.approx(expected["loglik"], abs=0.1)
    assert fit.bic == pytest.approx(expected["bic"], abs=0.2)
    ours, theirs = np.argsort(fit.v[:, 0]), np.argsort(np.array(expected["v"])[:, 0])
    np.testing.assert_allclose(fit.pi[1:][ours], np.array(expected["pi"])[1:][theirs], atol=1e-4)
    np.testing.assert_allclose(fit.v[ours], np.array(expected["v"])[theirs], atol=1e-3)
    np.testing.assert_allclose(fit.w[ours], np.array(expected["w"])[theirs], atol=1e-3)


def test_bic_picks_two(fits):
    assert select_fit(fits.values()).classes == 2


@needs_data
def test_histones_have_one_class():
    likelihoods = published_likelihoods(*read_counts(HISTONES))
    fits = [fit_classes(likelihoods, classes) for classes in range(1, 11)]
    best, expected = select_fit(fits), read_expected(HISTONES, 1)
    assert all(fit.converged for fit in fits)
    assert best.classes == 1
    # The surface is flat, and Bioconductor's run stopped a little short of the top.
    assert -0.05 < best.loglik - expected["loglik"] < 0.2
    # Equal penalties show that both count the 556 rows without reads as sites.
    assert penalty(best.loglik, best.bic) == pytest.approx(
        penalty(expected["loglik"], expected["bic"]), abs=1e-3
    )
