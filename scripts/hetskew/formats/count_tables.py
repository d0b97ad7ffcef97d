"""Allele counts made elsewhere, at SNPs or in whole regions."""

import re
from typing import Any

import numpy as np
import pandas as pd

from hetskew import limits
from hetskew.errors import AnyPath, InputError, listing
from hetskew.formats.count_columns import (
    COMMONEST_ALT,
    find_count_header,
    is_from_wasp2,
    spellings,
)
from hetskew.formats.decoding import read_text
from hetskew.formats.fractions import implied_counts, read_fractions
from hetskew.formats.table_genotypes import UNKNOWN, UNPHASED, UNSTATED, read_genotype_column
from hetskew.formats.table_notes import read_notes
from hetskew.formats.text import Header, read_rows, whole_numbers

_COUNT_COLUMNS = ["ref_count", "alt_count", "other_count"]
# A spreadsheet's totals, and the reads that HTSeq and STAR give to no gene.
_SUMMARY_ROW = re.compile(
    r"(?i:(?:grand |sub)?totals?:?|sum:?)|N_(?:unmapped|multimapping|noFeature|ambiguous)"
    r"|(?:__)?(?:no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
)
_MOST_UNPLACED = 0.1
# A column that is present only where the counts stand for a fraction, and were never counted.
IMPLIED = "implied"
# A column that is present only where `alt` is the commonest other base in the reads.
ALT_FROM_READS = "alt_from_reads"
# A column that only a table of regions has, with its `CountHeader.counted`.
COUNTED = "counted"
# The `pos` of a region that stands in for a SNP, with its name as `chrom`.
NO_POSITION = 0


def read_count_header(path: AnyPath) -> Header:
    """Read only as much of a count table as shows its columns."""
    return find_count_header(path, read_text(path, limits.TABLE_BYTES, head_only=True))


def gives_positions(header: Header) -> bool:
    """Whether the rows are SNPs. If not, each is a whole region."""
    return "pos" in header.names


def names_regions(header: Header) -> bool:
    """Whether the table has regions of its own."""
    return "region" in header.names or not gives_positions(header)


def names_samples(header: Header) -> bool:
    """Whether the table may hold several libraries."""
    return "sample" in header.names


def names_cells(header: Header) -> bool:
    """Whether each row holds the counts of one cell."""
    return "cell" in header.names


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


def _without(rows: pd.DataFrame, unwanted: pd.Series) -> pd.DataFrame:
    return rows[~unwanted] if unwanted.any() else rows


def _data_rows(rows: pd.DataFrame, header: Header) -> pd.DataFrame:
    """Leave out totals, and the headers of tables that were joined with `cat`."""
    value = "ref_fraction" if gives_fractions(header) else "ref_count"
    cells = rows[value].unique().tolist()
    titles = [cell for cell in cells if re.sub(r"[\W_]", "", cell.lower()) in spellings(value)]
    unwanted = rows[value].isin(titles)
    if not gives_positions(header):  # A footnote has a label and no counts.
        is_blank = (rows[["ref_count", "alt_count"]] == "").all(axis=1)
        unwanted |= is_blank & ~is_blank.all()
    label = "region" if "region" in rows and not gives_positions(header) else "chrom"
    totals = list(filter(_SUMMARY_ROW.fullmatch, rows[label].unique().tolist()))
    return _without(rows, unwanted | rows[label].isin(totals))


def _own_rows(path: AnyPath, rows: pd.DataFrame, sample: str, is_shared: bool) -> pd.DataFrame:
    """The sample's rows. A table of one sample may call it anything, unless others use it too."""
    names = [name for name in rows["sample"].unique() if name]
    if len(names) < 2 and not is_shared:
        return rows
    _check_filled(path, rows["sample"])
    if sample not in names:
        cause = f"its column `sample` has {listing(names)}, but not {sample}"
        raise InputError(path, cause, "give the library the same name in the sheet as in the table")
    return rows[rows["sample"] == sample]


def _counts(path: AnyPath, rows: pd.DataFrame, header: Header) -> pd.DataFrame:
    counts: dict[str, Any] = dict.fromkeys(_COUNT_COLUMNS, np.int32(0))
    if gives_fractions(header):
        ref, alt = implied_counts(read_fractions(path, rows["ref_fraction"]))
        counts |= {"ref_count": ref.astype(np.int32), "alt_count": alt.astype(np.int32)}
        return pd.DataFrame(counts | {IMPLIED: True}, rows.index)
    given = {name: rows[name] for name in _COUNT_COLUMNS if name in rows}
    empty = np.array([cells.array == "" for cells in given.values()])
    # WASP2 leaves the counts blank on a contig that the alignments lack. All blank is an error.
    blank = empty.all(axis=0) & ~empty[0].all()
    for name, cells in given.items():
        filled = cells.mask(blank, "0") if blank.any() else cells
        counts[name] = whole_numbers(path, filled, name, 0, limits.COUNT).astype(np.int32)
    return pd.DataFrame(counts, rows.index)


def _check_filled(path: AnyPath, cells: pd.Series, share_allowed: float = 0) -> None:
    empty = cells == ""
    if empty.sum() > share_allowed * len(cells):
        raise InputError(f"{path}, row {empty.idxmax()}", f"{cells.name} is empty", "fill it in")


def _check_single_bases(path: AnyPath, starts: pd.Series, table: pd.DataFrame) -> None:
    """A row given by its start and end must be one base, unless its alleles show an indel."""
    length = table["pos"] - whole_numbers(path, starts, "start", 0, limits.POSITION)
    is_snp = table["ref"].isin([*"ACGT", UNKNOWN]) & table["alt"].isin([*"ACGT", UNKNOWN])
    bad = is_snp & ~length.isin([0, 1])
    if bad.any():
        raise InputError(
            f"{path}, row {bad.idxmax()}",
            "its start and end do not mark one base, though the table lists SNPs",
            "give each SNP's 1-based position in a column named pos",
        )


def _upper_case(cells: pd.Series) -> pd.Categorical:
    codes, words = cells.array.factorize()
    spelled = pd.array([word.upper() or UNKNOWN for word in words.tolist()], dtype="str")
    return pd.Categorical(spelled).take(codes)


def _snps(path: AnyPath, rows: pd.DataFrame, header: Header) -> pd.DataFrame:
    _check_filled(path, rows["chrom"], _MOST_UNPLACED)
    columns = {
        "chrom": pd.Categorical(rows["chrom"].array),
        "pos": whole_numbers(path, rows["pos"], "pos", 1, limits.POSITION),
    }
    if COMMONEST_ALT in rows and "alt" not in rows:
        rows = rows.assign(alt=rows[COMMONEST_ALT].replace("N", UNKNOWN))
        columns[ALT_FROM_READS] = True
    unknown = pd.Categorical([UNKNOWN]).repeat(len(rows))
    for name in UNSTATED:
        columns[name] = _upper_case(rows[name]) if name in rows else unknown
    if "region" in rows:
        columns["region"] = rows["region"].array
    table = pd.DataFrame(columns, rows.index)
    if "span_start" in rows:
        _check_single_bases(path, rows["span_start"], table)
    table["GT"] = read_genotype_column(
        path, table, has_phase_sets="phase_set" in rows, from_wasp2=is_from_wasp2(header)
    )
    return table


def _regions(path: AnyPath, rows: pd.DataFrame, counted: str) -> pd.DataFrame:
    """Each region as one SNP, on a contig of its own. `contig` is its real one, if given."""
    if "region" not in rows:
        rows = rows.assign(region=rows["chrom"] + ":" + rows["start"] + "-" + rows["end"])
    _check_filled(path, rows["region"])
    call = "0|1" if counted == "parents" else UNPHASED  # The mother's count stands in for REF's.
    unstated = {"ref": UNKNOWN, "alt": UNKNOWN, "GT": call, "phase_set": UNKNOWN, COUNTED: counted}
    table = pd.DataFrame({"chrom": rows["region"], **unstated}).astype("category")
    contig = {"contig": rows["chrom"]} if "chrom" in rows else {}
    return table.assign(pos=NO_POSITION, region=rows["region"], **contig)


def read_count_table(path: AnyPath, sample: str = "", is_shared: bool = False) -> pd.DataFrame:
    """The table's rows, indexed by row number, with the optional columns filled in.

    An allele that is not given is `.`, and `GT` is empty where the row is not heterozygous.
    A few rows may have an empty `chrom`. `region` and the notes are there only if given.
    A table of several samples gives the rows of `sample`.
    """
    text = read_text(path, limits.TABLE_BYTES)
    header = find_count_header(path, text)
    rows = _data_rows(read_rows(path, text, header), header)
    del text
    if sample and names_samples(header):
        rows = _own_rows(path, rows, sample, is_shared)
    if gives_positions(header):
        table = _snps(path, rows, header).join(_counts(path, rows, header))
        table = table.join(read_notes(rows, table))
    else:
        table = _regions(path, rows, header.counted).join(_counts(path, rows, header))
    if symbols := [name for name in ("genename", "genesymbol", "symbol", "gene") if name in rows]:
        table["gene_name"] = rows[symbols[0]].astype("category")
    return table.assign(cell=rows["cell"].astype("category")) if names_cells(header) else table
