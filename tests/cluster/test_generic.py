"""The generic profile, with shell scripts that stand in for a scheduler."""

import pytest

from cluster.stand_ins import POLLING, complains, install, says
from running import hetskew, read, write_study

GROWING = """
rule a:
    output: "a"
    threads: 2
    resources:
        mem_mb=lambda wildcards, attempt: 1001 * attempt,
        runtime=lambda wildcards, attempt: 90 * attempt,
    shell: "touch a"
"""
# Job 1 never runs, so only the scheduler can tell. Job 2 runs, and the scheduler forgets it.
SUBMIT = """
echo "$@" >> submitted
n=$(grep -c . submitted)
for script; do :; done
"""
# LSF gives the command to a shell, and PBS starts a job in the home folder.
RUN = {
    "bsub": '[ $n = 1 ] || sh -c "$script" >&2\n',
    "qsub": '[ $n = 1 ] || (cd /; "$script") >&2\n',
}
SCHEDULERS = {
    "sge": {
        "qsub": SUBMIT + RUN["qsub"] + "echo $n",
        "qstat": f"[ $2 = 1 ] || {{ {complains('Following jobs do not exist: ')}; }}\n"
        + says("job_number:   1\nerror reason    1:          can't chdir to /study"),
        "qacct": complains("error: job id 2 not found"),
        "qconf": says("mem_free   mf   MEMORY   <=   YES   NO   0   0"),
        "qdel": "",
    },
    "lsf": {
        "bsub": SUBMIT
        + RUN["bsub"]
        + 'echo "Memory is 1001 MB"; echo "Job <$n> is submitted to default queue <short24>."',
        "bjobs": '[ $4 = 1 ] && echo EXIT || echo "Job <$4> is not found" >&2',
    },
    "pbs": {
        "qsub": SUBMIT + RUN["qsub"] + "echo $n.server",
        "qstat": f"[ $2 = 1.server ] || {{ {complains('qstat: Unknown Job Id 2.server', 153)}; }}\n"
        + says("Job Id: 1.server\n    job_state = F\n    Exit_status = 271"),
    },
}
REQUESTS = {
    "sge": ["smp 2 -l mem_free=1001M -l h_rt=5400 ", "smp 2 -l mem_free=2002M -l h_rt=10800 "],
    "lsf": ["-n 2 -W 90 -M 1001MB ", "-n 2 -W 180 -M 2002MB "],
    "pbs": ["ncpus=2:mem=1001mb -l walltime=5400 ", "ncpus=2:mem=2002mb -l walltime=10800 "],
}


@pytest.mark.parametrize("name", SCHEDULERS)
@pytest.mark.slow
def test_a_killed_job_is_submitted_again_with_more(tmp_path, monkeypatch, name):
    install(tmp_path, monkeypatch, SCHEDULERS[name])
    study = tmp_path / "my study"
    study.mkdir()
    (study / "Snakefile").write_text(GROWING)
    hetskew(study, "run", "--snakefile=Snakefile", "--profile", name, POLLING)
    lines = (study / "submitted").read_text().splitlines()
    for line, request in zip(lines, REQUESTS[name], strict=True):
        assert request in line
    assert (study / "a").exists()


@pytest.mark.slow
def test_an_individuals_datasets_share_jobs_that_ask_for_their_sum(tmp_path, monkeypatch):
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
    assert [job[:2] for job in jobs] == [["fit_nulls", "2"], ["find_imbalance", "1"]]
    assert all(0 <= int(memory) - 1000 * int(threads) < 10 for _, threads, memory in jobs)
    results = tmp_path / "results/individual"
    assert read(results / "imbalance/b.sites.tsv.gz")["ref_count"].tolist() == [30]
    assert read(results / "dispersion.tsv")["dataset"].tolist() == ["a", "b"]
