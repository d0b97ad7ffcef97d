"""Give each of an individual's covered SNPs PASS, or the reasons to leave it out."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hetskew.bias.chunks import site_bias
from hetskew.filters.dna import judge_by_dna
from hetskew.filters.flags import site_flags
from hetskew.filters.identity import check_identity
from hetskew.filters.sites import check_ref, covered_sites, inside, verdicts
from hetskew.filters.summary import filter_summary, library_summary
from hetskew.formats.fasta import open_reference
from hetskew.formats.results import write_table
from hetskew.formats.store import load_table, save_tables, table_names
from hetskew.job import log, step

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with step(snakemake.log[0]):
    inputs, outputs, settings = snakemake.input, snakemake.output, snakemake.params.settings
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

    sites["mapping_bias"] = np.nan
    if chunks := [load_table(path, "bias") for path in inputs.bias if table_names(path)]:
        sites["mapping_bias"], biased = site_bias(sites, pd.concat(chunks, ignore_index=True))
        reasons |= biased

    roles = list(zip(libraries, settings["controls"], strict=True))
    if controls := [counts for counts, is_control in roles if is_control]:
        doubted, baseline = judge_by_dna(sites, controls, settings["dna_control"])
        reasons, sites = reasons | doubted, sites.assign(**baseline)
    flags = site_flags(sites, [counts for counts, is_control in roles if not is_control])
    sites.insert(sites.columns.get_loc("GT") + 1, "filter", verdicts(reasons, len(sites)))
    sites.insert(sites.columns.get_loc("GT") + 2, "flags", verdicts(flags, len(sites), ""))
    log.info("%s", sites["filter"].value_counts().to_dict())
    save_tables(outputs.sites, sites=sites)
    write_table(outputs.table, sites.drop(columns="phase_set"))

    profiles = pd.concat([load_table(path, "profile") for path in inputs.libraries])
    profiles.insert(0, "sample", list(settings["sources"]))
    by_library, fragments = library_summary(sites, reasons, libraries, profiles)
    write_table(outputs.fractions, by_library)
    summary = filter_summary(reasons, fragments, profiles, settings)
    write_table(outputs.filters, summary)
    unguarded = "mapping_bias" not in reasons and (profiles["fragment_filter"] == "none").all()
    if unguarded and settings["mapping_bias"] != "none":
        why = summary.set_index("filter")["note"]["mapping_bias"]
        log.warning("mapping bias is not filtered: %s.", why)
