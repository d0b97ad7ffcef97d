"""Tell the strain's effect from the parent's, at each site or in each region."""

from typing import TYPE_CHECKING

from hetskew.running.job import step

from hetskew.analysis.crosses import cross_table
from hetskew.analysis.people import Person, lending_noise
from hetskew.formats.results import write_table
from hetskew.messages import log

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with step(snakemake, parallel=True) as (work, workers):
    unit = work["unit"]
    people = lending_noise([Person(**fields) for fields in work["people"]])
    table = cross_table(people, work["parents"], unit, workers.map, **work["settings"])
    if table.empty:
        log.warning(
            "No %s of the cross %s could be tested. That takes both directions of a cross, with"
            " replicates, and alleles whose parent is known.",
            unit,
            work["cross"],
        )
    write_table(work["table"], table)
