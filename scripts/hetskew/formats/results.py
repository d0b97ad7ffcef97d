"""The tab-separated tables under results/."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from xopen import xopen

from hetskew.arrays import Floats
from hetskew.errors import AnyPath
from hetskew.formats.store import atomic


def _significant(values: Floats, digits: int) -> Floats:
    """Round by way of decimal text: scaling back by an inexact 1e-50 would leave stray digits."""
    rounded = values + 0.0
    ordinary = np.isfinite(values) & (values != 0)
    power = np.floor(np.log10(np.abs(values[ordinary]))).astype(np.int64) - (digits - 1)
    half = power // 2  # Two steps, since 10 ** 320 overflows.
    figures = np.round(values[ordinary] / 10.0**half / 10.0 ** (power - half)).astype(np.int64)
    parts = (pa.array(part).cast(pa.string()) for part in (figures, power))
    rounded[ordinary] = pc.binary_join_element_wise(*parts, "e").cast(pa.float64()).to_numpy()
    return rounded


def _as_text(names: pa.Array) -> pa.Array:
    """Keep a name in its cell, and keep a spreadsheet from running it as a formula."""
    names = pc.replace_substring_regex(names.cast(pa.string()), r"[\t\r\n]", " ")
    names = pc.replace_substring(names, '"', "'")
    return pc.replace_substring_regex(names, r"^([=+@-].)", r"'\1")


def _column(values: pd.Series, digits: int) -> pa.Array:
    if pd.api.types.is_float_dtype(values):
        return pa.array(_significant(values.to_numpy(np.float64), digits), from_pandas=True)
    if pd.api.types.is_bool_dtype(values):
        values = values.map({True: "True", False: "False"})
    if pd.api.types.is_numeric_dtype(values):
        return pa.array(values)
    names = values.astype("category").cat
    codes = names.codes.to_numpy()
    labels = _as_text(pa.array(names.categories.astype("str")))
    return labels.take(pa.array(codes, mask=codes < 0))


def write_table(path: AnyPath, table: pd.DataFrame, digits: int = 7) -> None:
    """Write with a header, gzipped if the name says so. A missing value is an empty cell."""
    columns = pa.table({name: _column(table[name], digits) for name in table})
    options = pyarrow.csv.WriteOptions(
        include_header=False, delimiter="\t", quoting_style="none", batch_size=2**15
    )
    with atomic(path) as partial, xopen(partial, "wb", threads=0) as stream:
        stream.write("\t".join(table.columns).encode() + b"\n")
        pyarrow.csv.write_csv(columns, stream, options)
