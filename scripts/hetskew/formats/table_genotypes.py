"""A count table's column of genotypes."""

import pandas as pd

from hetskew.arrays import distinct_rows
from hetskew.errors import AnyPath, InputError

UNKNOWN = "."
NOT_HETEROZYGOUS = ""
UNPHASED = "0/1"
# The value of each column of a site table where the input does not give it.
UNSTATED = {"ref": UNKNOWN, "alt": UNKNOWN, "GT": UNPHASED, "phase_set": UNKNOWN}


def _genotype(call: str, ref: str, alt: str) -> str | None:
    """A genotype, given in numbers or as WASP2's bases, in numbers. None if it is neither."""
    if call in (UNKNOWN, "NA"):
        return UNPHASED
    if len(call) == 2 and call.isalpha():
        call = "/".join(call)
    alleles = call.replace("|", "/").split("/")
    if not all(allele.isdecimal() or not allele.strip("ACGTN*.") for allele in alleles):
        return None
    if UNKNOWN in (ref, alt) and len(alleles) == 2 and all(map(str.isalpha, alleles)):
        return UNPHASED if alleles[0] != alleles[1] else NOT_HETEROZYGOUS
    is_ref = [allele in ("0", ref) for allele in alleles]
    is_alt = [allele == alt or (allele.isdecimal() and allele != "0") for allele in alleles]
    if len(alleles) != 2 or UNKNOWN in alleles or not (any(is_ref) and any(is_alt)):
        return NOT_HETEROZYGOUS
    return UNPHASED if "/" in call else "0|1" if is_ref[0] else "1|0"


def read_genotype_column(
    path: AnyPath, table: pd.DataFrame, *, has_phase_sets: bool, from_wasp2: bool
) -> pd.Categorical:
    """`GT` as 0/1, 0|1, 1|0 or empty.

    WASP2 copies a VCF's `|` and drops its phase sets, so that the phase may hold for only a few
    bases. Genotypes in bases are taken for WASP2's, even where its other columns are gone.
    """
    given = [table[name].array for name in ("GT", "ref", "alt")]
    examples, group = distinct_rows(*(column.codes for column in given))
    calls = []
    for call, ref, alt in zip(*(column[examples].tolist() for column in given), strict=True):
        is_phase_lost = not has_phase_sets and (from_wasp2 or call[0].isalpha())
        calls.append(_genotype(call.replace("|", "/") if is_phase_lost else call, ref, alt))
    if None in calls:
        row = table.index[(group == calls.index(None)).argmax()]
        raise InputError(
            f"{path}, row {row}",
            f"GT is '{table['GT'][row]}', which is not a genotype",
            "write it as 0/1, 0|1 or 1|0; a spreadsheet may have made a date of it",
        )
    return pd.Categorical(calls).take(group)
