"""Times the Python package beside Rust and the command, and on Spark beside statsforecast.

cargo build --release -p lagwise-cli -p lagwise-bench --bin lagwise --bin trees
pip install './crates/lagwise-py[sklearn,spark]' statsforecast
python crates/lagwise-bench/suites/python.py
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import lagwise
import lagwise.spark
import numpy as np
import pyarrow as pa
from harness import RELEASE, print_table, run
from lagwise.sklearn import GbmRegressor
from pyarrow import csv, parquet
from pyspark.sql import SparkSession, functions
from trees import write_case
from trees_cases import CASES, DEFAULTS

LENGTH, SEASON, HORIZON = 40, 4, 8
MODELS = ["ets", "gbm"]
CORES, BUCKETS = 2, 16
HUGE = 100_000_000
MACHINE_MB = 64 * 1024
# The most cells in one table: `lagwise::limits::CELLS`.
MOST_CELLS = 1_000_000_000


def seconds(work: Callable[[], object], budget: float = 0) -> float:
    """The fastest of the runs that start within `budget` seconds."""
    times: list[float] = []
    while not times or sum(times) < budget:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def generated(count: int) -> pa.Table:
    """Series with a level, a wandering trend, a season and noise."""
    random, steps = np.random.default_rng(0), np.arange(LENGTH)
    trend = random.normal(random.normal(0, 0.005, (count, 1)), 0.02, (count, LENGTH)).cumsum(axis=1)
    season = random.normal(0, 0.15, (count, SEASON))[:, steps % SEASON]
    values = np.exp(random.normal(5, 1, (count, 1)) + trend + season + random.normal(0, 0.05, (count, LENGTH)))
    return pa.table(
        {"id": np.arange(count).repeat(LENGTH), "time": np.tile(steps, count), "y": values.ravel().round(2)}
    )


def print_ratios(title: str, header: list[str], rows: list[tuple[str, float, float]]) -> None:
    print(f"### {title}\n")
    cells = [[name, f"{rust:.3g} s", f"{python:.3g} s", f"{python / rust:.2f}"] for name, rust, python in rows]
    mean = geometric_mean(python / rust for _, rust, python in rows)
    print_table([*header, "ratio"], [*cells, ["geometric mean", "", "", f"**{mean:.2f}**"]])


def trees(binaries: Path, folder: Path, quick: bool) -> None:
    rows = []
    for name in ["california"] if quick else ["california", "lags-500k-40", "tall-1m-5"]:
        table, settings = CASES[name].table(), DEFAULTS | CASES[name].settings | ({"trees": 5} if quick else {})
        write_case(folder, table, settings)
        rust = run(binaries / "trees", "lagwise", folder, env={"RAYON_NUM_THREADS": str(CORES)})
        shared: dict[str, Any] = {key: settings[key] for key in ("trees", "leaves", "learning_rate", "min_leaf")}
        model = GbmRegressor(**shared, categorical=table.categorical, threads=CORES)
        values, count = np.ascontiguousarray(table.values, np.float32), table.training_rows
        fit = seconds(partial(model.fit, values[:count], table.targets[:count]), 0.3)
        predict = seconds(partial(model.predict, values[count:]), 0.05)
        if not np.array_equal(model.predict(values[count:]), np.fromfile(folder / "predictions", "<f8")):
            raise SystemExit(f"{name}: Python's predictions are not Rust's")
        rows += [(f"{name}, fit", rust["fit"], fit), (f"{name}, predict", rust["predict"], predict)]
    print_ratios(f"Boosting on {CORES} threads", ["case", "Rust", "Python"], rows)


def one_machine(binaries: Path, folder: Path, count: int) -> None:
    table, few = generated(count), count // 4
    for size in (few, count):
        csv.write_csv(table.slice(0, size * LENGTH), folder / f"{size}.csv")
    times, costs = [], []
    for model in MODELS:
        flags = f"--model {model} --horizon {HORIZON} --season {SEASON} --threads {CORES} --timings".split()
        small, large = (
            run(binaries / "lagwise", "forecast", folder / f"{size}.csv", *flags, "--output", folder / "out.csv")
            for size in (few, count)
        )
        before, after = (sum(one[stage] for stage in ("read", "fit", "predict", "write")) for one in (small, large))
        python = seconds(partial(lagwise.forecast, table, HORIZON, model=model, season=SEASON, threads=CORES))
        times.append((model, after, python))
        megabytes = max(large["peak_mb"] - small["peak_mb"], 1) / (count - few)
        most = min(MACHINE_MB / megabytes, MOST_CELLS / (3 * LENGTH))
        each = f"{(after - before) * CORES / (count - few) * 1e6:.0f} µs"
        costs.append([model, each, f"{megabytes * 1024:.1f} kB", f"{most / 1e6:.1f} million"])
    title = f"End to end: {count:,} series of {LENGTH} steps on {CORES} threads"
    print_ratios(title, ["model", "command, from CSV", "Python, from Arrow"], times)
    print(f"### Each further series, from {few:,} to {count:,}, in the command\n")
    print_table(["model", "time on one core", "peak memory", "most series in 64 GB (estimate)"], costs)


def peer_bucket(rows: Any) -> Any:
    """statsforecast on a bucket at once, which spares it the call for each series that its Spark backend makes."""
    from statsforecast import StatsForecast
    from statsforecast.models import AutoETS

    forecaster = StatsForecast([AutoETS(season_length=SEASON)], freq=1)
    return forecaster.forecast(df=rows[["id", "time", "y"]], h=HORIZON, id_col="id", time_col="time")


def on_spark(folder: Path, count: int, share: int) -> None:
    parquet.write_table(generated(count), folder / "series.parquet", row_group_size=count * LENGTH // 8)
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings: dict[str, Any] = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": "4g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": str(4 * CORES),
        # Spark would otherwise give the peer's small share to one core.
        "spark.sql.adaptive.coalescePartitions.enabled": "false",
    }
    with SparkSession.builder.master(f"local[{CORES}]").config(map=settings).getOrCreate() as spark:
        frame = spark.read.parquet(str(folder / "series.parquet"))

        def timed(model: str, series: int) -> float:
            def work() -> None:
                part = frame.where(frame.id < series)
                if model == "statsforecast":
                    groups = part.groupBy(functions.pmod(functions.xxhash64("id"), BUCKETS).alias("bucket"))
                    result = groups.applyInPandas(peer_bucket, "id long, time long, AutoETS double")
                else:
                    result = lagwise.spark.forecast(part, HORIZON, model=model, season=SEASON, buckets=BUCKETS)
                if result.count() != series * HORIZON:
                    raise SystemExit(f"{model} left out some forecasts")

            return seconds(work)

        # Workers start and import both libraries first. The peer's fixed cost is then kept out of what is scaled up.
        few = share // 20
        timed("ets", few)
        timed("statsforecast", few)
        fixed, part = timed("statsforecast", few), timed("statsforecast", share)
        peer = fixed + (part - fixed) * (count - few) / (share - few)
        ours = {model: timed(model, count) for model in [*MODELS, "auto"]}

    print(f"### Spark on local[{CORES}]: {count:,} series of {LENGTH} steps, from Parquet\n")
    print(
        f"statsforecast took {fixed:.1f} s for {few:,} series and {part:.1f} s for {share:,}; its time is scaled up.\n"
    )
    speeds = [[f"`{model}`", f"{spent:.1f} s", f"**{peer / spent:.1f}**"] for model, spent in ours.items()]
    print_table(["model", "time", "times as fast"], [["statsforecast AutoETS", f"{peer:.0f} s", "1"], *speeds])
    print(f"### Estimate: {HUGE:,} such series\n")
    print("This is the time above multiplied up, fixed costs included. No cluster or network was measured.\n")
    hours = {model: spent * CORES * HUGE / count / 3600 for model, spent in ours.items()}
    rows = [[model, f"{spent:.0f}", f"{spent * 60 / 100:.0f}"] for model, spent in hours.items()]
    print_table(["model", "core-hours (estimate)", "minutes on 100 cores (estimate)"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--parts", nargs="+", choices=["trees", "machine", "spark"])
    parser.add_argument("--binaries", type=Path, default=RELEASE, help="the folder of `lagwise` and `trees`")
    parser.add_argument("--quick", action="store_true", help="tiny inputs, to check the suite")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder, quick = Path(temporary), options.quick
        parts: dict[str, Callable[[], None]] = {
            "trees": lambda: trees(options.binaries, folder, quick),
            "machine": lambda: one_machine(options.binaries, folder, 20 if quick else 40_000),
            "spark": lambda: on_spark(folder, 60 if quick else 100_000, 40 if quick else 2_000),
        }
        for name in options.parts or parts:
            parts[name]()


if __name__ == "__main__":
    main()
