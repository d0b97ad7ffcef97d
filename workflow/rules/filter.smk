rule read_regions:
    input:
        regions=lambda wildcards: REGION_FILES[wildcards.key],
    output:
        regions=REGIONS,
    log:
        "logs/read_regions/{key}.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(1500, 2),
        runtime=minutes(10, 10),
    script:
        "../../scripts/read_regions.py"


rule filter_sites:
    input:
        unpack(filter_inputs),
    output:
        sites=SITES,
        table="results/{individual}/sites.tsv.gz",
        filters="results/{individual}/accounting/filters.tsv",
        fractions="results/{individual}/accounting/ref_fractions.tsv",
    log:
        "logs/{individual}/filter_sites.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(1000, 5),
        runtime=minutes(10, 5),
    params:
        settings=filter_settings,
    script:
        "../../scripts/filter_sites.py"
