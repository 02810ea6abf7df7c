"""`forecast`, `backtest`, `fit` and `predict` on a Spark DataFrame, with the results that one machine would give.

Series fall into buckets by a hash of their id, and a task takes whole buckets. The driver sees a sample of the series,
and learns from that.
"""

from collections.abc import Callable, Mapping
from typing import Any, Unpack

import pyarrow as pa
from pyspark.sql import DataFrame, functions, types

from . import _native
from ._buckets import BUCKET, Bucket, Buckets, Series, spark_type, threads_of_task
from ._flows import Backtest, Model
from ._frames import Form, imported
from ._ids import USUAL_NAMES, Ids
from ._keywords import BacktestKeywords, ForecastKeywords, Keywords, Names, check_ahead, encode, listed, one_model

__all__ = ["backtest", "fit", "forecast", "predict"]


def forecast(
    data: DataFrame,
    horizon: int | None = None,
    *,
    future: DataFrame | None = None,
    model: str | None = None,
    buckets: int | None = None,
    **keywords: Unpack[ForecastKeywords],
) -> DataFrame:
    """As `lagwise.forecast`. The model is fitted at once; the forecasts are made when they are used.

    `buckets` follows by default from the size of `data`. Each must fit in an executor's memory.
    """
    check_ahead(horizon, future)
    options = encode(keywords, ForecastKeywords, horizon, one_model(model))
    return _Run.start(data, future, options, buckets, keywords).forecast()


def backtest(
    data: DataFrame,
    horizon: int,
    *,
    model: Names | None = None,
    buckets: int | None = None,
    **keywords: Unpack[BacktestKeywords],
) -> Backtest[DataFrame]:
    """As `lagwise.backtest`. The models are fitted at once; each of the two tables is made when it is used."""
    options = encode(keywords, BacktestKeywords, horizon, model)
    return _Run.start(data, None, options, buckets, keywords, is_backtest=True).backtest()


def fit(
    data: DataFrame, horizon: int, *, model: str | None = None, buckets: int | None = None, **keywords: Unpack[Keywords]
) -> Model:
    """As `lagwise.fit`, for `predict` or to save. The model's own history is only the sample that it learned from."""
    run = _Run.start(data, None, encode(keywords, Keywords, horizon, one_model(model)), buckets, keywords)
    assert run.model is not None
    return Model(run.model, Form("pyarrow"))


def predict(
    model: Model,
    data: DataFrame,
    horizon: int | None = None,
    *,
    future: DataFrame | None = None,
    cumulative: bool = False,
    buckets: int | None = None,
) -> DataFrame:
    """Forecasts the series of `data`, which holds their whole histories, with no refit of what they share.

    The model may be from `fit`, `lagwise.fit` or `lagwise.load`. `horizon` is by default the fitted one.
    """
    if horizon is not None:
        check_ahead(horizon, future)
    job = _native.Partitions.of_model(model._native, horizon, future is not None, cumulative)
    series = Series(data, future, job.id_names())
    return _Run(job, series, series.probe(), buckets, None).forecast()


class _Run:
    """A job that has learned from all buckets, as the driver holds it."""

    def __init__(
        self, job: _native.Partitions, series: Series, probe: pa.Table, count: int | None, threads: int | None
    ) -> None:
        if count is None:
            count = series.buckets_for(job.bytes_a_row(probe))
        self.series, self.buckets = series, Buckets(series, count)
        self.job, self.model = job, None
        while not self.job.is_ready():
            self.job, self.model = self.job.learn(self._survey(), threads)

    @staticmethod
    def start(
        data: DataFrame,
        future: DataFrame | None,
        options: str,
        count: int | None,
        keywords: Mapping[str, Any],
        is_backtest: bool = False,
    ) -> "_Run":
        usual = [name for name in USUAL_NAMES if name in map(str.lower, data.columns)]
        series = Series(data, future, listed(keywords.get("id") or usual[:1]))
        probe = series.probe()
        job = _native.Partitions.start(options, probe, future is not None, is_backtest)
        return _Run(job, series, probe, count, keywords.get("threads"))

    def forecast(self) -> DataFrame:
        job = self._shared()
        time, *quantiles = _fields(self.job.example())
        fields = [time, types.StructField("forecast", types.DoubleType()), *quantiles]
        return self._rows(lambda bucket: job().forecast(bucket, threads_of_task()), [], fields)

    def backtest(self) -> Backtest[DataFrame]:
        job = self._shared()
        time, *quantiles = _fields(self.job.example())
        numbers = [types.StructField(name, types.DoubleType()) for name in ("forecast", "actual")]
        fields = [types.StructField("origin", time.dataType), time, *numbers, *quantiles]
        model = types.StructField("model", types.StringType())
        forecasts = self._rows(lambda bucket: job().backtest(bucket, threads_of_task())[0], [model], fields)

        parts = self.buckets.parts(lambda bucket: job().backtest(bucket, threads_of_task())[1])
        schema = types.StructType(_fields(self.job.scores([])))
        expected = self.buckets.arrow_schema(schema)

        def add_up(parts: pa.Table) -> pa.Table:
            return pa.table(job().scores(parts.sort_by("part")["bytes"].to_pylist())).cast(expected)

        return Backtest(parts.groupBy(functions.lit(True).alias(BUCKET)).applyInArrow(add_up, schema), forecasts)

    def _survey(self) -> list[bytes]:
        job = self._shared()
        return self.buckets.gather(lambda bucket: job().survey(bucket, threads_of_task()), _merge)

    def _rows(
        self,
        work: Callable[[Bucket], _native.Table | None],
        before: list[types.StructField],
        after: list[types.StructField],
    ) -> DataFrame:
        """The rows that `work` makes of every bucket, with these columns before and after `id`."""
        names, own = self.job.id_names(), self.series.id_fields()
        identity = types.StructField("id", own[0].dataType if len(own) == 1 else types.StringType())
        fields = [*before, identity, *after]
        fields += [field for field in own if len(own) > 1 and field.name not in [other.name for other in fields]]

        def rows(bucket: Bucket) -> pa.Table | None:
            table = work(bucket)
            return table and imported(table, Form("pyarrow", Ids.of(bucket, names)))

        return self.buckets.map(lambda _, bucket: rows(bucket), types.StructType(fields))

    def _shared(self) -> Callable[[], _native.Partitions]:
        """What gives the job to a task. Spark Connect has no broadcast, so there each task is sent its own copy."""
        job, context = self.job, getattr(self.series.data.sparkSession, "sparkContext", None)
        if context is None:
            return lambda: job
        broadcast = context.broadcast(job)
        return lambda: broadcast.value


def _merge(findings: list[bytes]) -> bytes:
    return _native.Partitions.merge(findings)


def _fields(table: _native.Table) -> list[types.StructField]:
    return [types.StructField(field.name, spark_type(field.type)) for field in pa.table(table).schema]
