"""Take out of results/ what the present study would not write as it stands."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from hetskew.errors import InputError
from hetskew.formats.store import atomic, scratch_folder

RESULTS = Path("results")
# The files that are hetskew's. No other is ever moved.
MANIFEST = RESULTS / ".manifest"
SUPERSEDED = Path("intermediate/superseded")


def _results(jobs: Iterable[Any]) -> set[Path]:
    paths = (Path(path) for job in jobs for path in job.output)
    return {path.relative_to(RESULTS) for path in paths if path.is_relative_to(RESULTS)}


def plan_results(workflow: Any) -> tuple[set[Path], set[Path]]:
    """All the study's results, and those that are current, whatever this run's targets are."""
    from snakemake.dag import DAG

    run = workflow.dag
    everything = {workflow.get_rule("all")}
    whole = DAG(workflow, workflow.rules, set(), everything, ignore_incomplete=True)
    workflow.async_run(whole.init())
    expected = _results(whole.jobs)
    # This run's own judgement stands for the files that it covers, since it knows of --force.
    outside = _results(whole.needrun_jobs()) - _results(run.jobs)
    return expected, expected - outside - _results(run.needrun_jobs())


def _listed() -> set[Path]:
    text = MANIFEST.read_text(encoding="utf-8") if MANIFEST.exists() else ""
    return {Path(line) for line in text.split("\n") if line}


def check_no_other_study(expected: set[Path]) -> None:
    """The demo runs when no study is named, so here it is most likely a slip."""
    ours = {path.parts[0] for path in expected}
    if any(path.parts[0] not in ours and (RESULTS / path).exists() for path in _listed()):
        cause = "it holds a study's results, and with no study given the demo would replace them"
        raise InputError(RESULTS, cause, "add --configfile, or run the demo in another folder")


def set_aside(expected: set[Path], current: set[Path]) -> list[Path]:
    """Move away our results that are not current. Safe to repeat after a kill at any point."""
    moved = []
    for name in sorted(_listed() - current):
        path = RESULTS / name
        shutil.rmtree(scratch_folder(path), ignore_errors=True)
        if path.is_file():
            (SUPERSEDED / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(path, SUPERSEDED / name)
            moved.append(name)
        for folder in name.parents[:-1]:
            with suppress(OSError):  # It holds something else.
                (RESULTS / folder).rmdir()
    with atomic(MANIFEST) as partial:
        partial.write_text("".join(f"{name}\n" for name in sorted(expected)), encoding="utf-8")
    return moved
