"""Cohorts of count tables, real and simulated, against `wasp2-analyze` on each person."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from measure import Cost, Setup, Timing, apart, clear_run, measure, measure_run

CORES = 2
SITES, SNPS_A_GENE = 10_000, 3
_COLUMNS = ["chrom", "pos0", "pos", "ref", "alt", "GT", "ref_count", "alt_count", "other_count"]


def write_person(folder: Path, name: str, table: pd.DataFrame) -> None:
    """Write WASP2's layout. Its table has no regions, so that it tests sites."""
    table = table.assign(pos0=table["pos"] - 1, GT="0/1")
    table[_COLUMNS].to_csv(folder / f"{name}.sites.tsv", sep="\t", index=False)
    table.filter([*_COLUMNS, "region"]).to_csv(folder / f"{name}.tsv", sep="\t", index=False)


def write_study(folder: Path, names: list[str]) -> None:
    """Everybody has the same dataset, so the tests across the cohort run too."""
    (folder / "names.txt").write_text("".join(f"{name}\n" for name in names))
    rows = "".join(f"{name}\t{name}\trna\t{name}.tsv\n" for name in names)
    (folder / "samples.tsv").write_text(f"sample\tindividual\tdataset\tcounts\n{rows}")
    (folder / "config.yaml").write_text("samples: samples.tsv\n")


def write_real(folder: Path, data: Path) -> None:
    """Take the first PERSON_*.tsv.gz of each person, without its regions."""
    tables = {path.name.split("_")[0]: path for path in sorted(data.glob("*.tsv.gz"), reverse=True)}
    if not tables:
        sys.exit(f"{data} has no count table named *.tsv.gz")
    for name, path in tables.items():
        table = pd.read_csv(path, sep="\t", dtype={"chrom": str})
        chrom = "chr" + table["chrom"].str.removeprefix("chr")
        write_person(folder, name, table.assign(chrom=chrom).drop(columns="region"))
    write_study(folder, sorted(tables))


def write_simulated(folder: Path, people: int) -> None:
    """Unphased genes of three SNPs, a tenth of which are imbalanced in half of the people."""
    rng = np.random.default_rng(1)
    gene = np.arange(SITES) // SNPS_A_GENE
    genes = gene[-1] + 1
    places = pd.DataFrame({"chrom": 1 + gene * 22 // genes, "pos": 1000 * (1 + np.arange(SITES))})
    places = places.assign(chrom="chr" + places["chrom"].astype(str), ref="A", alt="G")
    places = places.assign(other_count=0, region=[f"gene{one}" for one in gene])
    effect = rng.normal(0, 1, genes) * (rng.random(genes) < 0.1)
    depth = rng.lognormal(3, 1, genes)
    names = [f"p{number}" for number in range(people)]
    for name in names:
        own = (effect * (rng.random(genes) < 0.5))[gene] * rng.choice([-1, 1], SITES)
        reads = 1 + rng.poisson(depth[gene] * rng.lognormal(0, 0.3, SITES))
        ref = rng.binomial(reads, expit(rng.normal(own + 0.05, 0.2)))
        write_person(folder, name, places.assign(ref_count=ref, alt_count=reads - ref))
    write_study(folder, names)


def wasp2(setup: Setup) -> Cost | None:
    if not setup.wasp2:
        return None
    each = ["xargs", "-a", "names.txt", "-P", CORES, "-I", "{}"]
    test = [setup.wasp2 / "wasp2-analyze", "find-imbalance", "{}.sites.tsv", "-o", "{}.peer.tsv"]
    return measure([*each, *test], CORES, setup.folder)


def timed(setup: Setup, people: str, *targets: list[str]) -> Iterator[Timing]:
    for target in targets:
        clear_run(setup.folder)
        work = f"{people}, by `{' '.join(['hetskew run', *target])}`"
        ours = measure_run(setup.folder, CORES, *target)
        yield Timing(work, CORES, ours, "WASP2's site tests, a person on each core", wasp2(setup))


def real(setup: Setup) -> Iterator[Timing]:
    if not setup.data:
        print("The real cohort is left out, because it needs --data.", file=sys.stderr)
        return
    if not (setup.folder / "config.yaml").exists():
        apart(write_real, setup.folder, setup.data)
    people = len((setup.folder / "names.txt").read_text().split())
    yield from timed(setup, f"{people} people's count tables", ["imbalance"], [])


def simulated(people: int, setup: Setup) -> Iterator[Timing]:
    people = max(2, round(people * setup.scale))
    if not (setup.folder / "config.yaml").exists():
        apart(write_simulated, setup.folder, people)
    yield from timed(setup, f"{people} people with {SITES:,} sites in genes of three", [])


WORKLOADS = {"cohort": real} | {f"cohort-{n}": partial(simulated, n) for n in (60, 500)}
