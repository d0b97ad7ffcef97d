"""Each public data set runs as it is. test_peers.py has the ChIP-seq."""

import pandas as pd
import pytest

from running import read, run_study
from shared_data import DATA, needs_data

pytestmark = [needs_data, pytest.mark.slow]


@pytest.mark.slow
def test_many_individuals_from_one_vcf_with_alignments_and_gatks_tables(tmp_path):
    folder, people = DATA / "geuvadis-rna", ["NA11920", "NA18912"]
    rows = [
        {
            "sample": f"{person}_{kind}",
            "individual": person,
            column: folder / kind / f"{person}{end}",
        }
        for person in people
        for column, kind, end in [("bam", "fixmate", ".bam"), ("counts", "asereadcounter", ".txt")]
    ]
    settings = {"variants": folder / "genotypes.vcf.gz", "regions": folder / "genes.bed"}
    run_study(tmp_path, rows, "imbalance", **settings)
    for person in people:
        results = tmp_path / "results" / person
        ours, gatks = (
            read(results / "imbalance" / f"{person}_{kind}.sites.tsv.gz")
            for kind in ("fixmate", "asereadcounter")
        )
        columns = ["pos", "ref_count", "alt_count"]
        assert len(ours) >= 3
        assert ours[columns].equals(gatks[columns])
        assert read(results / "accounting" / "variants.tsv")["records"].sum() == 1979
        genes = read(results / "imbalance" / f"{person}_fixmate.regions.tsv.gz")
        assert genes["region"].str.startswith("ENSG").any()


@pytest.mark.slow
def test_rna_replicates_with_a_blacklist(tmp_path):
    folder = DATA / "gm12878-rna"
    rows = [{"sample": r, "dataset": "RNA", "bam": folder / f"{r}.bam"} for r in ("rep1", "rep2")]
    settings = {"variants": folder / "known_variants.vcf.gz", "blacklist": folder / "denylist.bed"}
    run_study(tmp_path, rows, "results/NA12878/imbalance/RNA.sites.tsv.gz", **settings)
    sites = read(tmp_path / "results/NA12878/imbalance/RNA.sites.tsv.gz")
    assert len(sites) > 20
    assert 0.4 < (sites["ref_count"] / sites["N"]).median() < 0.6


# Indexing its 63 Mb chromosome for the aligner takes minutes.
@pytest.mark.parametrize(
    "mode", ["none", *(pytest.param(m, marks=pytest.mark.slow) for m in ("simulate", "remap"))]
)
def test_balanced_dna_gives_no_call(tmp_path, mode):
    folder = DATA / "na12878-dna"
    rows = [{"sample": "dna", "bam": folder / "reads.bam"}]
    settings = {"variants": folder / "nist.vcf.gz", "reference": folder / "chr20.fa.gz"}
    run_study(tmp_path, rows, "imbalance", "joint", max_classes=1, mapping_bias=mode, **settings)
    sites = read(tmp_path / "results/INTEGRATION/imbalance/dna.sites.tsv.gz")
    assert len(sites) >= 0.9 * 111
    assert not sites["significant"].any()
    assert not read(tmp_path / "results/INTEGRATION/joint/dna.sites.tsv.gz")["significant"].any()


def test_bam_and_cram_give_the_same_bytes(tmp_path):
    folder = DATA / "na12878-cram"
    rows = [{"sample": kind, "bam": folder / f"reads.{kind}"} for kind in ("bam", "cram")]
    run_study(tmp_path, rows, "counts", variants=folder / "giab.vcf", reference=folder / "q.fa")
    results = tmp_path / "results" / "NA12878"
    assert len(read(results / "counts" / "cram.tsv.gz")) == 14
    for name in ("counts/{}.tsv.gz", "accounting/libraries/{}.tsv"):
        assert (results / name.format("bam")).read_bytes() == (
            results / name.format("cram")
        ).read_bytes()


@pytest.mark.slow
def test_count_tables_without_a_vcf(tmp_path):
    paths = sorted((DATA / "mda134-faire").glob("rep*.tsv"))
    rows = [{"sample": path.stem, "dataset": "FAIRE", "counts": path} for path in paths]
    run_study(tmp_path, rows, "results/individual/imbalance/FAIRE.sites.tsv.gz")
    sites = read(tmp_path / "results/individual/imbalance/FAIRE.sites.tsv.gz")
    summed = pd.concat(map(read, paths)).groupby(["chrom", "pos"])[["ref_count", "alt_count"]].sum()
    assert len(sites) > 3000
    assert len(sites.merge(summed.reset_index())) == len(sites)
