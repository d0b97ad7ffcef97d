"""Allele counts made elsewhere: hetskew's own layout, GATK ASEReadCounter's and WASP2's."""

from contextlib import suppress

import numpy as np
import pandas as pd

from hetskew import limits
from hetskew.errors import AnyPath, InputError
from hetskew.formats.decoding import read_text
from hetskew.formats.fractions import implied_counts, read_fractions
from hetskew.formats.text import Header, find_header, read_rows, whole_numbers
from hetskew.models.counts import distinct_rows

_REQUIRED = ["chrom", "pos", "ref_count", "alt_count"]
_SPELLINGS = {
    "chrom": ["chrom", "chr", "chromosome", "contig"],
    "pos": ["pos", "position"],
    "ref": ["ref", "refallele"],
    "alt": ["alt", "altallele"],
    "ref_count": ["refcount", "refcounts"],
    "alt_count": ["altcount", "altcounts"],
    "other_count": ["othercount", "otherbases"],
    "GT": ["gt", "genotype"],
    "phase_set": ["ps", "phaseset"],
    "region": ["region"],
}
# In its gene mode, WASP2 names the region by a GTF's or a GFF3's attribute.
_REGION_COLUMNS = ("region", "gene_id", "exon_id", "transcript_id")
_SUMMARY_ROWS = ("total", "totals", "sum", "grand total")
_ALIASES = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings}
_FRACTION_ALIASES = _ALIASES | dict.fromkeys(["raf", "reffraction"], "ref_fraction")
# A column that is present only where the counts stand for a fraction, and were never counted.
IMPLIED = "implied"
UNKNOWN = "."
NOT_HETEROZYGOUS = ""


def _header(path: AnyPath, text: str) -> Header:
    """The header of a table of counts or, failing that, of one with fractions and no count."""
    try:
        return find_header(path, text, _REQUIRED, _ALIASES)
    except InputError:
        with suppress(InputError):
            header = find_header(path, text, ["chrom", "pos", "ref_fraction"], _FRACTION_ALIASES)
            if gives_fractions(header):
                return header
        raise


def read_count_header(path: AnyPath) -> Header:
    return _header(path, read_text(path, limits.TABLE_BYTES, head_only=True))


def gives_fractions(header: Header) -> bool:
    """Whether the table has a reference fraction in place of the two counts."""
    return not {"ref_count", "alt_count"} & set(header.names)


def check_role(path: AnyPath, header: Header, role: str) -> None:
    """Only a DNA control may do without counts."""
    if role != "dna" and gives_fractions(header):
        raise InputError(
            path,
            "it gives a reference fraction but no counts, and an assay's test needs counts",
            "add the columns ref_count and alt_count; for genomic DNA, set `role` to dna",
        )


def _genotype(call: str, ref: str, alt: str) -> str | None:
    """A genotype, given in numbers or as WASP2's bases, in numbers. None if it is neither."""
    if call in (UNKNOWN, "NA"):
        return "0/1"
    if len(call) == 2 and call.isalpha():
        call = "/".join(call)
    alleles = call.replace("|", "/").split("/")
    if not all(allele.isdecimal() or not allele.strip("ACGTN*.") for allele in alleles):
        return None
    if UNKNOWN in (ref, alt) and len(alleles) == 2 and all(map(str.isalpha, alleles)):
        return "0/1" if alleles[0] != alleles[1] else NOT_HETEROZYGOUS
    is_ref = [allele in ("0", ref) for allele in alleles]
    is_alt = [allele == alt or (allele.isdecimal() and allele != "0") for allele in alleles]
    if len(alleles) != 2 or UNKNOWN in alleles or not (any(is_ref) and any(is_alt)):
        return NOT_HETEROZYGOUS
    return "0/1" if "/" in call else "0|1" if is_ref[0] else "1|0"


def _genotypes(path: AnyPath, table: pd.DataFrame) -> pd.Categorical:
    given = table[["GT", "ref", "alt"]]
    examples, group = distinct_rows(*(given[name].cat.codes.to_numpy() for name in given))
    calls = [_genotype(*key) for key in given.take(examples).to_numpy()]
    if None in calls:
        row = table.index[(group == calls.index(None)).argmax()]
        raise InputError(
            f"{path}, row {row}",
            f"GT is '{table['GT'][row]}', which is not a genotype",
            "write it as 0/1, 0|1 or 1|0; a spreadsheet may have made a date of it",
        )
    return pd.Categorical(calls).take(group)


def _fill_uncounted(rows: pd.DataFrame) -> pd.DataFrame:
    """WASP2 leaves the counts blank on a contig that the alignments lack. All blank is an error."""
    counts = rows.columns.intersection(["ref_count", "alt_count", "other_count"])
    blank = (rows[counts] == "").all(axis=1) & (rows["ref_count"] != "").any()
    return rows.assign(**{name: rows[name].mask(blank, "0") for name in counts})


def read_count_table(path: AnyPath) -> pd.DataFrame:
    """The table's rows, indexed by row number, with every optional column but `region` filled in.

    An allele that is not given is `.`, and `GT` is empty where the row is not heterozygous.
    """
    text = read_text(path, limits.TABLE_BYTES)
    header = _header(path, text)
    rows = read_rows(path, text, header)
    # Tables joined with `cat` repeat their header.
    rows = rows[~rows["pos"].str.lower().isin(_SPELLINGS["pos"])]
    rows = rows if gives_fractions(header) else _fill_uncounted(rows)
    rows = rows[~rows["chrom"].str.lower().isin(_SUMMARY_ROWS)]
    unplaced = rows["chrom"] == ""
    if unplaced.any():
        raise InputError(f"{path}, row {unplaced.idxmax()}", "chrom is empty", "fill it in")
    table = rows[["chrom"]].astype("category")
    table["pos"] = whole_numbers(path, rows["pos"], "pos", 1, limits.POSITION)
    for name in ("ref", "alt", "GT", "phase_set"):
        given = rows[name].str.upper().replace("", UNKNOWN) if name in rows else UNKNOWN
        table[name] = pd.Series(given, index=rows.index, dtype="category")
    table["GT"] = _genotypes(path, table)
    for name in ("ref_count", "alt_count", "other_count"):
        counts = whole_numbers(path, rows[name], name, 0, limits.COUNT) if name in rows else 0
        table[name] = pd.Series(counts, index=rows.index, dtype=np.int32)
    if gives_fractions(header):
        ref, alt = implied_counts(read_fractions(path, rows["ref_fraction"]))
        table["ref_count"], table["alt_count"] = ref.astype(np.int32), alt.astype(np.int32)
        table[IMPLIED] = True
    if named := [name for name in _REGION_COLUMNS if name in rows]:
        table["region"] = rows[named[0]]
    elif "id" in rows and "parent" in rows:  # Without a parent, an ID is a SNP's.
        table["region"] = rows["id"]
    return table
