"""Tables of pandas, Polars and PyArrow, in and out."""

import logging
import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any, Literal, Protocol, Self, TypeAlias

import pyarrow as pa

from . import _native
from ._ids import Ids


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
    """A table as Arrow's, or a path, as the native module takes it."""
    if isinstance(table, str | PathLike | pa.Table):
        return table
    if kind_of(table) == "pandas":
        return _from_pandas(table)
    if kind_of(table) == "polars":
        # Polars gives a column of nothing but nulls a buffer, which Arrow's C interface forbids.
        polars = sys.modules["polars"]
        table = table.cast({polars.Null: polars.Float64}) if polars.Null in table.dtypes else table
    if not hasattr(table, "__arrow_c_stream__"):
        kind = f"{type(table).__module__}.{type(table).__qualname__}"
        raise TypeError(f"expected a pandas or Polars DataFrame, an Arrow table or a path, but got a {kind}")
    source: Source = pa.RecordBatchReader.from_stream(table).read_all()
    return source


def optional(table: Source | None) -> Source | None:
    return None if table is None else exported(table)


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


@dataclass(frozen=True)
class Form:
    """How results go back to the user: as a kind of table, with ids like those of the input."""

    kind: Kind
    ids: Ids | None = None
    dtypes: Mapping[str, Any] = field(default_factory=dict)
    """The types in pandas or Polars of a result's id columns, which Arrow may not tell apart from others."""

    @classmethod
    def of(cls, data: Any, tables: Sequence[object], names: Sequence[str]) -> Self:
        """`tables` are `data` and any others with its series, as exported, and `names` their id columns."""
        kind = kind_of(data)
        own = [name for name in names if kind != "pyarrow" and name in data.columns]
        dtypes = {
            "id" if len(names) == 1 else name: data[name].dtype for name in own if len(names) == 1 or name != "id"
        }
        return cls(kind, Ids.of(tables, names), dtypes)

    def including(self, table: object) -> Self:
        """With any further series of an exported table."""
        return replace(self, ids=self.ids and self.ids.including(table))

    def convert(self, table: pa.Table) -> Any:
        table = self.ids.restore(table) if self.ids else table
        if self.kind == "pyarrow":
            return table
        if self.kind == "polars":
            import polars

            frame = polars.DataFrame(table)
            for name, dtype in self.dtypes.items():
                if name in frame.columns and frame[name].dtype != dtype:
                    typed = frame[name].cast(dtype, strict=False)
                    frame = frame if typed.null_count() > frame[name].null_count() else frame.with_columns(typed)
            return frame
        rows = table.to_pandas(date_as_object=False)
        for name, dtype in self.dtypes.items():
            if name in rows.columns and _fits(rows[name], dtype):
                # What is not of the input's type, as a hierarchy's total may not be, stays text.
                with suppress(ValueError, TypeError):
                    rows[name] = rows[name].astype(object if dtype == "category" else dtype).astype(dtype)
        return rows


def _fits(column: Any, dtype: Any) -> bool:
    """Whether a pandas column needs this type, and would lose no id to it."""
    if dtype == "category":
        return bool(column.isin(dtype.categories).all())
    return bool(column.dtype != dtype)


def imported(table: _native.Table, form: Form) -> Any:
    """A result in this form. Its notes become warnings, and the routine ones log lines."""
    warn(table.notes)
    for remark in table.remarks:
        logging.getLogger("lagwise").info("%s", remark)
    return form.convert(pa.RecordBatchReader.from_stream(table).read_all())


def warn(notes: Iterable[str], depth: int = 2) -> None:
    """`depth` is the calls from the public function that the user called to this one."""
    for note in notes:
        warnings.warn(note, ForecastWarning, stacklevel=depth + 2)
