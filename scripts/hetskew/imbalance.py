"""One dataset's tables of tested sites and regions."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hetskew.datasets import Replicate, phase_blocks, region_counts
from hetskew.models.dispersion import Null
from hetskew.models.imbalance import region_tests, site_tests

_SITE_COLUMNS = ["chrom", "pos", "ref", "alt", "ref_count", "alt_count", "N"]


def _joined(units: pd.DataFrame, tests: pd.DataFrame, fdr: float) -> pd.DataFrame:
    table = pd.concat([units.reset_index(drop=True), tests], axis=1)
    return table.assign(significant=table["fdr_pval"] <= fdr)


def site_table(
    pooled: pd.DataFrame, null: Null, *, min_count: int, pseudocount: float, fdr: float
) -> pd.DataFrame:
    deep = pooled.loc[pooled["N"] >= min_count, _SITE_COLUMNS]
    tests = site_tests(deep["ref_count"], deep["alt_count"], null, pseudocount=pseudocount)
    return _joined(deep, tests, fdr)


def region_table(
    sites: pd.DataFrame,
    intervals: pd.DataFrame,
    replicates: Sequence[Replicate],
    null: Null,
    *,
    min_count: int,
    pseudocount: float,
    phase: str,
    fdr: float,
) -> pd.DataFrame:
    regions, snps = region_counts(sites, intervals, replicates)
    totals = snps.groupby("region").agg(
        snp_count=("site", "size"), ref_count=("ref_count", "sum"), alt_count=("alt_count", "sum")
    )
    totals["N"] = totals["ref_count"] + totals["alt_count"]
    totals = totals[totals["N"] >= min_count]
    snps = snps[snps["region"].isin(totals.index)]
    block, ref_on_hap1 = (side[snps["site"].to_numpy()] for side in phase_blocks(sites))
    tests = region_tests(
        np.searchsorted(totals.index, snps["region"]),
        snps["ref_count"],
        snps["alt_count"],
        null,
        block=None if phase == "ignore" else block,
        ref_on_hap1=ref_on_hap1,
        pseudocount=pseudocount,
    )
    return _joined(regions.join(totals, how="right"), tests, fdr)
