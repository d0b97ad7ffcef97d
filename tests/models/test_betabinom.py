from decimal import Decimal, localcontext

import numpy as np
import pytest
from scipy.special import expit, logit

from hetskew.models.betabinom import log_pmf, score


@pytest.mark.parametrize("rho", [1e-6, 0.01, 0.9])
@pytest.mark.parametrize(("ref", "alt"), [(0, 0), (0, 7), (30, 12), (120_000, 80_000)])
def test_log_pmf_equals_a_product_in_forty_digits(ref, alt, rho):
    with localcontext(prec=40):
        total = (1 - Decimal(rho)) / Decimal(rho)
        alpha, beta, exact = total * Decimal("0.7"), total * Decimal("0.3"), Decimal(1)
        for i in range(ref):
            exact *= (alpha + i) / (total + i)
        for i in range(alt):
            exact *= (beta + i) / (total + ref + i) * (ref + i + 1) / (i + 1)
        expected = float(exact.ln())
    assert log_pmf(ref, alt, logit(0.7), rho) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("rho", [1e-6, 0.9])
def test_probabilities_sum_to_one_at_a_depth_of_millions(rho):
    ref = np.arange(2_000_001.0)
    assert np.exp(log_pmf(ref, ref[::-1], 0.3, rho)).sum() == pytest.approx(1, abs=1e-7)


def test_score_equals_finite_differences():
    ref, alt, h = np.array([0.0, 5, 400]), np.array([9.0, 5, 30]), 1e-5

    def height(log_odds, logit_rho):
        return log_pmf(ref, alt, log_odds, expit(logit_rho))

    expected = [height(0.2 + h, -3) - height(0.2 - h, -3), height(0.2, h - 3) - height(0.2, -h - 3)]
    np.testing.assert_allclose(score(ref, alt, 0.2, expit(-3)), np.divide(expected, 2 * h), 1e-5)
