"""Rates over many small studies with faulty replicates or SNPs, at a stated FDR of 5%.

Each design pools some hundreds of calls, so its FDR has a standard error near 1%.
"""

import pytest

from simulators.replicates import ReplicateScenario, pooled_rates

pytestmark = pytest.mark.slow

MOST_FDR = 0.075


@pytest.mark.parametrize(
    ("fault", "libraries"),
    [
        ("even", 2),
        ("two levels", 2),
        ("jackpots", 2),
        ("noisy library", 2),
        ("skewed alone", 3),
        ("other condition", 3),
    ],
)
def test_one_librarys_faults_make_no_excess_of_false_calls(fault, libraries):
    rates = pooled_rates(ReplicateScenario(fault, libraries, units=250), range(20))
    assert rates["fdr"] <= MOST_FDR
    # A library of another condition contradicts every true call.
    assert rates["power"] > 0.5 or fault == "other condition"
    assert rates["converged"] == 1
    if fault == "even":
        assert rates["others_flagged"] < 0.02  # Twice the flag's own level.


@pytest.mark.parametrize("phased", [True, False], ids=["phased", "unphased"])
@pytest.mark.parametrize(
    ("fault", "libraries", "snps", "seeds"),
    [
        ("skewed alone", 3, (1, 8), 5),
        ("wrong genotype", 1, (2, 4), 12),
        ("edited SNP", 1, (2, 4), 30),
    ],
)
def test_one_animal_or_one_snp_does_not_make_a_gene_skewed(fault, libraries, snps, seeds, phased):
    design = ReplicateScenario(fault, libraries, 100, snps, phased, imbalanced=0.3, planted=0.15)
    rates = pooled_rates(design, range(seeds))
    assert rates["fdr"] <= MOST_FDR
    assert rates["power"] > 0.5
    assert rates["planted_called"] < (0.2 if fault == "edited SNP" else 0.1)
    assert rates["planted_flagged"] > 0.5
    assert rates["others_flagged"] < 0.05
