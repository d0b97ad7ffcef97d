"""Choosing a profile, and sharing one machine."""

import os
import re

import pytest

from hetskew.cli import main
from hetskew.machine import memory_mb
from running import hetskew

# Making a folder fails if another job holds it, so this passes only if the jobs take turns.
GREEDY = """
rule all:
    input: "a", "b"
rule greedy:
    output: "{name,a|b}"
    resources: mem_mb=10**9
    shell: "mkdir held; sleep 0.5; echo {resources.mem_mb} > {output}; rmdir held"
"""
THREADS = """
import os, numpy, pyarrow, scipy.linalg
scipy.linalg.inv(numpy.eye(400) @ numpy.eye(400))
names = [open(f"/proc/self/task/{task}/comm").read() for task in os.listdir("/proc/self/task")]
own = open("/proc/self/comm").read()
open(snakemake.output[0], "w").write(f"{names.count(own)} {pyarrow.cpu_count()}")
"""


def run(folder, snakefile, *options, ok=True):
    (folder / "Snakefile").write_text(snakefile)
    return hetskew(folder, "run", "--snakefile=Snakefile", *options, ok=ok)


def test_by_default_a_job_too_large_for_the_machine_runs_alone(tmp_path):
    said = run(tmp_path, GREEDY, "--printshellcmds")
    assert f"Provided cores: {len(os.sched_getaffinity(0))}" in said
    assert int((tmp_path / "a").read_text()) == int((tmp_path / "b").read_text()) == memory_mb()


@pytest.mark.parametrize("option", ["--cores=3", "-j3"])
def test_the_users_limits_win(tmp_path, option):
    rule = """
rule a:
    output: "a"
    threads: 64
    resources: mem_mb=500
    shell: "echo {threads} {resources.mem_mb} > a"
"""
    run(tmp_path, rule, option, "--resources", "mem_mb=123")
    assert (tmp_path / "a").read_text() == "3 123\n"


def test_math_libraries_keep_to_the_jobs_threads(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    (tmp_path / "step.py").write_text(THREADS)
    run(tmp_path, 'rule a:\n    output: "a"\n    threads: 1\n    script: "step.py"\n')
    assert (tmp_path / "a").read_text() == "1 1"


@pytest.mark.parametrize("name", ["slurm", "./mine"])
def test_a_users_own_profile_comes_first(tmp_path, name):
    (tmp_path / name).mkdir()
    (tmp_path / name / "config.yaml").write_text("cores: 1\nresources: {mem_mb: 77}\n")
    said = run(tmp_path, GREEDY, "--profile", name, "--dry-run", "a")
    assert re.search(r"mem_mb=77\b", said)


def test_an_unknown_profile_lists_the_known(tmp_path):
    said = run(tmp_path, GREEDY, "--profile=slrum", ok=False)
    assert "--profile slrum: there is no such profile" in said
    assert "laptop, slurm, generic, sge, lsf, pbs" in said


def test_a_missing_plugin_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("hetskew.cli.find_spec", lambda name: None)
    with pytest.raises(SystemExit, match="pip install snakemake-executor-plugin-cluster-generic"):
        main(["run", "--profile", "pbs"])


@pytest.mark.parametrize(
    ("membership", "limits"),
    [
        ("0::/", {"memory.max": 10**8}),
        ("0::/job/step", {"job/step/memory.max": "max", "job/memory.max": 10**8}),
        ("5:cpu:/\n4:memory:/docker/abc", {"memory/memory.limit_in_bytes": 10**8}),
    ],
)
def test_a_containers_limit_counts_as_the_memory(tmp_path, membership, limits):
    files = {f"sys/fs/cgroup/{name}": limit for name, limit in limits.items()}
    for name, text in (files | {"proc/self/cgroup": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert memory_mb(tmp_path) == 90
