"""Give each covered SNP of a batch's individuals PASS, or the reasons to leave it out."""

from typing import TYPE_CHECKING

from hetskew.running.job import step

from hetskew.steps.sites import write_sites

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with step(snakemake, parallel=True) as (work, workers):
    workers.each(write_sites, **work)
