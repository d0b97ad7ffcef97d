rule joint_likelihoods:
    input:
        sites=SITES,
        libraries=lambda wildcards: stored(study.individuals[wildcards.individual]),
        regions=lambda wildcards: stored_regions(study.individuals[wildcards.individual]),
    output:
        likelihoods=LIKELIHOODS,
        units=UNITS,
    log:
        "logs/{individual}/joint_likelihoods.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(1000, 5),
        runtime=minutes(10, 10),
    params:
        settings=likelihood_settings,
        made_from=made_from("joint_likelihoods"),
    script:
        "../../scripts/joint_likelihoods.py"


rule fit_classes:
    input:
        likelihoods=LIKELIHOODS,
    output:
        fit=FIT,
    log:
        "logs/{individual}/fit_classes/K{classes}.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(400, 12),
        runtime=minutes(15, 200),
    params:
        settings=study.settings("seed"),
        made_from=made_from("fit_classes"),
    script:
        "../../scripts/fit_classes.py"


# One job writes the calls of all of an individual's datasets. A rule's outputs cannot follow its
# wildcards in number, so each individual has a rule.
for individual, datasets in study.datasets.items():

    rule:
        name:
            f"select_model_{name_key(individual)}"
        input:
            likelihoods=LIKELIHOODS.format(individual=individual),
            units=UNITS.format(individual=individual),
            fits=expand(FIT, individual=individual, classes=study.classes),
        output:
            **joint_outputs(individual),
        log:
            f"logs/{individual}/select_model.log",
        conda:
            ENV
        threads: 1
        resources:
            mem_mb=memory(1000, 15),
            runtime=minutes(10, 30),
        params:
            settings=study.settings("fdr") | {"datasets": list(datasets)},
            made_from=made_from("select_model"),
        script:
            "../../scripts/select_model.py"
