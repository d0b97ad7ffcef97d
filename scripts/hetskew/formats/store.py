"""Intermediate files: named tables and arrays, stored whole or not at all."""

import dataclasses
import inspect
import zipfile
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from hetskew.errors import AnyPath
from hetskew.formats.atomic import atomic

if TYPE_CHECKING:
    import pandas as pd

Record = TypeVar("Record")
# Most tables fit in one batch, and are read back without joining pieces.
_BATCH_ROWS = 2**20


def save_tables(path: AnyPath, **tables: "pd.DataFrame | None") -> None:
    """Write the tables that are not None, as Arrow files in one archive."""
    import pyarrow as pa  # The EM's jobs, which store only arrays, start without it.

    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    with atomic(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        for name, table in tables.items():
            if table is not None:
                columns = pa.Table.from_pandas(table, preserve_index=False, nthreads=1)
                with (
                    archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member,
                    pa.ipc.new_file(member, columns.schema, options=options) as writer,
                ):
                    writer.write_table(columns, _BATCH_ROWS)


def table_names(path: AnyPath) -> list[str]:
    """List the tables in an archive that `save_tables` wrote."""
    with zipfile.ZipFile(path) as archive:
        return archive.namelist()


def load_table(path: AnyPath, name: str) -> "pd.DataFrame":
    """Read one table of an archive that `save_tables` wrote."""
    import pyarrow as pa

    options = pa.ipc.IpcReadOptions(use_threads=False)
    with zipfile.ZipFile(path) as archive:
        table = pa.ipc.open_file(archive.read(name), options=options).read_all()
    return table.to_pandas(use_threads=False)


def load_optional(path: AnyPath, name: str) -> "pd.DataFrame | None":
    """The same, or None if the archive lacks it."""
    return load_table(path, name) if name in table_names(path) else None


def save_record(path: AnyPath, record: Any) -> None:
    """Write a dataclass whose fields are arrays and plain values."""
    fields = {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}
    with atomic(path) as partial, open(partial, "wb") as stream:
        np.savez(stream, **fields)


def load_record(path: AnyPath, kind: type[Record]) -> Record:
    """Read a dataclass that `save_record` wrote."""
    with np.load(path) as stored:
        fields = {name: stored[name] for name in inspect.signature(kind).parameters}
    return kind(**{name: value if value.ndim else value.item() for name, value in fields.items()})


def record_fields(path: AnyPath) -> list[str]:
    """List the fields in a file that `save_record` wrote."""
    with np.load(path) as stored:
        return list(stored)
