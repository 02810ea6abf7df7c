"""Ids in the types that they came in. The native module gives them as text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc

from . import _native

USUAL_NAMES = ("unique_id", "id")


@dataclass(frozen=True)
class Ids:
    """The id columns of some tables. It has their distinct rows, unless it is one column that text can be cast to."""

    columns: pa.Table

    @classmethod
    def of(cls, tables: Sequence[object], names: Sequence[str]) -> Self | None:
        """Of those tables that are in memory and have these columns."""
        found = [part for table in tables if (part := _select(table, names)) is not None]
        if not found:
            return None
        if len(names) == 1 and _reads_back(found[0].schema.types[0]):
            return cls(found[0].schema.empty_table())
        plain = pa.schema(field.with_type(_stored(field.type)) for field in found[0].schema)
        rows = pa.concat_tables(part.cast(plain) for part in found)
        distinct = rows.group_by(rows.column_names, use_threads=False).aggregate([])
        return cls(distinct.cast(pa.schema(field.with_type(_values(field.type)) for field in found[0].schema)))

    def including(self, table: object) -> Self:
        """With any further series of a table."""
        more = self.of([self.columns, table], self.columns.column_names) if self.columns.num_rows else None
        return more or self

    def restore(self, result: pa.Table) -> pa.Table:
        """One id column gives `id` its type, unless an id is not of it. Several are added at the end."""
        if "id" not in result.column_names:
            return result
        place, ids = result.column_names.index("id"), result["id"]
        if not self.columns.num_rows:
            kind = self.columns.schema.types[0]
            try:
                typed = ids.cast(_values(kind))
                typed = typed.dictionary_encode().cast(kind) if pa.types.is_dictionary(kind) else typed
            except pa.ArrowInvalid:
                return result
            return result.set_column(place, "id", typed)
        rows = pc.index_in(ids, pa.array(_native.spell_ids(self.columns), ids.type))
        stored = pa.schema(field.with_type(_stored(field.type)) for field in self.columns.schema)
        own = self.columns.cast(stored).take(rows).cast(self.columns.schema)
        if own.num_columns == 1:
            return result if rows.null_count else result.set_column(place, "id", own[0])
        for name, column in zip(own.column_names, own.columns, strict=True):
            result = result if name in result.column_names else result.append_column(name, column)
        return result


def _select(table: object, names: Sequence[str]) -> pa.Table | None:
    """The reader trims the names of columns."""
    if not isinstance(table, pa.Table) or not names:
        return None
    trimmed = [name.strip() for name in table.column_names]
    if not {name.strip() for name in names} <= set(trimmed):
        return None
    return table.select([trimmed.index(name.strip()) for name in names]).replace_schema_metadata()


def _values(kind: Any) -> Any:
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def _stored(kind: Any) -> Any:
    """A type that Arrow can group by and take from."""
    kind = _values(kind)
    views = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
    return kind.storage_type if isinstance(kind, pa.BaseExtensionType) else views.get(kind, kind)


def _reads_back(kind: Any) -> bool:
    tests = ("integer", "floating", "decimal", "string", "large_string", "string_view", "date")
    return any(getattr(pa.types, f"is_{test}")(_values(kind)) for test in tests)
