"""Copy results from their jobs' folders into results/."""

from pathlib import Path
from typing import TYPE_CHECKING

from hetskew.running.job import logged

from hetskew.reruns.publishing import publish

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with logged(snakemake.log[0]):
    publish(snakemake.params.sources)
    Path(snakemake.output[0]).touch()
