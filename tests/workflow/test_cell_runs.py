"""Single cells through the real workflow."""

import numpy as np
import pandas as pd
import pysam
import pytest
from scipy.io import mmread

from running import hetskew, read, run_study
from simulators.cells import barcodes, simulate_tissue
from small_files import Read, write_alignments, write_snps
from tiny_study import jobs_in

SITES, CELLS = 60, 120


def test_opposite_skews_show_in_their_types_and_one_cell_makes_no_call(tmp_path):
    rng = np.random.default_rng(1)
    names, reads = barcodes(rng, CELLS + 1), []

    def molecule(site, cell, is_ref):
        tags = f"CB:Z:{names[cell]}-1 UB:Z:{len(reads)}"
        for copy in range(1 + 2 * (not is_ref)):
            bases = "T" * (5 + copy) + "GA"[is_ref] + "T" * 10
            reads.append(Read(f"r{len(reads)}", 1000 * (site + 1) - 5 - copy, bases, tags=tags))

    for site, cell in np.ndindex(SITES, CELLS + 1):
        molecule(site, cell, int(rng.random() < (0.5 if site else [0.95, 0.05][cell % 2])))
    for _ in range(300):
        molecule(1, 0, 1)
    write_alignments(tmp_path / "reads.bam", reads)
    write_snps(tmp_path / "snps.vcf", [("chr1", 1000 * (n + 1), "A", "G") for n in range(SITES)])
    (tmp_path / "genes.bed").write_text(
        "".join(f"chr1\t{1000 * n + 900}\t{1000 * n + 1100}\tg{n}\n" for n in range(SITES))
    )
    cells = pd.Series(["CD14+ Mono", "B/Plasma"] * (CELLS // 2), names[:CELLS], name="cell_type")
    cells.to_csv(tmp_path / "cells.csv")
    contrast = {"name": "types", "a": "rna_CD14+ Mono", "b": "rna_B_Plasma"}
    rows = [{"sample": "run1", "dataset": "rna", "bam": "reads.bam", "cells": "cells.csv"}]
    config = {"variants": "snps.vcf", "regions": "genes.bed", "max_classes": 2}
    run_study(tmp_path, rows, contrasts=[contrast], **config)

    results = tmp_path / "results/me"
    for dataset, skew in {"rna_CD14+ Mono": 0.95, "rna_B_Plasma": 0.05}.items():
        for unit in ("sites", "regions"):
            table = read(results / f"imbalance/{dataset}.{unit}.tsv.gz")
            assert table.index[table["significant"]].tolist() == [0]
            assert table["mu"][0] == pytest.approx(skew, abs=0.1)
            assert table["N"][0] == CELLS // 2
    assert read(results / "contrasts/types.sites.tsv.gz")["significant"].sum() == 1
    tally = read(results / "accounting/libraries/run1.tsv").set_index("reason")["reads"]
    assert tally["counted"] == SITES * CELLS + 300
    assert tally[["counted", "umi_copy", "other_cell"]].sum() == len(reads)

    folder = results / "cells/run1"
    depth = mmread(folder / "cellSNP.tag.DP.mtx").toarray()
    assert (depth.shape, depth[1, 0], depth.sum()) == ((SITES, CELLS), 301, tally["counted"])
    assert (folder / "cellSNP.samples.tsv").read_text().split() == names[:CELLS].tolist()
    with pysam.VariantFile(folder / "cellSNP.base.vcf.gz") as records:
        alts = [record.info["AD"] for record in records]
    assert alts == mmread(folder / "cellSNP.tag.AD.mtx").toarray().sum(axis=1).tolist()

    # New groups need no second look at the reads.
    cells.replace("B/Plasma", "B")[::-1].to_csv(tmp_path / "cells.csv")
    printed = run_study(tmp_path, rows, "counts", "--dry-run", **config)
    assert "split_cells" in printed
    assert "count_alleles" not in jobs_in(printed)


@pytest.mark.slow
def test_a_table_of_cells_counts_is_split_and_a_wrong_list_is_refused(tmp_path):
    tissue = simulate_tissue(1, genes=40, types=2, cells=60, molecules=1)
    tissue.counts.to_csv(tmp_path / "counts.tsv", sep="\t", index=False)
    tissue.cells[:50].to_csv(tmp_path / "cells.csv", index=False)
    run_study(tmp_path, [{"sample": "sc", "counts": "counts.tsv", "cells": "cells.csv"}], "counts")
    for group, own in tissue.counts.merge(tissue.cells[:50]).groupby("cell_type"):
        ours = read(tmp_path / f"results/individual/counts/sc_{group}.tsv.gz").set_index("pos")
        expected = own.groupby("pos")[["ref_count", "alt_count"]].sum()
        pd.testing.assert_frame_equal(ours[list(expected)], expected)

    other = simulate_tissue(2, genes=1, cells=60).cells
    other.to_csv(tmp_path / "cells.csv", index=False)
    printed = hetskew(tmp_path, "run", "counts", "--cores", 1, ok=False)
    assert "few of their barcodes match" in printed
    assert other["cell"][0] in printed
