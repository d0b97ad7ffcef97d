"""The demo: a small ChIP-seq-like study of one person, with planted allelic imbalance."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from hetskew.demo.genome import Genome, random_genome, write_fasta
from hetskew.demo.peaks import HALF_WIDTH, draw_fragments, place_summits, write_bed
from hetskew.demo.person import Person, het_indels, het_snps, write_vcf
from hetskew.demo.reads import Sequencing, write_bam


@dataclass(frozen=True)
class Dataset:
    """One assay: its median fragments a peak and replicate, and whether it is imbalanced."""

    name: str
    sequencing: Sequencing
    fragments: int
    imbalanced: bool


INDIVIDUAL = "demo"
DATASETS = (
    Dataset("ATAC", Sequencing(paired=True), fragments=105, imbalanced=True),
    Dataset("CTCF", Sequencing(paired=False), fragments=175, imbalanced=True),
    Dataset("H3K27ac", Sequencing(paired=True), fragments=90, imbalanced=True),
    Dataset("H3K27me3", Sequencing(paired=False), fragments=80, imbalanced=False),
)
REPLICATES = 2
# The imbalanced datasets agree, so a site is skewed to the reference in all three, or away from it.
PLANTED_CLASSES = 2

CONTIGS = {"chr1": 450_000, "chr2": 350_000, "chr3": 200_000}
PEAK_SPACING = 2_500
SNP_COUNT_SHARES = (0.08, 0.32, 0.30, 0.20, 0.10)  # Peaks with 0, 1, ... 4 heterozygous SNPs.
SNP_PLACES = np.arange(-110, 111, 5)  # From the summit.
UNPHASED_SHARE = 0.04
RECORDS_OF_EACH_OTHER_KIND = 12

IMBALANCED_SHARE = 0.15
MAJOR_FRACTIONS = (0.78, 0.93)
BLACKLISTED_PEAKS = 6
ARTEFACT_REF_FRACTION = 0.85
RHO = 0.004
PEAK_DEPTH_SD, DATASET_DEPTH_SD = 0.35, 0.25  # Of log depth: shared, and each dataset's own.


def simulate_study(folder: Path, seed: int) -> None:
    """Write the study and its truth into `folder`. The same seed gives the same bytes.

    The inputs are genome.fa, variants.vcf, peaks.bed, blacklist.bed and `<sample>.bam`.
    truth_regions.tsv has the person's own imbalance, so a blacklisted peak is 0.5 there.
    truth_sites.tsv has what the reads show at each PASS heterozygous SNP, artefact included.
    """
    rng = np.random.default_rng(seed)
    genome = random_genome(CONTIGS, rng)
    peaks = _plan_peaks(genome, rng)
    sites = _plant_sites(genome, peaks, rng)
    variants = [sites.drop(columns="peak"), *_other_records(genome, peaks, rng)]
    person = Person(INDIVIDUAL, genome, pd.concat(variants, ignore_index=True))

    folder.mkdir(parents=True, exist_ok=True)
    write_fasta(folder / "genome.fa", genome)
    write_vcf(folder / "variants.vcf", person)
    for name, rows in (("peaks.bed", peaks), ("blacklist.bed", peaks[peaks["blacklisted"]])):
        write_bed(folder / name, genome, rows["summit"].to_numpy(), rows["region"].tolist())

    summits, blacklisted = peaks["summit"].to_numpy(), peaks["blacklisted"].to_numpy()
    region_truth, site_truth = [], []
    for dataset in DATASETS:
        planted = np.where(dataset.imbalanced, peaks["hap1_fraction"], 0.5)
        in_reads = np.where(blacklisted, ARTEFACT_REF_FRACTION, planted)
        depth = dataset.fragments * rng.lognormal(peaks["log_depth"], DATASET_DEPTH_SD)
        for replicate in range(1, REPLICATES + 1):
            fragments = draw_fragments(summits, depth, in_reads, RHO, rng)
            bam = folder / f"{dataset.name}_{replicate}.bam"
            write_bam(bam, person, fragments, dataset.sequencing, rng)
        region_truth.append(peaks[["region"]].assign(dataset=dataset.name, hap1_fraction=planted))
        site_truth.append(_site_truth(genome, sites, peaks.assign(in_reads=in_reads), dataset))
    for name, tables in (("truth_regions.tsv", region_truth), ("truth_sites.tsv", site_truth)):
        pd.concat(tables).to_csv(folder / name, sep="\t", index=False, float_format="%.3f")


def _plan_peaks(genome: Genome, rng: np.random.Generator) -> pd.DataFrame:
    """Give each peak its place, depth, number of SNPs and effect."""
    summits = place_summits(genome, PEAK_SPACING, rng)
    count = len(summits)
    snp_count = rng.choice(len(SNP_COUNT_SHARES), size=count, p=SNP_COUNT_SHARES)
    # Only a peak with a SNP can show a skew, real or not.
    candidates = rng.permutation(np.flatnonzero(snp_count))
    blacklisted = candidates[:BLACKLISTED_PEAKS]
    imbalanced = candidates[BLACKLISTED_PEAKS:][: round(IMBALANCED_SHARE * count)]
    major = rng.uniform(*MAJOR_FRACTIONS, size=len(imbalanced)).round(3)
    hap1_fraction = np.full(count, 0.5)
    hap1_fraction[imbalanced] = np.where(rng.random(len(major)) < 0.5, major, 1 - major)
    return pd.DataFrame(
        {
            "region": [f"peak{number:03}" for number in range(1, count + 1)],
            "summit": summits,
            "log_depth": rng.normal(0, PEAK_DEPTH_SD, count),
            "snp_count": snp_count,
            "hap1_fraction": hap1_fraction,
            "blacklisted": np.isin(np.arange(count), blacklisted),
        }
    )


def _plant_sites(genome: Genome, peaks: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Make the heterozygous SNPs, in order, each with the index of its `peak`."""
    peak = np.repeat(np.arange(len(peaks)), peaks["snp_count"])
    places = [np.sort(rng.choice(SNP_PLACES, n, replace=False)) for n in peaks["snp_count"]]
    offsets = peaks["summit"].to_numpy()[peak] + np.concatenate(places)
    sites = het_snps(genome, offsets, rng, phased=rng.random(len(peak)) >= UNPHASED_SHARE)
    # With every reference allele on haplotype 1, a skew to it is a skew to the reference.
    sites.loc[peaks["blacklisted"].to_numpy()[peak], ["hap1", "hap2"]] = [0, 1]
    return sites.assign(peak=peak)


def _other_records(
    genome: Genome, peaks: pd.DataFrame, rng: np.random.Generator
) -> list[pd.DataFrame]:
    """Make records that must not be counted: homozygous SNPs, false calls and indels."""
    homozygous, false_calls, indels = rng.choice(
        peaks["summit"].to_numpy(), size=(3, RECORDS_OF_EACH_OTHER_KIND), replace=False
    )
    # Two bases from a summit is under many reads, and is not one of SNP_PLACES.
    return [
        het_snps(genome, homozygous + 2, rng, phased=False).assign(hap1=1, hap2=1),
        het_snps(genome, false_calls + 2, rng, phased=False).assign(filter="LowQual"),
        het_indels(genome, indels + HALF_WIDTH + 200, rng),
    ]


def _site_truth(
    genome: Genome, sites: pd.DataFrame, peaks: pd.DataFrame, dataset: Dataset
) -> pd.DataFrame:
    """Turn each peak's share of haplotype 1, `in_reads`, into its SNPs' reference fractions."""
    chrom, start = genome.locate(sites["offset"].to_numpy())
    own = peaks.iloc[sites["peak"]]
    return pd.DataFrame(
        {
            "chrom": chrom,
            "pos": start + 1,
            "dataset": dataset.name,
            "ref_fraction": np.where(sites["hap1"] == 0, own["in_reads"], 1 - own["in_reads"]),
            "blacklisted": own["blacklisted"].to_numpy(),
        }
    )
