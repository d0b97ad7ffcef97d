"""The generic profile, with shell scripts that stand in for a scheduler."""

import os

import pytest

from running import hetskew, read, write_study

POLLING = "--seconds-between-status-checks=1"
GROWING = """
rule a:
    output: "a"
    threads: 2
    resources:
        mem_mb=lambda wildcards, attempt: 1001 * attempt,
        runtime=lambda wildcards, attempt: 90 * attempt,
    shell: "touch a"
"""
# Job 1 is killed by the scheduler, so only the status command can tell. Job 2 runs.
SUBMIT = """
echo "$@" >> submitted
n=$(grep -c . submitted)
for script; do :; done
[ $n = 1 ] || "$script" >&2
"""
CODE = '$([ "${job%.*}" = 1 ] && echo 137 || echo 0)'
SCHEDULERS = {
    "sge": {
        "qsub": SUBMIT + "echo $n",
        "qstat": "exit 1",
        "qacct": f'job=$2; echo "failed       0"; echo "exit_status  {CODE}"',
    },
    "lsf": {
        "bsub": SUBMIT + 'echo "Job <$n> is submitted to default queue <short24>."',
        "bjobs": 'case "$4" in 1) echo EXIT ;; 2) echo DONE ;; esac',
    },
    "pbs": {
        "qsub": SUBMIT + "echo $n.server",
        "qstat": f'job=$3; echo "    job_state = F"; echo "    Exit_status = {CODE}"',
    },
}
REQUESTS = {
    "sge": ["smp 2 -l mem_free=501M -l h_rt=5400 ", "smp 2 -l mem_free=1001M -l h_rt=10800 "],
    "lsf": ["-n 2 -W 90 -M 1001MB ", "-n 2 -W 180 -M 2002MB "],
    "pbs": ["ncpus=2:mem=1001mb -l walltime=5400 ", "ncpus=2:mem=2002mb -l walltime=10800 "],
}


def install(folder, monkeypatch, commands):
    (folder / "bin").mkdir()
    for name, body in commands.items():
        (folder / "bin" / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder / "bin"), prepend=os.pathsep)


@pytest.mark.parametrize("name", SCHEDULERS)
def test_a_killed_job_is_submitted_again_with_more(tmp_path, monkeypatch, name):
    install(tmp_path, monkeypatch, SCHEDULERS[name])
    (tmp_path / "Snakefile").write_text(GROWING)
    hetskew(tmp_path, "run", "--snakefile=Snakefile", "--profile", name, POLLING)
    lines = (tmp_path / "submitted").read_text().splitlines()
    for line, request in zip(lines, REQUESTS[name], strict=True):
        assert request in line
    assert (tmp_path / "a").exists()


def test_short_steps_share_jobs_that_ask_for_their_sum(tmp_path, monkeypatch):
    submit = 'echo "$1 $2 $3" >> submitted; "$4" >&2; grep -c . submitted'
    install(tmp_path, monkeypatch, {"submit": submit})
    for name, count in {"a": 9, "b": 30}.items():
        table = f"chrom\tpos\tref_count\talt_count\n1\t5\t{count}\t8\n"
        (tmp_path / f"{name}.tsv").write_text(table)
    write_study(tmp_path, [{"sample": name, "counts": f"{name}.tsv"} for name in "ab"])
    hetskew(tmp_path, "run", "counts")
    command = "--cluster-generic-submit-cmd=submit {name} {threads} {resources.mem_mb}"
    hetskew(tmp_path, "run", "imbalance", "--profile=generic", command, POLLING)

    jobs = [line.split() for line in (tmp_path / "submitted").read_text().splitlines()]
    assert jobs == [
        ["nulls_individual_check_replicates_fit_null", "3", "3000"],
        ["tests_individual_imbalance_sites", "2", "2000"],
    ]
    results = tmp_path / "results/individual"
    assert read(results / "imbalance/b.sites.tsv.gz")["ref_count"].tolist() == [30]
    assert read(results / "dispersion.tsv")["dataset"].tolist() == ["a", "b"]
