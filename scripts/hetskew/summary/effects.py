"""Name one haplotype 1 in each region, and give each dataset's estimate for it."""

import numpy as np
import pandas as pd

from hetskew.analysis.counts import AlleleCounts
from hetskew.analysis.imbalance import ESTIMATES, FRACTIONS
from hetskew.arrays import Bools, Ints, starts_run
from hetskew.coordinates import position_keys
from hetskew.models.imbalance import region_table
from hetskew.models.null import Null


def anchor_first(counts: AlleleCounts, phase: pd.DataFrame, by_vcf: Bools) -> Ints:
    """Order each region's SNPs so that the first tells best which haplotype is which.

    `phase` is the joint model's, and `by_vcf` marks the regions whose haplotypes the VCF names.
    """
    snps, unit = counts.of_dataset(counts.datasets[0]), counts.unit
    weight = (counts.ref + counts.alt).sum(axis=1) * (2 * phase["probability"].to_numpy() - 1)
    named = counts.snps["from_vcf"].to_numpy() & by_vcf[unit]
    of_block = np.bincount(snps.block, weight * ~snps.doubted)[snps.block]
    return np.lexsort((-weight, snps.doubted, snps.block, -of_block, ~named, unit))


def mirrored(results: pd.DataFrame, rows: Bools | pd.Series) -> pd.DataFrame:
    """Give these rows the other haplotype's fraction."""
    other = 1 - results[["mu", "mu_high", "mu_low"]].to_numpy()
    fractions = np.where(np.asarray(rows)[:, None], other, results[FRACTIONS])
    return results.assign(**dict(zip(FRACTIONS, fractions.T, strict=True)))


def region_effects(
    counts: AlleleCounts,
    dataset: str,
    null: Null,
    tested: pd.DataFrame,
    order: Ints,
    ref_on_hap1: Bools,
) -> pd.DataFrame:
    """Give the `reads` and haplotype 1's fraction, indexed by region.

    `tested` has the test's estimates, which follow each region's first SNP. Where the phase between
    that and the anchor is unknown, the anchor's haplotype needs an estimate of its own.

    Only the anchor's phase is taken from the joint model. Any other would count the dataset's
    reads twice, and so make a balanced region look skewed. `oriented` is false where the dataset's
    own reads cannot tell which haplotype they favour.
    """
    assert counts.own_regions is not None
    snps, unit = counts.of_dataset(dataset), counts.unit
    anchor, own = order[starts_run(unit[order])], counts.own_regions[dataset]
    tested = tested.merge(own[["chrom", "region", "unit"]]).set_index("unit")
    rows = position_keys(unit, counts.snps["site"].to_numpy())
    first = np.searchsorted(rows, position_keys(tested.index.to_numpy(), tested["site"].to_numpy()))
    is_linked = snps.block[first] == snps.block[anchor[tested.index]]
    parts = [mirrored(tested, ~ref_on_hap1[first])[is_linked]]
    if len(apart := np.sort(tested.index[~is_linked])):
        led = order[np.isin(unit[order], apart)]
        table = region_table(snps[led], null, 0, counts.strays(dataset, null)[led])
        parts.append(mirrored(table, ~ref_on_hap1[anchor[apart]]).set_axis(apart))
    table = pd.concat(part[[*ESTIMATES, "snps_agree"]] for part in parts).sort_index()
    elsewhere = np.bincount(unit, snps.depth * (snps.block != snps.block[anchor][unit]))
    is_clear = (table["mu_low"] > 0.5) | (table["mu_high"] < 0.5)
    oriented = (elsewhere[table.index] == 0) | is_clear
    return table.assign(oriented=oriented, reads=counts.totals(dataset)["N"].take(table.index))
