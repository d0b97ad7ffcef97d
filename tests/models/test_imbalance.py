from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit, logsumexp
from scipy.stats import betabinom, chi2

from hetskew.models import imbalance
from hetskew.models.dispersion import Null
from hetskew.models.imbalance import region_tests, site_tests

COLUMNS = ["null_ll", "alt_ll", "mu", "mu_low", "mu_high", "lrt", "pval", "log10_pval", "fdr_pval"]
DENSE = np.sinh(np.linspace(-6.2, 6.2, 1501)) / 12


def make_null(fraction=0.5, rho=0.01, slope=0.0):
    return Null(fraction, rho, "linear", 100, "", float(logit(rho)), slope)


def brute_force(effects, ref, alt, block, on_hap1, null):
    """Average over every assignment of alleles to haplotypes that the blocks allow."""
    total = 1 / null.rho_at(ref + alt) - 1
    by_side = {}
    for side in (1, -1):
        odds = logit(null.fraction) + side * np.atleast_1d(effects)[:, None]
        by_side[side] = betabinom.logpmf(ref, ref + alt, total * expit(odds), total * expit(-odds))
    phasings = []
    for rest in product([True, False], repeat=len(ref) - 1):
        with_first = np.array([True, *rest])
        flipped = with_first != on_hap1
        if all(len(set(flipped[block == b])) == 1 for b in block[block >= 0]):
            phasings.append(np.where(with_first, by_side[1], by_side[-1]).sum(axis=1))
    return logsumexp(phasings, axis=0) - np.log(len(phasings))


reads = st.integers(0, 12) | st.integers(0, 300) | st.integers(2000, 2300)
snps = st.lists(st.tuples(reads, reads, st.integers(-1, 2), st.booleans()), min_size=1, max_size=5)
nulls = st.builds(
    make_null,
    st.sampled_from([0.5, 0.35, 0.52, 0.6]),
    st.sampled_from([1e-6, 1e-3, 0.02, 0.2, 0.9]),
    st.sampled_from([0.0, -0.003]),
)


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(snps, nulls)
def test_optimum_and_interval_equal_brute_force(rows, null):
    ref, alt, block, on_hap1 = map(np.array, zip(*rows, strict=True))
    fit = region_tests([0] * len(ref), ref, alt, null, block=block, ref_on_hap1=on_hap1).iloc[0]

    def curve(effects):
        return brute_force(np.clip(effects, -25, 25), ref, alt, block, on_hap1, null)

    dense = curve(DENSE)
    assert fit.null_ll == pytest.approx(curve(0)[0], abs=1e-6)
    assert fit.alt_ll == pytest.approx(curve(logit(fit.mu))[0], abs=1e-5)
    assert fit.alt_ll >= dense.max() - 1e-5
    assert fit.pval == pytest.approx(chi2.sf(fit.lrt, 1))

    cutoff = fit.alt_ll - chi2.ppf(0.95, 1) / 2
    within = expit(DENSE[dense > cutoff + 1e-3])
    assert ((fit.mu_low <= within) & (within <= fit.mu_high)).all()
    for end in (fit.mu_low, fit.mu_high):
        height = curve(logit(end))[0]
        assert height > cutoff if end in (0, 1) else height == pytest.approx(cutoff, abs=2e-3)


def test_interval_spans_both_peaks_when_direction_is_unknown():
    fit = region_tests([0, 0, 0], [5, 90, 12], [6, 10, 88], make_null()).iloc[0]
    assert fit.pval < 1e-6
    assert fit.mu_low < fit.mu < 0.2
    assert fit.mu_high > 0.8


def test_reference_bias_is_taken_out():
    table = site_tests([600, 6000], [400, 1000], make_null(0.6, 1e-6))
    assert table.mu.tolist() == pytest.approx([0.5, 0.8], abs=1e-4)


def test_all_reads_on_one_allele():
    table = site_tests([30, 0], [0, 30], make_null())
    assert (table.mu[0], table.mu_high[0], table.mu[1], table.mu_low[1]) == (1, 1, 0, 0)
    assert table.alt_ll.tolist() == pytest.approx([0, 0], abs=1e-8)


def test_no_reads_say_nothing():
    fit = site_tests([0], [0], make_null(), pseudocount=1).iloc[0]
    assert (fit.mu, fit.mu_low, fit.mu_high, fit.lrt, fit.pval) == (0.5, 0, 1, 0, 1)


def test_extreme_depth_keeps_its_p_value():
    table = site_tests([4_000_000, 5_000_000], [1_000_000, 0], make_null(rho=1e-6))
    assert table.mu.tolist() == pytest.approx([0.8, 1], abs=1e-5)
    assert 0.799 < table.mu_low[0] < 0.8 < table.mu_high[0] < 0.801
    assert (table.pval == 0).all()
    tail = -table.lrt / 2 - np.log(np.pi * table.lrt / 2) / 2
    np.testing.assert_allclose(table.log10_pval, tail / np.log(10), rtol=1e-9)


def test_a_site_is_a_region_of_one_snp():
    ref, alt = np.random.default_rng(1).integers(0, 15, (2, 400))
    null = make_null(0.53)
    regions = region_tests(np.arange(400), ref, alt, null, pseudocount=1)
    pd.testing.assert_frame_equal(
        site_tests(ref, alt, null, pseudocount=1)[COLUMNS], regions[COLUMNS]
    )


def test_chunks_do_not_change_the_answer(monkeypatch):
    rng = np.random.default_rng(2)
    region = np.repeat(np.arange(60), rng.integers(1, 12, 60))
    ref, alt, block, hap = (rng.integers(0, top, len(region)) for top in (40, 40, 4, 2))
    phase = {"block": block - 1, "ref_on_hap1": hap}
    whole = region_tests(region, ref, alt, make_null(), **phase)
    monkeypatch.setattr(imbalance, "CHUNK_SNPS", 5)
    chunked = region_tests(region, ref, alt, make_null(), **phase)
    pd.testing.assert_frame_equal(whole, chunked, check_exact=True)


def test_a_snp_without_reads_adds_nothing():
    padded = region_tests([0, 0, 0], [20, 0, 3], [5, 0, 9], make_null(), pseudocount=1)
    pd.testing.assert_frame_equal(padded, region_tests([0, 0], [21, 4], [6, 10], make_null()))


@pytest.mark.parametrize(
    ("block", "on_hap1", "expected"),
    [
        ([7, 7, 7], [True, True, False], 0.8),
        ([7, -1, 7], [False, True, True], 0.2),
        ([7, 7, 8], [True, True, False], np.nan),
        ([-1, -1, -1], [True, True, False], np.nan),
    ],
)
def test_hap1_fraction(block, on_hap1, expected):
    null = make_null(rho=1e-6)
    table = region_tests([0] * 3, [80, 0, 20], [20, 0, 80], null, block=block, ref_on_hap1=on_hap1)
    assert table.mu[0] == pytest.approx(0.8, abs=1e-4)
    assert table.hap1_fraction[0] == pytest.approx(expected, abs=1e-4, nan_ok=True)


def test_empty_input():
    sites, regions = site_tests([], [], make_null()), region_tests([], [], [], make_null())
    assert (len(sites), list(sites)) == (0, [*COLUMNS, "log2_fold_change"])
    added = ["hap1_fraction", "log2_fold_change", "abs_log2_fold_change", "shared_rho"]
    assert (len(regions), list(regions)) == (0, [*COLUMNS, *added])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"ref_count": [1, -1]}, "ref_count must not be negative"),
        ({"ref_count": [1, 1.5]}, "row 1 is 1.5"),
        ({"alt_count": [np.nan, 1]}, "alt_count must hold whole numbers"),
        ({"alt_count": [np.inf, 1]}, "alt_count must hold whole numbers"),
        ({"alt_count": ["a", 1]}, "alt_count must hold whole numbers"),
        ({"alt_count": [1]}, "alt_count has length 1"),
        ({"ref_count": [[1, 1]]}, "one-dimensional"),
        ({"region": [1, 0]}, "sorted codes"),
        ({"region": [0, 2]}, "none skipped"),
        ({"block": [0, 0]}, "ref_on_hap1 is needed"),
        ({"block": [0, 0], "ref_on_hap1": [1, 2]}, "True and False"),
    ],
)
def test_bad_arrays_are_named(change, message):
    arrays = {"region": [0, 0], "ref_count": [3, 4], "alt_count": [5, 6]} | change
    with pytest.raises(ValueError, match=message):
        region_tests(null=make_null(), **arrays)
