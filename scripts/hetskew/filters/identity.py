"""A check that a library comes from the individual whose genotypes it is counted at."""

import numpy as np
import pandas as pd

from hetskew.errors import InputError

_DEEP = 10
_SITES_TO_JUDGE = 25
_STRAY_READS = 0.02
# A stranger is homozygous at over half of a person's heterozygous SNPs, and a parent at about half.
_MOST_ONE_SIDED = 0.4


def check_identity(sample: str, source: str, counts: pd.DataFrame) -> None:
    depth = counts["ref_count"] + counts["alt_count"]
    rarer = np.minimum(counts["ref_count"], counts["alt_count"])
    one_sided = (rarer <= _STRAY_READS * depth)[depth >= _DEEP]
    if len(one_sided) >= _SITES_TO_JUDGE and one_sided.mean() > _MOST_ONE_SIDED:
        raise InputError(
            f"{source} (sample {sample})",
            f"{one_sided.mean():.0%} of its {len(one_sided):,} deep SNPs show one allele only, so "
            "the reads may be another person's, or the SNPs not heterozygous",
            "check `individual` and `variants`; for a tumour or a single cell, where this is "
            "expected, set `allow_monoallelic: true`",
        )
