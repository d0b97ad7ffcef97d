"""Record the settings, the sheet, the versions and the inputs' identities."""

from typing import TYPE_CHECKING

from hetskew.job import step
from hetskew.reruns.provenance import write_provenance

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with step(snakemake.log[0]):
    write_provenance(snakemake.output.record, snakemake.params.settings, snakemake.input)
