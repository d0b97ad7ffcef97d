"""Estimate each listed variant's effect on its region, from a cohort's phased carriers."""

from itertools import chain
from typing import TYPE_CHECKING

from hetskew.running.job import step

from hetskew.analysis.datasets import load_intervals
from hetskew.analysis.people import Person, lending_noise
from hetskew.analysis.regulatory import regulatory_effects
from hetskew.errors import listing
from hetskew.formats.regulatory import read_regulatory
from hetskew.formats.results import write_table
from hetskew.messages import log

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with step(snakemake, parallel=True) as (work, workers):
    path = work["pairs"]
    pairs = read_regulatory(path)
    people = lending_noise([Person(**fields) for fields in work["people"]])
    table = regulatory_effects(people, pairs, workers.map, **work["settings"])
    if not table["people"].any():
        files = (row["region_paths"] for person in people for row in person.libraries)
        known = load_intervals(dict.fromkeys(chain(*files)))["region"]
        if pairs["region"].isin(known).any():
            log.warning(
                "No variant of %s has a phased heterozygous carrier with enough reads.", path
            )
        else:
            names = (listing(regions.unique(), 3) for regions in (pairs["region"], known))
            log.warning("No region of %s is known: it has %s, and the study has %s.", path, *names)
    write_table(work["table"], table)
