"""Genes from GTF or GFF3, each as the set of its exons."""

import csv
import re
from collections.abc import Iterator
from urllib.parse import unquote

import pandas as pd
from xopen import xopen

from hetskew import limits
from hetskew.errors import AnyPath, InputError, damaged
from hetskew.formats.decoding import read_text, reading
from hetskew.formats.text import whole_numbers

_FEATURE = re.compile(
    r"^##gff-version|^[^#\t\n][^\t\n]*\t[^\t\n]*\t[^\d\t\n][^\t\n]*\t\d+\t\d+\t", re.MULTILINE
)
_COLUMNS = ["chrom", "source", "type", "start", "end", "score", "strand", "frame", "attributes"]
_DEEPEST_NESTING = 20


def is_gene_annotation(path: AnyPath) -> bool:
    return bool(_FEATURE.search(read_text(path, limits.ANNOTATION_BYTES, head_only=True)))


def _feature_chunks(path: AnyPath) -> Iterator[pd.DataFrame]:
    """The file's features, a part at a time, indexed by row number."""
    with reading(path), open(path, "rb") as packed, xopen(packed, "rb", threads=0) as stream:
        try:
            for chunk in pd.read_csv(
                stream,
                sep="\t",
                names=_COLUMNS,
                index_col=False,
                dtype="str",
                na_filter=False,
                quoting=csv.QUOTE_NONE,
                skip_blank_lines=False,
                encoding_errors="replace",
                chunksize=100_000,
            ):
                limits.enforce(path, stream.tell(), limits.ANNOTATION_BYTES, "bytes")
                chunk.index += 1
                yield chunk[(chunk["type"] != "") & ~chunk["chrom"].str.startswith("#")]
        except pd.errors.ParserError as error:
            raise damaged(path, str(error).strip()) from error


def _attribute(features: pd.DataFrame, key: str) -> pd.Series:
    """An attribute's value in either syntax, `key "value"` or `key=value`; empty if absent."""
    pattern = rf'(?:^|;)\s*{key}[ =]+"?(?P<value>[^";]*)'
    values = features["attributes"].astype("large_string[pyarrow]").str.extract(pattern)["value"]
    return values.fillna("").astype("str").str.strip()


def _genes_of(parents: pd.Series, holders: pd.DataFrame) -> pd.Series:
    """Follow GFF3 `Parent` links up to the gene, and give its name."""
    holders = holders.drop_duplicates("id").set_index("id")
    parent_of = holders["parent"][holders["parent"] != ""].str.replace(",.*", "", regex=True)
    for _ in range(_DEEPEST_NESTING):
        above = parents.map(parent_of)
        if above.isna().all():
            break
        parents = above.astype("str").fillna(parents)
    named = parents.map(holders["gene"][holders["gene"] != ""]).astype("str").fillna(parents)
    return named.map({name: unquote(name) for name in named.unique()})


def read_exons(path: AnyPath) -> pd.DataFrame:
    """Exons as `region chrom start end strand`, 0-based and half-open, named by gene."""
    exon_parts, holder_parts = [], []
    for features in _feature_chunks(path):
        is_exon = features["type"].str.strip().str.lower().str.endswith("exon")
        exons = features[is_exon]
        gene = _attribute(exons, "gene_id")
        exon_parts.append(
            exons[[]].assign(
                chrom=exons["chrom"].str.strip(),
                strand=exons["strand"].str.strip(),
                start=whole_numbers(path, exons["start"], "the start", 1, limits.POSITION) - 1,
                end=whole_numbers(path, exons["end"], "the end", 1, limits.POSITION),
                region=gene,
                parent=_attribute(exons[gene == ""], "Parent").reindex(exons.index, fill_value=""),
            )
        )
        others = features[~is_exon & features["attributes"].str.contains("ID=")]
        keys = {"id": "ID", "parent": "Parent", "gene": "gene_id"}
        holder_parts.append(pd.DataFrame({c: _attribute(others, key) for c, key in keys.items()}))
    exons = pd.concat(exon_parts)
    if exons.empty:
        raise InputError(path, "it has no `exon` rows", "give the full annotation, or a BED file")
    unnamed = exons["region"] == ""
    linked = exons[unnamed]
    orphans = linked["parent"] == ""
    if orphans.any():
        raise InputError(
            f"{path}, row {orphans.idxmax()}",
            "the exon has neither a gene_id nor a Parent",
            "say which gene each exon belongs to",
        )
    linked = linked.assign(parent=linked["parent"].str.split(",")).explode("parent")
    linked["region"] = _genes_of(linked["parent"].astype("str"), pd.concat(holder_parts))
    return pd.concat([exons[~unnamed], linked]).drop(columns="parent")
