"""Data frames as packed columns. The program's module `packed` has the format."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from ._errors import SurvlabError

MARK = b"\x01survlab columns\n"
NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty")
TEXT = ("string", "date", "datetime", "datetime64", "mixed", "mixed-integer")
# What pandas.read_sas makes of a zero in a SAS transport file.
SAS_ZERO = 16.0**-65


def pack(data: Any, path: Path) -> Path:
    frame = as_frame(data)
    columns = [packed_column(frame.iloc[:, at]) for at in range(frame.shape[1])]
    described = [{"name": str(name), **it[0]} for name, it in zip(frame, columns)]
    header = json.dumps({"rows": len(frame), "columns": described})
    with open(path, "wb") as output:
        output.write(MARK + header.encode() + b"\n")
        for _, values in columns:
            np.asarray(values, dtype="<f8").tofile(output)
    return path


def as_frame(data: Any) -> pd.DataFrame:
    """An index with a name is a column too."""
    try:
        frame = pd.DataFrame(data.to_pandas() if hasattr(data, "to_pandas") else data)
    except (TypeError, ValueError) as error:
        raise SurvlabError(
            f"the data must be a data frame or a path: {error}"
        ) from None
    named = [it for it in frame.index.names if it is not None and it not in frame]
    return frame.reset_index(named) if named else frame


def packed_column(column: pd.Series[Any]) -> tuple[dict[str, Any], Any]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = [as_text(it) for it in column.cat.categories]
        return {"kind": "factor", "levels": levels}, column.cat.codes
    kind = types.infer_dtype(column, skipna=True)
    if kind in ("timedelta", "timedelta64"):
        column, kind = pd.to_timedelta(column) / pd.Timedelta(days=1), "floating"
    if kind in NUMBERS:
        values = column.to_numpy(dtype=float, na_value=np.nan)
        # A long id is no double.
        if kind != "integer" or not (np.abs(values) >= 2**53).any():
            is_single = getattr(column.dtype, "itemsize", 8) == 4
            values = np.where(values == SAS_ZERO, 0, values)
            return {"kind": "single" if is_single else "number"}, values
    elif kind not in (*TEXT, "bytes") or not all(map(types.is_scalar, column[:100])):
        return {"kind": "other", "levels": [str(column.dtype)]}, np.zeros(len(column))
    codes, distinct = pd.factorize(column)
    return {"kind": "text", "levels": [as_text(it) for it in distinct]}, codes


def as_text(cell: Any) -> str:
    """A time is as the clock shows it. `read_sas` gives text as bytes."""
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    return str(cell.replace(tzinfo=None) if getattr(cell, "tzinfo", None) else cell)


def unpack(path: str) -> pd.DataFrame:
    columns: dict[str, Any] = {}
    with open(path, "rb") as source:
        source.readline()
        header = json.loads(source.readline())
        for column in header["columns"]:
            values = np.fromfile(source, "<f8", header["rows"])
            columns[column["name"]] = unpacked(column, values)
    return pd.DataFrame(columns, copy=False)


def unpacked(column: dict[str, Any], values: Any) -> Any:
    missing = np.isnan(values)
    if column["kind"] == "text":
        levels = pd.Series([*column["levels"], None]).array
        return levels.take(np.where(missing, -1, values).astype(int))
    if column["kind"] == "flag":
        return values == 1
    is_whole = column["kind"] == "integer" and not missing.any()
    return values.astype(int) if is_whole else values
