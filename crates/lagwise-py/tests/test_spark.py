"""Spark gives the results of one machine. `-m cluster` runs the test with separate executor processes."""

import os
import sys

import lagwise
import lagwise.spark
import numpy as np
import pandas as pd
import pytest
from pyspark import TaskContext
from pyspark.sql import SparkSession

GBM = {"model": "gbm", "config": {"max-rows": 600, "learner": {"trees": 10}}}
AUTO = {"quantiles": [0.1, 0.9], "holidays": "GB", "max": 55}
LARGE = "spark.sql.execution.arrow.useLargeVarTypes"


@pytest.fixture(scope="module")
def launch(sales):
    new = pd.DataFrame({"id": ["new"], "time": pd.Timestamp("2024-03-11"), "region": "west"})
    return pd.concat([sales, new], ignore_index=True)


def start(master):
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.session.timeZone": "Europe/London",
        "spark.executor.memory": "512m",
        # Such short runs are over before the optimising compiler pays.
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
    }
    return SparkSession.builder.master(master).config(map=settings).getOrCreate()


def assert_same(distributed, single, exact=True):
    ours = distributed.toArrow().to_pandas(date_as_object=False)
    for name in ours.select_dtypes("datetimetz"):
        ours[name] = ours[name].dt.tz_convert("Europe/London")
    keys = [name for name in ("model", "id", "origin", "time") if name in single]
    ours, single = (frame.sort_values(keys, ignore_index=True) for frame in (ours, single))
    tolerance = {"check_exact": True} if exact else {"rtol": 1e-12}
    pd.testing.assert_frame_equal(ours, single, **tolerance)


def on_spark(spark, frame):
    return spark.createDataFrame(frame.assign(time=frame.time.dt.date))


class TestLocal:
    @pytest.fixture(scope="class")
    @staticmethod
    def spark():
        with start("local[2]") as session:
            yield session

    def test_the_default_with_quantiles_and_a_series_that_has_no_history(self, spark, launch):
        result = lagwise.spark.forecast(on_spark(spark, launch), 4, buckets=100, **AUTO)
        assert_same(result, lagwise.forecast(launch, 4, **AUTO))

    def test_a_model_is_fitted_once_saved_and_gives_totals(self, spark, plain, tmp_path):
        earlier, keywords = plain[plain.time < "2024-03-01"], {**GBM, "quantiles": 0.9}
        lagwise.spark.fit(on_spark(spark, earlier), 3, **keywords).save(tmp_path / "model")
        result = lagwise.spark.predict(lagwise.load(tmp_path / "model"), on_spark(spark, plain), cumulative=True)
        assert_same(result, lagwise.fit(earlier, 3, **keywords).predict(plain, cumulative=True))

    def test_a_local_model_on_instants_across_a_clock_change(self, spark, plain):
        days = (plain.time + pd.Timedelta(days=40)).dt.tz_localize("Europe/London")
        frame, keywords = plain.assign(time=days), {"model": "ets", "quantiles": [0.1, 0.9]}
        result = lagwise.spark.forecast(spark.createDataFrame(frame), 4, buckets=3, **keywords)
        assert_same(result, lagwise.forecast(frame, 4, **keywords))

    def test_a_backtest_has_the_whole_frames_origins(self, spark, sales):
        # With a bucket each, one series ends early, and one has not begun at the first origin.
        frame = sales[(sales.id != "shop8") | (sales.time > "2024-03-04")]
        keywords = {**GBM, "model": ["ets", "gbm"], "windows": 2, "gap": 1, "sliding": 40, "known": "price"}
        result = lagwise.spark.backtest(on_spark(spark, frame), 3, buckets=50, **keywords)
        single = lagwise.backtest(frame, 3, **keywords)
        assert_same(result.forecasts, single.forecasts)
        assert_same(result.scores, single.scores, exact=False)

    def test_step_numbers_with_two_id_columns_and_covariates_of_the_future(self, spark):
        # The offer determines the sales, and each store has only some of its kinds.
        rows = [
            (store, item, step, 5.0 * item * (step**2 % 7 < 2) if step < 40 else None, step**2 % 7 < 2, kind)
            for store in ("NA", "EU")
            for item in (1, 2)
            for step in range(42)
            for kind in ["abc"[step % 2 + (store == "EU")]]
            if step != 20
        ]
        frame = pd.DataFrame(rows, columns=["store", "item", "time", "y", "offer", "a.kind"])
        reading = {"id": ["store", "item"], "known": ["offer", "a.kind"], "season": 1}
        keywords = reading | {"model": "arima", "ignore": "offer", "known": "a.kind", "gaps": "zero"}
        result = lagwise.spark.forecast(spark.createDataFrame(frame), 2, buckets=20, **keywords)
        assert_same(result, lagwise.forecast(frame, 2, **keywords))

        past, plan, keywords = frame[frame.time < 40], frame[frame.time >= 40].drop(columns="y")[1:], reading | GBM
        spark.conf.set(LARGE, "true")
        try:
            frames = [spark.createDataFrame(rows) for rows in (past, plan)]
            result = lagwise.spark.forecast(frames[0], future=frames[1], buckets=20, **keywords)
            assert_same(result, lagwise.forecast(past, future=plan, **keywords))
        finally:
            spark.conf.unset(LARGE)

    def test_what_would_depend_on_the_buckets_is_refused(self, spark, sales):
        grouped = {"extra-features": [{"kind": "lookback", "steps": 1, "over": {"pool": "sum", "by": ["region"]}}]}
        with pytest.raises(ValueError, match="needs all series at once"):
            lagwise.spark.forecast(on_spark(spark, sales), 2, config=grouped)


@pytest.mark.cluster
def test_separate_executors_and_a_task_that_fails_once(launch, tmp_path):
    def fail_once(batches):
        yield from batches
        task = TaskContext.get()
        if task.partitionId() == 0 and task.attemptNumber() == 0:
            (tmp_path / "failed").touch()
            raise RuntimeError("the first attempt fails")

    # More series than the sample holds, whose seasons are found from their values.
    ids, times = np.arange(12_000).repeat(20), np.tile(np.arange(20), 12_000)
    many = pd.DataFrame({"id": ids, "time": times, "y": 50.0 + ids % 40 + 9 * (times % 4) + ids * times**2 % 7})
    with start("local-cluster[2,1,1024]") as spark:
        cases = [
            (launch, on_spark(spark, launch), AUTO),
            (many, spark.createDataFrame(many), {"quantiles": [0.1, 0.9]}),
        ]
        for rows, frame, keywords in cases:
            single = lagwise.forecast(rows, 4, **keywords)
            for buckets in (1, 7, 64):
                # No shuffle lies between the two, so it is the forecasting task that fails and runs again.
                result = lagwise.spark.forecast(frame, 4, buckets=buckets, **keywords)
                # Spark's own `mapInArrow` takes no name with a dot, such as `q0.1`.
                plain = result.toDF(*(name.replace(".", "_") for name in result.columns))
                assert_same(plain.mapInArrow(fail_once, plain.schema).toDF(*result.columns), single)
                (tmp_path / "failed").unlink()
