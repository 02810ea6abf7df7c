"""Tables of pandas, Polars and PyArrow, in and out."""

import logging
import sys
import warnings
from collections.abc import Iterable
from os import PathLike
from typing import Any, Literal, Protocol, TypeAlias

import pyarrow as pa

from . import _native


class ArrowTable(Protocol):
    """Any table that has Arrow's C stream interface."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Source: TypeAlias = ArrowTable | str | PathLike[str]
Kind: TypeAlias = Literal["pandas", "polars", "pyarrow"]


class ForecastWarning(UserWarning):
    """Something to know about a result, such as which series fell back to a simpler model."""


def kind_of(table: object) -> Kind:
    """The library whose kind of table a result should be. None is imported to find out."""
    libraries: tuple[Kind, ...] = ("pandas", "polars")
    for library in libraries:
        if isinstance(table, getattr(sys.modules.get(library), "DataFrame", ())):
            return library
    return "pyarrow"


def exported(table: Any) -> Source:
    """A table or a path, as the native module takes it."""
    if kind_of(table) == "pandas":
        return _from_pandas(table)
    if kind_of(table) == "polars":
        # Polars gives a column of nothing but nulls a buffer, which Arrow's C interface forbids.
        polars = sys.modules["polars"]
        table = table.cast({polars.Null: polars.Float64})
    if not (hasattr(table, "__arrow_c_stream__") or isinstance(table, str | PathLike)):
        kind = f"{type(table).__module__}.{type(table).__qualname__}"
        raise TypeError(f"expected a pandas or Polars DataFrame, an Arrow table or a path, but got a {kind}")
    source: Source = table
    return source


def _from_pandas(frame: Any) -> Source:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    elif frame.index.inferred_type in ("datetime64", "period") and frame.index.name is None:
        has_times = {"time", "ds"} & set(frame.columns)
        frame = frame if has_times else frame.reset_index(names="time")
    # Arrow would hand periods over as bare numbers.
    periods = [name for name, dtype in frame.dtypes.items() if dtype.name.startswith("period")]
    if periods:
        frame = frame.assign(**{name: frame[name].dt.to_timestamp() for name in periods})
    table: Source = pa.Table.from_pandas(frame, preserve_index=False)
    return table


def imported(table: _native.Table, kind: Kind) -> Any:
    """A result as a table of this kind. Its notes become warnings, and the routine ones log lines."""
    warn(table.notes)
    for remark in table.remarks:
        logging.getLogger("lagwise").info("%s", remark)
    if kind == "polars":
        import polars

        return polars.DataFrame(table)
    arrow = pa.table(table)
    return arrow.to_pandas(date_as_object=False) if kind == "pandas" else arrow


def warn(notes: Iterable[str]) -> None:
    for note in notes:
        # The user called the public function that called our caller.
        warnings.warn(note, ForecastWarning, stacklevel=4)
