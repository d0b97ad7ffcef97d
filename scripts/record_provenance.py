"""Move stale results aside, and record the settings, the sheet, the versions and the inputs."""

from typing import TYPE_CHECKING

from hetskew.errors import listing
from hetskew.messages import log
from hetskew.reruns.provenance import provenance, write_provenance
from hetskew.reruns.publishing import PROVENANCE, SUPERSEDED, Source, publish, retire
from hetskew.running.job import step
from hetskew.running.logs import PROGRESS

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with step(snakemake) as (work, _):
    key = snakemake.wildcards.key
    moved, left = retire(work["keys"] | {PROVENANCE: key})
    if moved:
        log.log(PROGRESS, "moved %d earlier results to %s/.", moved, SUPERSEDED)
    if left:
        log.warning(
            "these are out of date, but stay because you have changed them: %s.", listing(left)
        )
    write_provenance(work["record"], provenance(work["description"], work["inputs"]))
    publish({PROVENANCE: Source(work["record"], key)})
