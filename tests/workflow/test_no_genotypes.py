import pytest

from hetskew.formats.variants import read_genotypes
from hetskew.formats.vcf import read_variant_header
from running import read, run_study
from shared_data import DATA, needs_data


@pytest.mark.slow
@needs_data
@pytest.mark.parametrize("mapping_bias", ["simulate", "remap"])
def test_a_cram_and_a_list_of_every_base_give_the_true_heterozygotes(tmp_path, mapping_bias):
    data = DATA / "na12878-cram"
    vcf = data / "giab.vcf"
    truth = read_genotypes(vcf, read_variant_header(vcf).samples[0]).sites
    alts = dict(truth[["pos", "alt"]].values.tolist())
    bases = "".join((data / "q.fa").read_text().upper().split("\n")[1:])
    lines = ["##fileformat=VCFv4.2", "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO"]
    for pos, ref in enumerate(bases, 1):
        alt = alts.get(pos, "C" if ref == "A" else "A")
        lines.append(f"q\t{pos}\t.\t{ref}\t{alt}\t.\t.\tAF=0.1")
    (tmp_path / "list.vcf").write_text("\n".join(lines) + "\n")
    rows = [{"sample": "dna", "bam": data / "reads.cram", "individual": "ann"}]
    settings = {"genotypes": "infer", "variants": "list.vcf", "reference": data / "q.fa"}
    target = "counts" if mapping_bias == "simulate" else "results/ann/counts/dna.tsv.gz"
    run_study(tmp_path, rows, target, mapping_bias=mapping_bias, **settings)
    counts = read(tmp_path / "results" / "ann" / "counts" / "dna.tsv.gz")
    assert set(alts) <= set(counts["pos"])
    assert len(counts) < 0.05 * len(bases)
