"""Compute the likelihoods that the fits for every K share."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hetskew.datasets import count_matrices
from hetskew.filters.sites import passing_sites
from hetskew.formats.store import load_table, save_record, save_tables
from hetskew.job import log, step
from hetskew.joint import modelled_sites
from hetskew.models.joint.published import published_likelihoods

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with step(snakemake.log[0]):
    inputs, settings = snakemake.input, snakemake.params.settings
    dataset = np.array(settings["dataset_codes"])
    sites = passing_sites(inputs.sites)[["chrom", "pos"]]
    libraries = (load_table(path, "counts") for path in inputs.libraries)
    ref, alt = count_matrices(sites, libraries, len(dataset))
    intervals = [load_table(path, "regions") for path in inputs.regions]
    rows = modelled_sites(sites, (ref > 0) | (alt > 0), intervals, np.array(settings["unbounded"]))
    ref, alt = ref[rows], alt[rows]
    log.info("%d sites in %d samples", *ref.shape)
    save_record(snakemake.output.likelihoods, published_likelihoods(ref, alt, dataset))
    pooled = {
        f"{allele}{code}": counts[:, dataset == code].sum(axis=1, dtype=np.uint32)
        for allele, counts in (("ref", ref), ("alt", alt))
        for code in np.unique(dataset)
    }
    save_tables(snakemake.output.units, sites=sites.take(rows), counts=pd.DataFrame(pooled))
