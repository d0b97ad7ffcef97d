"""Pick K by BIC, and write the selected model with its calls for every dataset."""

from typing import TYPE_CHECKING

from hetskew.formats.results import write_table
from hetskew.formats.store import load_record, load_table
from hetskew.job import log, step
from hetskew.joint import bic_table, call_tables, class_table, pattern_table
from hetskew.models.joint.em import Fit, select_fit
from hetskew.models.joint.likelihoods import Likelihoods

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with step(snakemake.log[0]):
    inputs, outputs, settings = snakemake.input, snakemake.output, snakemake.params.settings
    fits = [load_record(path, Fit) for path in inputs.fits]
    best = select_fit(fits)
    log.info("BIC picks K = %d", best.classes)
    if not best.converged:
        log.warning("the selected joint model has not converged; see %s.", outputs.bic)
    likelihoods = load_record(inputs.likelihoods, Likelihoods)
    sites, counts = (load_table(inputs.units, name) for name in ("sites", "counts"))
    write_table(outputs.bic, bic_table(fits, best), digits=12)
    write_table(outputs.patterns, pattern_table(best, settings["datasets"]))
    write_table(outputs.classes, class_table(sites, likelihoods, best))
    tables = call_tables(sites, counts, likelihoods, best, settings["fdr"])
    for path, table in zip(outputs.calls, tables, strict=True):
        write_table(path, table)
