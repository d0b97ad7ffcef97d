"""How long the command takes to start, and to plan a large study."""

import sys
from collections.abc import Iterator
from pathlib import Path

from measure import HETSKEW, Setup, Timing, measure
from speed_joint import write_study

LIBRARIES = 500
PAIRED_PEOPLE = 1000


def start_up(setup: Setup) -> Iterator[Timing]:
    yield Timing("hetskew --help", 1, measure([HETSKEW, "--help"], 1, setup.folder))
    command = [sys.executable, "-c", "import hetskew"]
    yield Timing("import hetskew", 1, measure(command, 1, setup.folder))


def write_tables(folder: Path, libraries: int) -> None:
    for sample in range(libraries):
        table = f"chrom\tpos\tref\talt\tref_count\talt_count\nchr1\t100\tA\tG\t{sample}\t5\n"
        (folder / f"s{sample}.tsv").write_text(table)


def dry_run_cost(setup: Setup) -> Iterator[Timing]:
    libraries = round(LIBRARIES * setup.scale)
    write_tables(setup.folder, libraries)
    write_study(setup.folder, [sample // 2 for sample in range(libraries)])
    dry_run = measure([HETSKEW, "run", "--dry-run"], 1, setup.folder)
    yield Timing(f"A dry run of {libraries:,} libraries", 1, dry_run)


def paired_design(setup: Setup) -> Iterator[Timing]:
    """Check the sheet, the tables' headers and a design in which each person has two libraries."""
    people = max(round(PAIRED_PEOPLE * setup.scale), 2)
    write_tables(setup.folder, 2 * people)
    rows = [f"s{n}\tp{n // 2}\t{'ab'[n % 2]}\ts{n}.tsv\n" for n in range(2 * people)]
    header = "sample\tindividual\ttreatment\tcounts\n"
    (setup.folder / "samples.tsv").write_text(header + "".join(rows))
    design = {"name": "paired", "formula": "~ individual + treatment", "test": "treatment"}
    config = {"samples": "samples.tsv", "designs": [design]}
    code = f"from hetskew.study.plan import load_study; load_study({config})"
    check = measure([sys.executable, "-c", code], 1, setup.folder)
    yield Timing(f"Checking a paired design of {people:,} people", 1, check)


WORKLOADS = {"start-up": start_up, "dry-run": dry_run_cost, "paired-design": paired_design}
