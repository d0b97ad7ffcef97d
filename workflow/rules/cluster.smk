# Which jobs are too cheap to be worth a place in the queue. The profiles group some others.


localrules:
    collect_nulls,
    read_regions,


if study.is_demo:

    localrules:
        simulate_demo,
