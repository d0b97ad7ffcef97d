# Count each library's alleles.


rule count_alleles:
    """Count one library's alignments."""
    input:
        bam=ancient(jobs.given),
        genotypes=ancient(made_by("read_genotypes")),
        candidates=made_by("find_candidates"),
        reference=made_by("index_reference"),
        index=made_by("index_aligner"),
    output:
        directory("intermediate/count_alleles/{name}.{key}"),
    log:
        "logs/count_alleles/{name}.{key}.log",
    conda:
        ENV
    threads: needs.readers(2)
    resources:
        mem_mb=needs.memory(800, 0.3),
        runtime=needs.minutes(10, 3),
    params:
        job=jobs.params,
    script:
        "../../scripts/count_alleles.py"


rule import_counts:
    """Read a batch's count tables."""
    input:
        tables=ancient(jobs.given),
        genotypes=ancient(made_by("read_genotypes")),
        candidates=made_by("find_candidates"),
    output:
        directory("intermediate/import_counts/{name}.{key}"),
    log:
        "logs/import_counts/{name}.{key}.log",
    conda:
        ENV
    threads: needs.workers
    resources:
        mem_mb=needs.memory(800, 30),
        runtime=needs.minutes(10, 3),
    params:
        job=jobs.params,
    script:
        "../../scripts/import_counts.py"


rule split_cells:
    """Make a library of each group of single cells."""
    input:
        cells=ancient(jobs.given),
        library=made_by("count_alleles", "import_counts"),
    output:
        directory("intermediate/split_cells/{name}.{key}"),
    log:
        "logs/split_cells/{name}.{key}.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=needs.memory(800, 8),
        runtime=needs.minutes(10, 10),
    params:
        job=jobs.params,
    script:
        "../../scripts/split_cells.py"
