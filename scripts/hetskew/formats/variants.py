"""One individual's genotypes from a VCF or BCF."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache

import pandas as pd
import pysam

from hetskew import limits
from hetskew.coordinates import sort_sites
from hetskew.errors import AnyPath, InputError, damaged, listing
from hetskew.formats.store import load_table, save_tables

BASES = frozenset("ACGT")
USED = "used"
REASONS = (
    USED,
    "failed_filter",
    "missing_genotype",
    "haploid_or_polyploid",
    "homozygous",
    "two_alt_alleles",
    "symbolic_allele",
    "not_a_snp",
    "same_position",
)


@dataclass(frozen=True)
class VariantHeader:
    samples: list[str]
    lengths: dict[str, int]


@dataclass(frozen=True)
class Genotypes:
    """`sites` is a site table with `ref alt GT phase_set`; `tally` counts the records by fate."""

    path: str
    sites: pd.DataFrame
    tally: pd.DataFrame
    lengths: dict[str, int]

    def save(self, path: AnyPath) -> None:
        contigs = pd.DataFrame(self.lengths.items(), columns=["chrom", "length"])
        source = pd.DataFrame({"path": [self.path]})
        save_tables(path, source=source, sites=self.sites, tally=self.tally, contigs=contigs)

    @classmethod
    def load(cls, path: AnyPath) -> "Genotypes":
        source, sites, tally, contigs = (
            load_table(path, name) for name in ("source", "sites", "tally", "contigs")
        )
        return cls(source["path"][0], sites, tally, dict(contigs.to_numpy().tolist()))


@contextmanager
def _open(path: AnyPath) -> Iterator[pysam.VariantFile]:
    limits.enforce(path, os.path.getsize(path), limits.VCF_BYTES, "bytes")
    pysam.set_verbosity(0)
    pysam.set_encoding_error_handler("replace")
    try:
        # Given a name, pysam insists on seeking, which plain gzip cannot do.
        with open(path, "rb") as raw, pysam.VariantFile(raw.fileno()) as variants:
            yield variants
    except InputError:
        raise
    except (OSError, ValueError, TypeError) as error:
        raise damaged(path, f"as VCF or BCF: {error.__context__ or error}") from error


def _header(variants: pysam.VariantFile) -> VariantHeader:
    contigs = variants.header.contigs
    lengths = {str(name): contigs[name].length or 0 for name in contigs}
    return VariantHeader(list(variants.header.samples), lengths)


def read_variant_header(path: AnyPath) -> VariantHeader:
    with _open(path) as variants:
        return _header(variants)


@lru_cache(maxsize=4096)
def _genotype(call: str) -> tuple[str, int, str]:
    """A GT value's fate, its ALT allele's index, and its form with that allele written as 1."""
    alleles = call.lstrip("|/").replace("|", "/").split("/")
    if not all(allele.isdecimal() for allele in alleles):
        return "missing_genotype", 0, ""
    if len(alleles) != 2:
        return "haploid_or_polyploid", 0, ""
    first, second = map(int, alleles)
    if first == second:
        return "homozygous", 0, ""
    if first and second:
        return "two_alt_alleles", 0, ""
    return USED, first or second, "0/1" if "/" in call else "1|0" if first else "0|1"


def _snp(ref: str, alt: str) -> tuple[str, int]:
    """The allele pair's fate and, for a SNP, its offset: one beside an indel is written padded."""
    if not alt.isalpha():
        return "symbolic_allele", 0
    if len(ref) == len(alt):
        changed = [offset for offset, base in enumerate(ref) if base != alt[offset]]
        if len(changed) == 1 and {ref[changed[0]], alt[changed[0]]} <= BASES:
            return USED, changed[0]
    return "not_a_snp", 0


def read_genotypes(path: AnyPath, individual: str) -> Genotypes:
    """The individual's heterozygous SNPs, with an account of every other record."""
    tally: Counter[str] = Counter()
    rows = []
    crowded: Counter[tuple[str, int]] = Counter()
    with _open(path) as variants:
        variants.subset_samples([individual])
        for record in variants:
            fields = str(record).rstrip("\n").split("\t")
            if fields[6] not in ("PASS", "."):
                tally["failed_filter"] += 1
                continue
            sample = dict(zip(fields[-2].split(":"), fields[-1].split(":"), strict=False))
            fate, index, genotype = _genotype(sample.get("GT", "."))
            if fate != USED:
                tally[fate] += 1
                continue
            ref, *alts = f"{fields[3]},{fields[4]}".upper().split(",")
            if index > len(alts):
                tally["missing_genotype"] += 1
                continue
            alt = alts[index - 1]
            fate, offset = _snp(ref, alt)
            chrom, pos = fields[0], int(fields[1]) + offset
            crowded[chrom, pos] += 1
            tally[fate] += 1
            if fate == USED:
                rows.append((chrom, pos, ref[offset], alt[offset], genotype, sample.get("PS", ".")))
                limits.enforce(path, len(rows), limits.VARIANTS, "heterozygous SNPs")
        lengths = _header(variants).lengths
    alone = [row for row in rows if crowded[row[:2]] == 1]
    tally.update({USED: len(alone) - len(rows), "same_position": len(rows) - len(alone)})
    if not alone:
        left_out = listing(f"{tally[fate]:,} {fate}" for fate in REASONS if tally[fate])
        raise InputError(
            path,
            f"{individual} has no usable heterozygous SNP (records left out: {left_out})",
            "give a VCF with this individual's diploid genotypes, and FILTER as PASS or .",
        )
    sites = pd.DataFrame(alone, columns=["chrom", "pos", "ref", "alt", "GT", "phase_set"])
    sites = sites.astype(dict.fromkeys(["ref", "alt", "GT", "phase_set"], "category"))
    counts = pd.DataFrame({"reason": REASONS, "records": [tally[fate] for fate in REASONS]})
    return Genotypes(str(path), sort_sites(sites), counts, lengths)
