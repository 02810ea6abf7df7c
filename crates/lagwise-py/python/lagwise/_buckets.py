"""A Spark DataFrame as buckets of whole series."""

from collections.abc import Callable
from itertools import accumulate
from math import ceil
from typing import Any, TypeAlias

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import Column, DataFrame, functions, types

BUCKET = "_lagwise_bucket"
# A history and future rows, either of which may be absent.
Bucket: TypeAlias = tuple[pa.Table | None, pa.Table | None]

_PARTS = types.StructType([types.StructField("part", types.LongType()), types.StructField("bytes", types.BinaryType())])
# The clock is inferred from so many series, or from as many as have so many rows.
_PROBED_SERIES, _PROBED_ROWS = 1000, 500_000
# The memory that a bucket may take in a Python worker.
_BUCKET_BYTES = 512 << 20
# Spark 4.0 sends a bucket as one Arrow batch, whose text columns hold 2 GiB each. This leaves room for uneven buckets.
_TEXT_BYTES = 256 << 20
# Fewer rows are not worth a task of their own.
_FEWEST_ROWS = 250_000
# Findings are merged to so many parts before the driver gets them, since each may list the whole sample's hashes.
_MOST_PARTS = 64


class Series:
    """A history and any future rows, each with the hash of its series' id."""

    def __init__(self, data: DataFrame, future: DataFrame | None, names: list[str]) -> None:
        if not names:
            raise ValueError(f"on Spark, `id` must name the columns that tell series apart, among {data.columns}")
        for frame in (data, future):
            if frame is not None and not hasattr(frame, "sparkSession"):
                raise TypeError(f"expected a Spark DataFrame, but got a {type(frame).__qualname__}")
        self.data, self.names = data, names
        self.zone = str(data.sparkSession.conf.get("spark.sql.session.timeZone"))
        self.hashed = data.withColumn(BUCKET, _hash(names))
        self.future = None
        if future is not None:
            has_names = {name.lower() for name in names} <= set(map(str.lower, future.columns))
            self.future = future.withColumn(BUCKET, _hash(names if has_names else ["id"]))

    def id_fields(self) -> list[types.StructField]:
        own = {field.name.lower(): field for field in self.data.schema.fields}
        return [types.StructField(own[name.lower()].name, own[name.lower()].dataType) for name in self.names]

    def probe(self) -> pa.Table:
        """The whole of the series with the least hashes, which are the same for any number of buckets."""
        least = self.hashed.groupBy(BUCKET).count().orderBy(BUCKET).limit(_PROBED_SERIES).collect()
        if not least:
            raise ValueError("the frame has no rows")
        count = sum(rows <= _PROBED_ROWS for rows in accumulate(series[1] for series in least))
        return _as_seen(self.hashed.where(functions.col(BUCKET) <= least[max(count - 1, 0)][0]).toArrow(), self.zone)

    def buckets_for(self, bytes_a_row: int) -> int:
        """Enough for each to fit in memory, and to keep the cluster busy if there are the rows for that."""
        texts = [field for field in self.data.schema.fields if field.dataType.typeName() in ("string", "binary")]
        lengths = [functions.sum(functions.octet_length(_column(field.name))) for field in texts]
        rows, *text_bytes = self.data.agg(functions.count("*"), *lengths).collect()[0]
        partitions = str(self.data.sparkSession.conf.get("spark.sql.shuffle.partitions"))
        busy = min(int(partitions) if partitions.isdigit() else 200, rows / _FEWEST_ROWS)
        text = sum(size or 0 for size in text_bytes) / _TEXT_BYTES
        return int(ceil(max(1, busy, rows * bytes_a_row / _BUCKET_BYTES, text)))


class Buckets:
    """Those series in so many buckets."""

    def __init__(self, series: Series, count: int) -> None:
        if count < 1:
            raise ValueError(f"`buckets` is {count}, but must be at least 1")
        bucket = functions.pmod(functions.col(BUCKET), functions.lit(count))
        frames = [frame for frame in (series.hashed, series.future) if frame is not None]
        self._names = [frame.columns for frame in frames]
        self._history, *self._future = (_numbered(frame).withColumn(BUCKET, bucket).groupBy(BUCKET) for frame in frames)
        self._session, self._zone = series.data.sparkSession, series.zone

    def arrow_schema(self, schema: types.StructType) -> pa.Schema:
        """The types that a task must return, which are large ones under `useLargeVarTypes`."""
        columns = [functions.lit(None).cast(field.dataType).alias(field.name) for field in schema.fields]
        return self._session.range(0).select(*columns).toArrow().schema

    def map(self, work: Callable[[int, Bucket], pa.Table | None], schema: types.StructType) -> DataFrame:
        """The rows that `work` makes of each bucket's number and tables."""
        zone, names, expected = self._zone, self._names, self.arrow_schema(schema)

        def of_tables(history: pa.Table, future: pa.Table) -> pa.Table:
            number = (history if history.num_rows else future)[BUCKET][0].as_py()
            own, rows = (
                _as_seen(table.rename_columns(names[place]), zone) if table.num_rows else None
                for place, table in enumerate((history, future))
            )
            result = work(number, (own, rows))
            return expected.empty_table() if result is None else result.cast(expected)

        if self._future:
            return self._history.cogroup(*self._future).applyInArrow(of_tables, schema)
        return self._history.applyInArrow(lambda history: of_tables(history, pa.table({})), schema)

    def parts(self, work: Callable[[Bucket], bytes]) -> DataFrame:
        """A row for each bucket, with its number and the bytes that `work` makes of it."""
        return self.map(lambda number, bucket: pa.table({"part": [number], "bytes": [work(bucket)]}), _PARTS)

    def gather(self, work: Callable[[Bucket], bytes], merge: Callable[[list[bytes]], bytes]) -> list[bytes]:
        """Those bytes, merged to a few parts."""
        expected = self.arrow_schema(_PARTS)

        def of_share(share: pa.Table) -> pa.Table:
            return pa.table({"part": [0], "bytes": [merge(share["bytes"].to_pylist())]}).cast(expected)

        shares = self.parts(work).withColumn("part", functions.col("part") % _MOST_PARTS).groupBy("part")
        # Each partition comes in a job of its own, and `spark.driver.maxResultSize` limits one job.
        return [bytes(row.bytes) for row in shares.applyInArrow(of_share, _PARTS).toLocalIterator()]


def threads_of_task() -> int | None:
    task = TaskContext.get()
    return None if task is None else max(int(task.cpus()), 1)


def spark_type(kind: Any) -> types.DataType:
    """The type of a column that the native module gives."""
    if pa.types.is_timestamp(kind):
        return types.TimestampType() if kind.tz else types.TimestampNTZType()
    others = {
        pa.string(): types.StringType(),
        pa.float64(): types.DoubleType(),
        pa.int64(): types.LongType(),
        pa.date32(): types.DateType(),
    }
    return others[kind]


def _column(name: str) -> Column:
    return functions.col("`" + name.replace("`", "``") + "`")


def _numbered(frame: DataFrame) -> DataFrame:
    """`applyInArrow` takes a dot in a name for a field's, so the columns travel under numbers."""
    return frame.toDF(*(name if name == BUCKET else f"c{place}" for place, name in enumerate(frame.columns)))


def _hash(names: list[str]) -> Column:
    """It is of the id as text, so that future rows may have it in other types, or joined in one column."""
    parts = [functions.coalesce(_column(name).cast("string"), functions.lit("")) for name in names]
    return functions.xxhash64(functions.concat_ws("/", *parts))


def _as_seen(rows: pa.Table, zone: str) -> pa.Table:
    """Rows as the user sees them: Spark shows instants in the session's zone, but may hand them over in UTC."""
    rows, local = rows.drop_columns(BUCKET), pa.timestamp("us", zone)
    instants = {field.name for field in rows.schema if pa.types.is_timestamp(field.type) and field.type.tz}
    return rows.cast(pa.schema(field.with_type(local) if field.name in instants else field for field in rows.schema))
