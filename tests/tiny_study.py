"""A study small enough to run many times: one BAM and one count table, with every kind of input."""

import re
import shutil
from functools import cache

import numpy as np

from running import hetskew, write_study
from small_files import Read, write_alignments, write_snps

ROWS = [
    {"sample": "a1", "dataset": "A", "bam": "data/a1.bam"},
    {"sample": "b1", "dataset": "B", "counts": "data/b1.tsv"},
]
CONFIG = {
    "variants": "data/me.vcf",
    "regions": "data/peaks.bed",
    "reference": "data/genome.fa",
    "mapping_bias": "none",
    "min_classes": 1,
    "max_classes": 1,
}
TARGETS = ("all", "counts", "imbalance", "joint", "summary", "report")
POSITIONS = range(100, 4100, 100)


def write_counts(path, seed):
    counts = np.random.default_rng(seed).integers(10, 30, (len(POSITIONS), 2))
    rows = [f"chr1\t{pos}\tA\tG\t{r}\t{a}\n" for pos, (r, a) in zip(POSITIONS, counts, strict=True)]
    path.write_text("chrom\tpos\tref\talt\tref_count\talt_count\n" + "".join(rows))


def write_bam(path, seed, depth=20):
    rng = np.random.default_rng(seed)
    reads = [
        Read(f"r{pos}_{n}", pos - 5, "AAAAA" + rng.choice(["A", "G"]) + "AAAAA")
        for pos in POSITIONS
        for n in range(depth)
    ]
    write_alignments(path, reads, {"chr1": 5000})


def configure(folder, rows=ROWS, **changes):
    write_study(folder, rows, **CONFIG | changes)


def write_tiny_study(folder):
    data = folder / "data"
    data.mkdir(parents=True)
    (data / "genome.fa").write_text(">chr1\n" + "A" * 5000 + "\n")
    (data / "peaks.bed").write_text("".join(f"chr1\t{p - 10}\t{p + 110}\n" for p in POSITIONS[::2]))
    write_snps(data / "me.vcf", [("chr1", pos, "A", "G") for pos in POSITIONS], {"chr1": 5000})
    write_bam(data / "a1.bam", 1)
    write_counts(data / "b1.tsv", 2)
    configure(folder)
    return folder


def copy_study(folder, to):
    return shutil.copytree(folder, to, symlinks=True)


def jobs_in(output):
    """{rule: number of jobs}, from the table that Snakemake prints before it starts."""
    table = output.partition("Job stats:")[2].partition("total")[0]
    jobs = {rule: int(number) for rule, number in re.findall(r"(\w+) +(\d+)\n", table)}
    assert jobs or "Nothing to be done" in output, output
    return {rule: number for rule, number in jobs.items() if rule not in TARGETS}


def planned(folder, *arguments):
    return jobs_in(hetskew(folder, "run", *arguments, "--dry-run"))


def stored(folder, name):
    """A file that some job has left in intermediate/, by the end of its path."""
    (path,) = folder.glob(f"intermediate/*/*/**/{name}")
    return path


def contents(folder):
    """Every file's bytes, hidden ones too, and None for each folder."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() if path.is_file() else None
        for path in folder.rglob("*")
    }


@cache
def finished_study(base):
    """Run once a session, on two cores. Tests change only copies of it."""
    folder = write_tiny_study(base / "finished_tiny_study")
    hetskew(folder, "run", "--cores", 2)
    return folder
