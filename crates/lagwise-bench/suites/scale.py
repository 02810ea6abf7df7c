"""How the command's time and memory grow with the size of its input, and how it starts and shares out work."""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import inputs
import numpy as np
import polars as pl
from harness import RELEASE, print_table, run

HORIZON = 14


def panel(folder: str, series: int, length: int) -> Path:
    path = Path(folder) / f"{series}x{length}.csv"
    inputs.panel(series, length).write_csv(path)
    return path


def forecast(file: Path, model: str, horizon: int, *options: object) -> dict[str, float]:
    """The seconds of the whole command, those of its fit and forecast, and its peak memory."""
    words = [
        "--model",
        model,
        "--horizon",
        horizon,
        *([] if "--season" in options else ["--season", inputs.SEASON]),
        "--timings",
        "--output",
        file.with_suffix(".out"),
    ]
    cost = run(RELEASE / "lagwise", "forecast", file, *words, *options)
    work = cost["fit"] + cost["predict"]
    return {"all": cost["read"] + work + cost["write"], "work": work, "mb": cost["peak_mb"]}


def largest(folder: str, shrink: int) -> None:
    """`auto` in memory, and on ten times the series within a budget."""
    few, length, quantiles = 50_000 // shrink, 400, ("--quantiles", "0.1,0.9")
    part, many = inputs.panel(few, length), Path(folder) / "many.csv"
    with many.open("wb") as file:
        for copy in range(10):
            moved = part.with_columns(pl.col("unique_id") + copy * few, (pl.col("y") + copy).round(2))
            moved.write_csv(file, include_header=copy == 0)
    whole = forecast(panel(folder, few, length), "auto", 28, *quantiles)
    parts = forecast(many, "auto", 28, *quantiles, "--memory", "1GB")
    many.unlink()
    runs = [("in memory", few, whole), ("`--memory 1GB`", 10 * few, parts)]
    print_table(
        [f"`auto` with quantiles, 28 steps after {length}", "series", "time", "a series", "peak memory"],
        (
            [name, f"{count:,}", f"{cost['all']:.0f} s", f"{1e6 * cost['all'] / count:.0f} µs", f"{cost['mb']:.0f} MB"]
            for name, count, cost in runs
        ),
    )
    print(f"In partitions a series takes {parts['all'] / 10 / whole['all']:.2f} times as long as in memory.\n")


def ratios(large: dict[str, float], base: dict[str, float]) -> str:
    return f"{large['all'] / base['all']:.1f}× / {large['mb'] / base['mb']:.1f}×"


def with_season(folder: str, season: int) -> list[object]:
    """One series of three cycles."""
    times, path = np.arange(3 * season + 100), Path(folder) / "season.csv"
    values = 50 + 10 * np.sin(times * 2 * np.pi / season) + np.random.default_rng(0).normal(size=len(times))
    pl.DataFrame({"time": times, "y": values.round(2)}).write_csv(path)
    return [path, "--season", season]


def with_covariates(folder: str, count: int) -> list[object]:
    """One series of 400."""
    table, path = inputs.panel(1, 400 + HORIZON, count), Path(folder) / "covariates.csv"
    table.with_columns(y=pl.when(pl.col("ds") < 400).then("y")).write_csv(path)
    return [path, "--known", ",".join(f"x{index}" for index in range(count))]


def with_events(folder: str, count: int) -> list[object]:
    """Thirty series of 1,000 days, in which each event comes three times."""
    path, events = Path(folder) / "days.csv", Path(folder) / "events.csv"
    inputs.panel(30, 1000).with_columns(pl.col("ds").cast(pl.Date)).write_csv(path)
    days = pl.Series(np.random.default_rng(0).integers(0, 1000 + HORIZON, 3 * count)).cast(pl.Date)
    pl.DataFrame({"date": days, "name": [f"event {row % count}" for row in range(len(days))]}).write_csv(events)
    return [path, "--events", events]


def with_levels(folder: str, count: int) -> list[object]:
    """Totals of 100 series of 100, whose quantiles come from paths."""
    return [panel(folder, 100, 100), "--cumulative", "--quantiles", ",".join(map(str, np.linspace(0.01, 0.99, count)))]


def with_depth(folder: str, depth: int) -> list[object]:
    """A chain of totals, each of one series of 100 and of the next total."""
    totals, path = [f"total {level}" for level in range(depth)], Path(folder) / "hierarchy.csv"
    pl.DataFrame({"id": [*map(str, range(depth)), *totals[1:]], "parent": totals + totals[:-1]}).write_csv(path)
    return [panel(folder, depth, 100), "--hierarchy", path, "--quantiles", "0.1,0.9"]


def other_growth(folder: str, shrink: int) -> None:
    dimensions: list[tuple[str, int, Callable[[str, int], list[object]]]] = [
        ("steps of the season", 52_560, with_season),
        ("known covariates", 240, with_covariates),
        ("events", 100, with_events),
        ("quantile levels", 99, with_levels),
        ("levels of a hierarchy", 50, with_depth),
    ]
    models, rows = ["theta", "ets", "linear", "gbm", "auto"], []
    for name, size, make in dimensions:
        sizes, costs = [max(size // shrink, 2) * times for times in (1, 10)], []
        for count in sizes:
            path, *options = make(folder, count)
            costs.append([forecast(Path(str(path)), model, HORIZON, *options) for model in models])
        rows.append([f"{name}, {sizes[0]:,} to {sizes[1]:,}", *map(ratios, costs[1], costs[0])])
    print_table(["time / memory", *(f"`{model}`" for model in models)], rows)


def growth(folder: str) -> None:
    sizes = {"series": (3000, 300, 14), "length": (300, 3000, 14), "horizon": (300, 300, 140)}
    rows = []
    for model in ["naive", "ets", "theta", "arima", "mstl", "linear", "gbm", "auto"]:
        base = forecast(panel(folder, 300, 300), model, 14)
        costs = [forecast(panel(folder, series, length), model, steps) for series, length, steps in sizes.values()]
        rows.append([f"`{model}`", *(ratios(cost, base) for cost in costs)])
    print_table(["time / memory, from 300 series of 300", *(f"10× the {name}" for name in sizes)], rows)


def start_up_and_threads(folder: str, shrink: int) -> None:
    command = [str(RELEASE / "lagwise"), "forecast", str(panel(folder, 1, 200)), "--model", "ets", "--horizon", "14"]
    seconds = []
    for _ in range(21):
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        seconds.append(time.perf_counter() - start)
    many = panel(folder, 100_000 // shrink, 30)
    one, two = (forecast(many, "ets", 7, "--threads", threads)["work"] for threads in (1, 2))
    print(
        f"The whole `ets` process takes {1000 * statistics.median(seconds):.1f} ms on one series of 200. "
        f"On 100,000 series, two threads fit and forecast {one / two:.2f}× as fast as one.\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="the large inputs at a hundredth of their stated size")
    parser.add_argument("--parts", nargs="+", choices=["growth", "options", "memory", "threads"])
    options = parser.parse_args()
    shrink = 100 if options.quick else 1
    with tempfile.TemporaryDirectory() as folder:
        parts: dict[str, Callable[[], None]] = {
            "growth": lambda: growth(folder),
            "options": lambda: other_growth(folder, shrink),
            "memory": lambda: largest(folder, shrink),
            "threads": lambda: start_up_and_threads(folder, shrink),
        }
        for name in options.parts or parts:
            parts[name]()


if __name__ == "__main__":
    main()
