import numpy as np
import pandas as pd
import pytest

from hetskew.errors import InputError
from hetskew.filters.identity import check_identity


def library(homozygous, depth):
    """Overdispersed counts at 1,000 SNPs, of which a share show one allele but for errors."""
    rng = np.random.default_rng(1)
    one_allele = rng.choice([0.003, 0.997], 1000)
    share = np.where(rng.random(1000) < homozygous, one_allele, rng.beta(10, 10, 1000))
    ref = rng.binomial(depth, share)
    return pd.DataFrame({"ref_count": ref, "alt_count": depth - ref})


@pytest.mark.parametrize("depth", [12, 45, 500])
def test_a_relative_is_refused_but_not_some_imprinting(depth):
    check_identity("liver", "a.bam", library(0.15, depth))
    with pytest.raises(InputError, match=r"(?s)a\.bam \(sample liver\).*allow_monoallelic"):
        check_identity("liver", "a.bam", library(0.5, depth))


def test_shallow_sites_are_no_evidence():
    check_identity("liver", "a.bam", library(1, 3))
    with pytest.raises(InputError):
        check_identity("liver", "a.bam", library(1, 10))
