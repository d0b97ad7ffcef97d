# The study, and the files and settings that each job takes from it.

import os
import sys
from hashlib import sha256
from pathlib import Path

# In a clone, its own library comes before any installed copy, here and in every job.
SCRIPTS = Path(str(workflow.current_basedir)).resolve().parents[1] / "scripts"
if (SCRIPTS / "hetskew").is_dir():
    sys.path.insert(0, str(SCRIPTS))
    search_path = filter(None, [str(SCRIPTS), os.getenv("PYTHONPATH")])
    os.environ.update(PYTHONPATH=os.pathsep.join(search_path))

from snakemake.logging import logger

from hetskew.errors import InputError, StudyError
from hetskew.job import disk_problem
from hetskew.reruns import stale
from hetskew.reruns.code import code_hash
from hetskew.reruns.identity import identity
from hetskew.reruns.provenance import describe
from hetskew.study.plan import load_study

try:
    study = load_study(
        config,
        workflow.configfiles,
        thorough=workflow.is_main_process,
        as_module=not workflow.modifier.is_main_snakefile(),
    )
except StudyError as error:
    # Snakemake would frame an exception with lines of this file.
    sys.exit(str(error))

ENV = "../../envs/hetskew.yaml"
REFERENCE = "intermediate/reference"
ALIGNER = "intermediate/aligner"
GENOTYPES = "intermediate/individuals/{individual}/genotypes.zip"
LIBRARY = "intermediate/individuals/{individual}/libraries/{sample}.zip"
BIAS = "intermediate/individuals/{individual}/bias/{chunk}of{chunks}.zip"
SITES = "intermediate/individuals/{individual}/sites.zip"
NULL = "intermediate/individuals/{individual}/nulls/{dataset}.npz"
LIKELIHOODS = "intermediate/individuals/{individual}/joint/likelihoods.npz"
UNITS = "intermediate/individuals/{individual}/joint/units.zip"
FIT = "intermediate/individuals/{individual}/joint/K{classes}.npz"
REGIONS = "intermediate/regions/{key}.zip"
PROVENANCE = "results/provenance.yaml"


wildcard_constraints:
    individual="[^/]+",
    sample="[^/]+",
    dataset="[^/]+",
    classes="[0-9]+",
    chunk="[0-9]+",
    chunks="[0-9]+",
    key="[0-9a-f]+",


def name_key(text):
    return sha256(text.encode()).hexdigest()[:12]


REGION_FILES = {
    name_key(path): path
    for path in [study.config["blacklist"], *(row.regions for row in study.samples.values())]
    if path
}


INPUT_FILES = sorted(
    {
        study.config["reference"],
        *REGION_FILES.values(),
        *(path for row in study.samples.values() for path in (row.source, row.variants)),
    }
    - {None}
)


def made_from(step, user_files=lambda wildcards: []):
    """A param that changes with the step's code, and with the content of the user's files.

    Snakemake alone misses a file replaced by an older one. The demo's files are a rule's outputs.
    """
    return lambda wildcards: {"code": code_hash(step)} | {
        path: identity(path)
        for path in user_files(wildcards)
        if not (study.is_demo and path.startswith("demo/"))
    }


def retire_stale_results():
    try:
        expected, current = stale.plan_results(workflow)
        if study.is_demo:
            stale.check_no_other_study(expected)
        if moved := stale.set_aside(expected, current):
            logger.info(f"hetskew: moved {len(moved)} earlier results to {stale.SUPERSEDED}/.")
    except (InputError, OSError) as error:
        sys.exit(f"hetskew: {disk_problem(error) or error}")


def variants_of(wildcards):
    return study.individuals[wildcards.individual][0].variants


def stored(libraries):
    return [LIBRARY.format(individual=row.folder, sample=row.sample) for row in libraries]


def replicates(wildcards):
    return study.datasets[wildcards.individual][wildcards.dataset]


def stored_regions(libraries):
    """Where these libraries' regions are kept: each one's region file, or else its count table."""
    paths = (
        REGIONS.format(key=name_key(row.regions)) if row.regions else stored([row])[0]
        for row in libraries
        if row.regions or row.names_regions
    )
    return list(dict.fromkeys(paths))


def counting_inputs(wildcards):
    library = study.samples[wildcards.sample]
    inputs = {"bam" if library.bam else "counts": library.source}
    if library.variants:
        inputs["genotypes"] = GENOTYPES.format(individual=library.folder)
    if library.bam and study.config["reference"]:
        inputs["reference"] = REFERENCE
    if study.fragment_filter(library) == "remap":
        inputs["index_folder"] = ALIGNER
    return inputs


def counting_settings(wildcards):
    library = study.samples[wildcards.sample]
    if not library.bam:
        return {}
    filters = study.settings("min_mapq", "min_base_quality", "duplicates", "require_proper_pair")
    settings = {"filters": filters, "mapping_bias": study.fragment_filter(library)}
    if filters["duplicates"] == "position":
        settings |= study.settings("seed")
    return settings | (study.settings("aligner") if settings["mapping_bias"] == "remap" else {})


def simulation_inputs(wildcards):
    libraries = study.simulated(wildcards.individual)
    inputs = {"libraries": stored(libraries), "reference": REFERENCE, "index_folder": ALIGNER}
    if libraries[0].variants:
        inputs["genotypes"] = GENOTYPES.format(individual=wildcards.individual)
    return inputs


def filter_inputs(wildcards):
    name = wildcards.individual
    chunks = study.bias_chunks if study.simulated(name) else 0
    inputs = {
        "libraries": stored(study.individuals[name]),
        "bias": expand(BIAS, individual=name, chunk=range(chunks), chunks=chunks),
    }
    if study.config["blacklist"]:
        inputs["blacklist"] = REGIONS.format(key=name_key(study.config["blacklist"]))
    if study.config["reference"]:
        inputs["reference"] = REFERENCE
    return inputs


def filter_settings(wildcards):
    libraries = study.individuals[wildcards.individual]
    return study.settings("reference", "allow_monoallelic", "mapping_bias", "dna_control") | {
        "controls": [row.role == "dna" for row in libraries],
        "sources": {row.sample: row.source for row in libraries},
        "sites_from": libraries[0].variants or libraries[0].source,
    }


def dataset_settings(*keys):
    return lambda wildcards: study.settings(*keys) | {
        "is_control": replicates(wildcards)[0].role == "dna"
    }


def region_test_settings(wildcards):
    settings = dataset_settings("min_count", "pseudocount", "phase", "fdr")(wildcards)
    return settings | {"strands": [row.strand for row in replicates(wildcards)]}


def likelihood_settings(wildcards):
    name = wildcards.individual
    libraries, datasets = study.individuals[name], list(study.datasets[name])
    return study.settings("joint_likelihood", "seed") | {
        "dataset_codes": [datasets.index(row.dataset) for row in libraries],
        "controls": [row.role == "dna" for row in libraries],
        "unbounded": [
            row.role == "assay" and not study.has_regions(name, row.dataset) for row in libraries
        ],
    }


def memory(base_mb, per_input_mb, aligning=False):
    """A request that follows the size of the job's input, and grows with each retry."""
    base_mb += study.index_mb if aligning else 0
    return lambda wildcards, input, attempt: int(attempt * (base_mb + per_input_mb * input.size_mb))


def counting_memory(wildcards, input, attempt):
    library = study.samples[wildcards.sample]
    # Dense RNA-seq needs 0.3 MB for each MB of BAM, and a table 8 for each MB of plain text.
    per_mb = 0.3 if library.bam else 10 if library.source.endswith((".tsv", ".txt", ".csv")) else 40
    aligning = study.fragment_filter(library) == "remap"
    return memory(800, per_mb, aligning)(wildcards, input, attempt)


def minutes(base, per_input_gb):
    return lambda wildcards, input, attempt: int(
        attempt * (base + per_input_gb * input.size_mb / 1e3)
    )


def count_results():
    tables = ["sites.tsv.gz", "accounting/filters.tsv", "accounting/ref_fractions.tsv"]
    paths = [f"results/{name}/{table}" for name in study.individuals for table in tables]
    for row in study.samples.values():
        tables = [f"counts/{row.sample}.tsv.gz", f"accounting/libraries/{row.sample}.tsv"]
        tables += ["accounting/variants.tsv"] if row.variants else []
        paths += [f"results/{row.folder}/{table}" for table in tables]
    return list(dict.fromkeys(paths))


def imbalance_results():
    tables = ("dispersion", "replicates")
    return [f"results/{name}/{table}.tsv" for name in study.individuals for table in tables] + [
        f"results/{name}/imbalance/{dataset}.{unit}.tsv.gz"
        for name, datasets in study.datasets.items()
        for dataset in datasets
        for unit in ("sites", "regions")
        if unit == "sites" or study.has_regions(name, dataset)
    ]


def joint_results():
    return [
        path for name in study.individuals for path in flatten(list(joint_outputs(name).values()))
    ]


def joint_outputs(individual):
    folder = f"results/{individual}/joint"
    return {
        "bic": f"{folder}/bic.tsv",
        "patterns": f"{folder}/patterns.tsv",
        "classes": f"{folder}/classes.tsv.gz",
        "calls": [f"{folder}/{dataset}.sites.tsv.gz" for dataset in study.datasets[individual]],
    }
