"""The filters, through the real workflow."""

import pytest

from hetskew.simulation.paralogs import SMALL_PEAKS, simulate_paralog_study
from running import read, run_study
from shared_data import DATA, needs_data


@pytest.fixture(scope="module")
def paralogs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paralogs")
    simulate_paralog_study(
        folder, seed=11, paired=False, phased=True, read_length=50, peaks=SMALL_PEAKS
    )
    return folder


def run(tmp_path, paralogs, rows=None, **config):
    files = {"variants": paralogs / "variants.vcf", "reference": paralogs / "genome.fa"}
    rows = rows or [{"sample": "s", "bam": paralogs / "reads.bam"}]
    said = run_study(tmp_path, rows, "counts", **files, **config)
    results = tmp_path / "results" / "me"
    filters = read(results / "accounting" / "filters.tsv").set_index("filter")
    return (
        said,
        read(results / "sites.tsv.gz"),
        filters,
        read(results / "accounting/ref_fractions.tsv"),
    )


def test_simulate_is_the_default_in_any_number_of_chunks_and_for_tables(tmp_path, paralogs):
    _, sites, filters, fractions = run(tmp_path, paralogs)
    biased = sites["filter"].str.contains("mapping_bias")
    assert filters.loc["mapping_bias", ["ran", "sites_removed"]].tolist() == [True, biased.sum()]
    assert not filters["ran"][["remap", "tags", "blacklist"]].any()
    assert biased.sum() >= 10
    assert sites.loc[sites["filter"] == "PASS", "mapping_bias"].between(0.45, 0.55).all()
    assert fractions["ref_fraction_after"][0] < fractions["ref_fraction_before"][0]

    table = (tmp_path / "results/me/counts/s.tsv.gz").rename(tmp_path / "table.tsv.gz")
    said, again, *_ = run(tmp_path, paralogs, [{"sample": "t", "counts": table}], bias_chunks=3)
    assert said.count("rule simulate_bias") == 3
    assert again.equals(sites)


def test_remap_removes_fragments_and_no_site(tmp_path, paralogs):
    _, sites, filters, fractions = run(tmp_path, paralogs, mapping_bias="remap")
    assert (sites["filter"] == "PASS").all()
    assert filters["ran"][["remap", "mapping_bias"]].tolist() == [True, False]
    assert filters["fragments_removed"]["remap"] == fractions["fragments_removed"][0] > 100
    assert fractions["ref_fraction_after"][0] < fractions["ref_fraction_before"][0]


def test_a_filter_without_its_needs_is_refused_before_any_job(tmp_path, paralogs):
    rows = [{"sample": "s", "bam": paralogs / "reads.bam"}]
    settings = {
        "mapping_bias": "remap",
        "aligner": "no-such-aligner {reads}",
        "dna_control": "baseline",
    }
    said = run_study(tmp_path, rows, ok=False, variants=paralogs / "variants.vcf", **settings)
    for cause in ("remap needs the genome", "no-such-aligner is not on", "needs a DNA control"):
        assert cause in said
    assert not (tmp_path / "results").exists()


@needs_data
def test_a_cancer_lines_dna_fraction_is_its_baseline(tmp_path):
    folder = DATA / "mda134-faire"
    rows = [
        {"sample": p.stem, "dataset": "FAIRE", "counts": p} for p in sorted(folder.glob("rep*"))
    ]
    rows.append({"sample": "dna", "role": "dna", "counts": folder / "dna_ref_fraction.tsv"})
    run_study(tmp_path, rows, dna_control="baseline", max_classes=1)
    results = tmp_path / "results" / "individual"
    sites = read(results / "imbalance/FAIRE.sites.tsv.gz").merge(
        read(results / "sites.tsv.gz")[["chrom", "pos", "dna_fraction"]].dropna()
    )
    deep = sites[(sites["N"] >= 100) & ~sites["dna_fraction"].between(0.35, 0.65)]
    assert len(deep) > 30
    raw = deep["ref_count"] / deep["N"]
    assert raw.corr(deep["dna_fraction"]) > 0.5
    assert (deep["mu"] - 0.5).abs().median() < 0.75 * (raw - 0.5).abs().median()
