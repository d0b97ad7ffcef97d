"""Read some VCFs: for each person's genotypes, or for the identity check's sample of SNPs."""

from collections.abc import Mapping, Sequence
from typing import Any

from hetskew.formats.panel import read_panel
from hetskew.formats.variants import read_cohort
from hetskew.messages import log


def store_variants(
    variants: Sequence[str],
    min_genotype_quality: int,
    people: Mapping[str, Mapping[str, Any]] | None = None,
    panel: str | None = None,
) -> None:
    """`people` has each one's `parents` and output `path`."""
    if panel:
        sample = read_panel(variants)
        log.info("the panel has %d SNPs of %d samples", len(sample.snps), len(sample.samples))
        sample.save(panel)
    if people:
        parents = {name: one["parents"] for name, one in people.items() if one["parents"]}
        for name, genotypes in read_cohort(variants, people, min_genotype_quality, parents):
            log.info("%s: %d heterozygous SNPs", name, len(genotypes.sites))
            genotypes.save(people[name]["path"])
