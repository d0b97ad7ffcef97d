"""Give each of an individual's covered SNPs PASS, or the reasons to leave it out."""

from typing import TYPE_CHECKING

from hetskew.filters.identity import check_identity
from hetskew.filters.sites import RESULT_COLUMNS, check_ref, covered_sites, inside, verdicts
from hetskew.formats.fasta import open_reference
from hetskew.formats.results import write_table
from hetskew.formats.store import load_table, save_tables
from hetskew.job import log, step

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with step(snakemake.log[0]):
    inputs, settings = snakemake.input, snakemake.params.settings
    libraries = [load_table(path, "counts") for path in inputs.libraries]
    sites, conflict = covered_sites(libraries)
    reasons = {"allele_conflict": conflict}
    if inputs.get("blacklist"):
        reasons["blacklist"] = inside(sites, load_table(inputs.blacklist, "regions"))
    if inputs.get("reference"):
        with open_reference(inputs.reference) as genome:
            reasons |= check_ref(sites, settings["sites_from"], genome, settings["reference"])
    if not settings["allow_monoallelic"]:
        for (sample, source), counts in zip(settings["sources"].items(), libraries, strict=True):
            check_identity(sample, source, counts)
    sites["filter"] = verdicts(reasons, len(sites))
    log.info("%s", sites["filter"].value_counts().to_dict())
    save_tables(snakemake.output.sites, sites=sites)
    write_table(snakemake.output.table, sites[RESULT_COLUMNS])
