"""`forecast` and `backtest` on a Spark DataFrame, with the results that one machine would give.

Series fall into buckets by a hash of their id, and a task takes whole buckets. The driver sees a sample of the series
and a global model's training rows, but never the panel.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Unpack

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import Column, DataFrame, functions

from . import _native
from ._flows import Backtest
from ._frames import imported
from ._keywords import BacktestKeywords, Keywords, Names, encode, listed, one_model

__all__ = ["backtest", "forecast"]

_BUCKET = "_lagwise_bucket"
_PARTS = "part long, bytes binary"
_SAMPLED_SERIES = 200
# A survey lists up to 65,000 ids, so the driver takes no more than this many of them.
_MOST_PARTS = 64


def forecast(
    data: DataFrame,
    horizon: int,
    *,
    model: str | None = None,
    buckets: int | None = None,
    **keywords: Unpack[Keywords],
) -> DataFrame:
    """As `lagwise.forecast`. A global model is fitted at once; the forecasts are made when they are used.

    `buckets` is by default `spark.sql.shuffle.partitions`. Each must fit in an executor's memory.
    """
    run = _Run.start(data, horizon, one_model(model), buckets, keywords, is_backtest=False)
    learned = run.learn()
    time, *quantiles = _fields(run.job.native().example())
    fields = [("id", pa.string()), time, ("forecast", pa.float64()), *quantiles]
    return run.tables(lambda native, bucket: native.forecast(bucket, learned()), fields)


def backtest(
    data: DataFrame,
    horizon: int,
    *,
    model: Names | None = None,
    buckets: int | None = None,
    **keywords: Unpack[BacktestKeywords],
) -> Backtest[DataFrame]:
    """As `lagwise.backtest`. Global models are fitted at once; each of the two tables is made when it is used."""
    run = _Run.start(data, horizon, model, buckets, keywords, is_backtest=True)
    learned, job = run.learn(), run.job
    time, *quantiles = _fields(job.native().example())
    names = [("model", pa.string()), ("id", pa.string())]
    fields = [*names, ("origin", time[1]), time, ("forecast", pa.float64()), ("actual", pa.float64()), *quantiles]
    forecasts = run.tables(lambda native, bucket: native.backtest(bucket, learned())[0], fields)

    def add_up(parts: pa.Table) -> pa.Table:
        return pa.table(job.native().scores(_in_order(parts)))

    tallies = run.parts(lambda native, bucket: native.backtest(bucket, learned())[1])
    whole = tallies.groupBy(functions.lit(True).alias(_BUCKET))
    return Backtest(whole.applyInArrow(add_up, _ddl(_fields(job.native().scores([])))), forecasts)


@dataclass(frozen=True)
class _Job:
    """All that a task needs to know."""

    options: str
    outline: bytes
    is_backtest: bool
    zero_gaps: bool
    zone: str
    driver_threads: int | None

    def native(self) -> _native.Buckets:
        task = TaskContext.get()
        threads = self.driver_threads if task is None else max(int(task.cpus()), 1)
        return _native.Buckets(self.options, self.outline, self.is_backtest, self.zero_gaps, threads)


@dataclass(frozen=True)
class _Run:
    """A job on a frame, as the driver holds it."""

    job: _Job
    bucketed: DataFrame
    buckets: int

    @staticmethod
    def start(
        data: DataFrame,
        horizon: int,
        model: Names | None,
        buckets: int | None,
        keywords: Mapping[str, Any],
        is_backtest: bool,
    ) -> "_Run":
        """Settles how the whole frame is read."""
        if buckets is None:
            partitions = str(data.sparkSession.conf.get("spark.sql.shuffle.partitions"))
            buckets = int(partitions) if partitions.isdigit() else 200
        if buckets < 1:
            raise ValueError(f"`buckets` is {buckets}, but must be at least 1")
        if keywords.get("wide") or keywords.get("issued"):
            raise ValueError("on Spark, `wide` and `issued` are not read; unpivot or join the tables in Spark")
        if "future" in keywords:
            raise ValueError("on Spark, `future` is not read; add its rows to the frame, with an empty target")

        options = encode(keywords, BacktestKeywords if is_backtest else Keywords, horizon, model)
        series = functions.xxhash64(*_id_columns(data, keywords.get("id")))
        zone = str(data.sparkSession.conf.get("spark.sql.session.timeZone"))
        outline = _native.Buckets.settle(options, _as_seen(_sample(data, series), zone))
        gaps = keywords.get("gaps") or ("zero" if keywords.get("aggregate") == "sum" else "missing")
        job = _Job(options, outline, is_backtest, gaps == "zero", zone, keywords.get("threads"))
        run = _Run(job, data.withColumn(_BUCKET, functions.pmod(series, functions.lit(buckets))), buckets)

        has_covariates = len(data.columns) > len(["id", "time", "target"])
        if has_covariates or is_backtest or job.zero_gaps:
            outlines = _collect(run.parts(lambda native, bucket: native.outline(bucket, has_covariates)))
            run = replace(run, job=replace(job, outline=job.native().merge_outlines(outlines)))
        return run

    def learn(self) -> Callable[[], bytes | None]:
        """Fits any global models, and returns what gives them to a task."""
        driver = self.job.native()
        if not driver.is_global():
            return lambda: None

        stages = driver.stages(
            self.merged(lambda native, bucket: native.samples(bucket), _native.Buckets.merge_samples)
        )
        surveys = self.merged(lambda native, bucket: native.survey(bucket, stages), _native.Buckets.merge_surveys)
        plans = driver.plan(stages, surveys)
        rows = _collect(self.parts(lambda native, bucket: native.rows(bucket, plans)))
        learned = self.bucketed.sparkSession.sparkContext.broadcast(driver.learn(plans, rows))
        return lambda: learned.value

    def merged(
        self, stage: Callable[[_native.Buckets, pa.Table], bytes], join: Callable[[_native.Buckets, list[bytes]], bytes]
    ) -> bytes:
        """What `stage` makes of every bucket, joined in two rounds so that the driver gets few parts."""
        job, parts = self.job, self.parts(stage)

        def merge(key: tuple[Any, ...], share: pa.Table) -> pa.Table:
            return _part(key, join(job.native(), _in_order(share)))

        if self.buckets > _MOST_PARTS:
            parts = parts.groupBy((functions.col("part") % _MOST_PARTS).alias(_BUCKET)).applyInArrow(merge, _PARTS)
        return join(job.native(), _collect(parts))

    def parts(self, stage: Callable[[_native.Buckets, pa.Table], bytes]) -> DataFrame:
        """A row for each bucket, with the bytes that `stage` makes of it."""
        job = self.job

        def task(key: tuple[Any, ...], bucket: pa.Table) -> pa.Table:
            return _part(key, stage(job.native(), _as_seen(bucket, job.zone)))

        return self.bucketed.groupBy(_BUCKET).applyInArrow(task, _PARTS)

    def tables(
        self, stage: Callable[[_native.Buckets, pa.Table], _native.Table], fields: list[tuple[str, Any]]
    ) -> DataFrame:
        """The rows that `stage` makes of every bucket."""
        job, schema = self.job, pa.schema(fields)

        def task(bucket: pa.Table) -> pa.Table:
            rows = imported(stage(job.native(), _as_seen(bucket, job.zone)), "pyarrow")
            return rows.cast(schema) if rows.num_rows else schema.empty_table()

        return self.bucketed.groupBy(_BUCKET).applyInArrow(task, _ddl(fields))


def _id_columns(data: DataFrame, given: Names | None) -> list[Column]:
    usual = [name for name in ("unique_id", "id") if name in map(str.lower, data.columns)]
    names = usual[:1] if given is None else listed(given)
    if not names:
        raise ValueError(f"on Spark, `id` must name the columns that tell series apart, among {data.columns}")
    return [functions.col(_quoted(name)) for name in names]


def _sample(data: DataFrame, series: Column) -> pa.Table:
    """The whole of the series with the least hashes, which are the same for any number of buckets."""
    hashed = data.withColumn(_BUCKET, series)
    least = hashed.select(_BUCKET).distinct().orderBy(_BUCKET).limit(_SAMPLED_SERIES).collect()
    if not least:
        raise ValueError("the frame has no rows")
    return hashed.where(functions.col(_BUCKET) <= least[-1][0]).toArrow()


def _as_seen(rows: pa.Table, zone: str) -> pa.Table:
    """Rows as the user sees them: Spark shows instants in the session's zone, but may hand them over in UTC."""
    rows, local = rows.drop_columns(_BUCKET), pa.timestamp("us", zone)
    return rows.cast(pa.schema(field.with_type(local) if _is_instant(field.type) else field for field in rows.schema))


def _part(key: tuple[Any, ...], content: bytes) -> pa.Table:
    return pa.table({"part": [key[0].as_py()], "bytes": [content]})


def _in_order(parts: pa.Table) -> list[bytes]:
    return list(parts.sort_by("part")["bytes"].to_pylist())


def _collect(parts: DataFrame) -> list[bytes]:
    return [bytes(row.bytes) for row in parts.collect()]


def _is_instant(kind: Any) -> bool:
    return bool(pa.types.is_timestamp(kind) and kind.tz)


def _fields(table: _native.Table) -> list[tuple[str, Any]]:
    """The names of a table's columns, and the Arrow types in which Spark takes them."""
    utc = pa.timestamp("us", "UTC")
    return [(field.name, utc if _is_instant(field.type) else field.type) for field in pa.table(table).schema]


def _ddl(fields: list[tuple[str, Any]]) -> str:
    names = {
        pa.string(): "string",
        pa.float64(): "double",
        pa.int64(): "long",
        pa.date32(): "date",
        pa.timestamp("us"): "timestamp_ntz",
        pa.timestamp("us", "UTC"): "timestamp",
    }
    return ", ".join(f"{_quoted(name)} {names[kind]}" for name, kind in fields)


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"
