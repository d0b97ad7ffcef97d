"""Read files of regions."""

from typing import TYPE_CHECKING

from hetskew.running.job import step

from hetskew.steps.regions import store_regions

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with step(snakemake, parallel=True) as (work, workers):
    workers.each(store_regions, **work)
