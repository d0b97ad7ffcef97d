"""Name one haplotype 1 in each region, and give each dataset's estimate for it."""

import numpy as np
import pandas as pd

from hetskew.analysis.counts import AlleleCounts
from hetskew.analysis.imbalance import mirrored
from hetskew.arrays import Bools, Ints
from hetskew.coordinates import position_keys


def anchor_first(counts: AlleleCounts, phase: pd.DataFrame, by_vcf: Bools) -> Ints:
    """Order each region's SNPs so that the first tells best which haplotype is which.

    `phase` is the joint model's, and `by_vcf` marks the regions whose haplotypes the VCF names.
    """
    snps, unit = counts.of_dataset(counts.datasets[0]), counts.unit
    weight = (counts.ref + counts.alt).sum(axis=1) * (2 * phase["probability"].to_numpy() - 1)
    named = counts.snps["from_vcf"].to_numpy() & by_vcf[unit]
    of_block = np.bincount(snps.block, weight * ~snps.doubted)[snps.block]
    return np.lexsort((-weight, snps.doubted, snps.block, -of_block, ~named, unit))


def region_effects(
    estimates: pd.DataFrame, counts: AlleleCounts, dataset: str, ref_on_hap1: Bools
) -> pd.DataFrame:
    """Turn the estimates of a dataset's own regions to haplotype 1, and index them by unit.

    The common phase only mirrors an estimate as a whole. To use it for the other SNPs would count
    the dataset's reads twice, and so make a balanced region look skewed.
    """
    assert counts.own_regions is not None
    own = counts.own_regions[dataset][["chrom", "region", "unit"]]
    table = estimates.merge(own).sort_values("unit")
    unit, site = table.pop("unit").to_numpy(), table.pop("site").to_numpy()
    rows = position_keys(counts.unit, counts.snps["site"].to_numpy())
    anchor = np.searchsorted(rows, position_keys(unit, site))
    return mirrored(table.drop(columns=["chrom", "region"]), ~ref_on_hap1[anchor]).set_axis(unit)
