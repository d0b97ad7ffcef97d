"""Write the report and its figures."""

from typing import TYPE_CHECKING

from hetskew.running.job import step

from hetskew.errors import listing
from hetskew.formats.atomic import atomic
from hetskew.messages import log
from hetskew.report.gather import gather, gather_comparisons, gene_symbols
from hetskew.report.outline import Individual, comparisons_of
from hetskew.report.page import all_figures, render, study_problems
from hetskew.reruns.provenance import provenance

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with step(snakemake, parallel=True) as (work, workers):
    record = provenance(**work["provenance"])
    individuals = list(map(Individual.from_plain, work["individuals"]))
    study = gather(individuals, record["config"], workers.map)
    across = comparisons_of(work["across_people"])
    comparisons = gather_comparisons(across, gene_symbols(individuals[0]))
    files = {
        work["figures"][name]: svg for name, svg in all_figures([*study, *comparisons]).items()
    }
    problems = study_problems(study, record["config"])
    files[work["page"]] = render(study, comparisons, problems, record).encode()
    for path, content in files.items():
        with atomic(path) as partial:
            partial.write_bytes(content)
    for problem, subjects in problems.items():
        where = f" ({listing(subjects, most=3)})" if subjects else ""
        log.info("%s: %s%s.", "Problem" if problem.is_serious else "Note", problem.title, where)
