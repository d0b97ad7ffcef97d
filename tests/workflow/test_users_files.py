"""No run overwrites, moves or deletes a file that hetskew did not write."""

import os
import shutil
import subprocess
import sys

import pytest

from hetskew import snakefile
from running import hetskew
from tiny_study import (
    CONFIG,
    ROWS,
    configure,
    contents,
    copy_study,
    finished_study,
    planned,
    write_tiny_study,
)

pytestmark = pytest.mark.slow

MODULE = f"""
module hetskew:
    snakefile: {snakefile()!r}
    config: {CONFIG | {"samples": "samples.tsv"}!r}

use rule * from hetskew as hetskew_*
"""


@pytest.fixture
def study(tmp_path_factory, tmp_path):
    return copy_study(finished_study(tmp_path_factory.getbasetemp()), tmp_path / "study")


def put(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("mine")
    return names


def files(folder):
    return {name: data for name, data in contents(folder).items() if ".snakemake" not in name}


def assert_refused(folder, names, *options):
    before = files(folder)
    command = [sys.executable, "-m", "snakemake", "--cores", "1", "-s", snakefile(), *options]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 1
    assert f"hetskew: {', '.join(sorted(names))}: hetskew did not write" in done.stderr
    assert files(folder) == before


@pytest.mark.parametrize(
    "options", [[], ["--no-hooks", "--forceall"], ["--touch"], ["-s", "Snakefile", "hetskew_all"]]
)
def test_a_first_run_stops_at_files_in_its_way(tmp_path, options):
    study = write_tiny_study(tmp_path)
    (study / "Snakefile").write_text(MODULE)
    put(study, "results/notes.txt", "logs/mine.log", "intermediate/mine.txt")
    names = put(
        study,
        *("results/report.html", "results/.manifest", "results/me/counts/a1.tsv.gz"),
        *("intermediate/reference/genome.fa", "intermediate/regions", "logs/write_report.log"),
    )
    assert_refused(study, names, *options)


def test_the_demo_stops_at_a_users_demo_folder(tmp_path):
    assert_refused(tmp_path, put(tmp_path, "demo/genome.fa"))


def test_a_rerun_stops_at_edited_results_and_at_files_added_to_its_folders(study):
    names = put(study, "results/report.html", "logs/write_report.log")
    names += put(study, "intermediate/reference/notes/a.txt")
    assert planned(study) == {}
    assert_refused(study, [names[0], names[2]], "--delete-all-output")
    names += put(study, "results/me/dispersion.tsv", "intermediate/superseded/provenance.yaml")
    shutil.rmtree(study / ".snakemake")
    (study / "data/genome.fa").write_text(">chr1\n" + "A" * 4999 + "C\n")
    assert_refused(study, names)


def test_an_edited_result_of_a_removed_dataset_stays_where_it_is(study):
    (name,) = put(study, "results/me/browser/B.sites.bed")
    configure(study, ROWS[:1])
    assert name in hetskew(study, "run", "results/provenance.yaml", "--no-hooks")
    assert [path.name for path in study.glob("results/me/browser/*")] == ["B.sites.bed"]
    assert (study / name).read_text() == "mine"


def test_the_place_of_a_result_not_yet_made_is_not_taken_for_ours(study):
    configure(study, fdr=0.2)
    hetskew(study, "run", "counts")
    assert_refused(study, put(study, "results/report.html"))


def list_only_names(study):
    """As version 0.1 leaves a study."""
    for path in study.glob("*/.manifest"):
        path.unlink()
    names = [name for name, data in contents(study / "results").items() if data is not None]
    (study / "results/.manifest").write_text("".join(f"{name}\n" for name in sorted(names)))


def test_a_copied_study_that_lists_only_names_reruns_in_place(study):
    list_only_names(study)
    shutil.rmtree(study / ".snakemake")
    hetskew(study, "run", "results/provenance.yaml")
    assert planned(study).keys() >= {"count_alleles", "import_counts"}


def test_a_users_files_are_told_apart_in_a_study_that_lists_only_names(study):
    list_only_names(study)
    assert_refused(study, put(study, "results/report.html", "intermediate/reference/notes.txt"))


def test_init_does_not_write_through_a_link(tmp_path):
    os.symlink("elsewhere.yaml", tmp_path / "config.yaml")
    assert "exists already" in hetskew(tmp_path, "init", ".", ok=False)
