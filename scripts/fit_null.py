"""Fit one dataset's null."""

from typing import TYPE_CHECKING

from hetskew.datasets import pooled_counts
from hetskew.filters.sites import passing_sites
from hetskew.formats.store import load_table, save_record
from hetskew.job import log, step
from hetskew.models.dispersion import fit_null

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with step(snakemake.log[0]):
    replicates = [load_table(path, "counts") for path in snakemake.input.libraries]
    pooled = pooled_counts(passing_sites(snakemake.input.sites), replicates)
    null = fit_null(pooled["ref_count"], pooled["alt_count"], **snakemake.params.settings)
    log.info("%s", null)
    if null.note:
        log.warning("dataset %s: %s.", snakemake.wildcards.dataset, null.note)
    save_record(snakemake.output.null, null)
