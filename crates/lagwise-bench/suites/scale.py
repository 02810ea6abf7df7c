"""The command on generated inputs of extreme shapes, and how its time and memory grow with their size."""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from harness import RELEASE, print_table, run


def panel(folder: str, series: int, length: int, covariates: int = 0, levels: int = 0) -> Path:
    """Noisy series with a season of 7, of different sizes, on whole-number times."""
    path = Path(folder) / f"{series}x{length}+{covariates}+{levels}.csv"
    random, rows = np.random.default_rng(0), series * length
    ids, times = np.repeat(np.arange(series), length), np.tile(np.arange(length), series)
    shape = 10 + np.sin(times * 2 * np.pi / 7 + ids) + np.sin(times / 50 + ids) + random.normal(0, 0.5, rows)
    columns: dict[str, Any] = {"id": ids, "time": times, "y": shape * (1 + ids % 97)}
    columns |= {f"x{index}": random.normal(size=rows) for index in range(covariates)}
    if levels:
        columns["kind"] = np.char.add("k", (ids % levels).astype(str))
    pl.DataFrame(columns).write_csv(path, float_precision=2)
    return path


def forecast(file: Path, model: str, horizon: int, *options: object) -> dict[str, float]:
    """The seconds of the whole command, those of its fit and forecast, and its peak memory."""
    words = ["--model", model, "--horizon", horizon, "--season", 7, "--timings", "--output", file.with_suffix(".out")]
    cost = run(RELEASE / "lagwise", "forecast", file, *words, *options)
    work = cost["fit"] + cost["predict"]
    return {"all": cost["read"] + work + cost["write"], "work": work, "mb": cost["peak_mb"]}


def shapes(folder: str, shrink: int) -> None:
    cases = [
        ("1 series of 30", panel(folder, 1, 30), 7, ["ets", "gbm", "auto"]),
        ("1 series of 200", panel(folder, 1, 200), 28, ["auto"]),
        ("1 series of 5 million", panel(folder, 1, 5_000_000 // shrink), 28, ["ets", "gbm", "auto"]),
        ("100,000 series of 30", panel(folder, 100_000 // shrink, 30), 7, ["ets", "gbm", "auto"]),
        ("200 covariates, 100 series of 500", panel(folder, 100, 500, covariates=200), 28, ["gbm"]),
        ("horizon 720, 100 series of 5,000", panel(folder, 100, 5000), 720, ["gbm", "auto"]),
        ("50,000 levels, 100,000 series of 30", panel(folder, 100_000 // shrink, 30, levels=50_000), 7, ["gbm"]),
        ("50,000 series of 400", panel(folder, 50_000 // shrink, 400), 28, ["auto"]),
    ]
    rows = []
    for name, file, horizon, models in cases:
        for model in models:
            cost = forecast(file, model, horizon)
            rows.append([name, f"`{model}`", f"{cost['all']:.3f}", f"{cost['mb']:.0f}"])
    print_table(["input", "model", "seconds, files included", "peak MB"], rows)


def growth(folder: str) -> None:
    sizes = {"series": (3000, 300, 14), "length": (300, 3000, 14), "horizon": (300, 300, 140)}
    rows = []
    for model in ["ets", "gbm", "auto"]:
        base = forecast(panel(folder, 300, 300), model, 14)
        costs = [forecast(panel(folder, series, length), model, steps) for series, length, steps in sizes.values()]
        rows.append([f"`{model}`", *(f"{c['all'] / base['all']:.1f}× / {c['mb'] / base['mb']:.1f}×" for c in costs)])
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
    shrink = 100 if parser.parse_args().quick else 1
    with tempfile.TemporaryDirectory() as folder:
        shapes(folder, shrink)
        growth(folder)
        start_up_and_threads(folder, shrink)


if __name__ == "__main__":
    main()
