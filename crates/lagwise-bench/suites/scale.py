"""How the command's time and memory grow with the size of its input, and how it starts and shares out work."""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import inputs
from harness import RELEASE, print_table, run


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
        "--season",
        inputs.SEASON,
        "--timings",
        "--output",
        file.with_suffix(".out"),
    ]
    cost = run(RELEASE / "lagwise", "forecast", file, *words, *options)
    work = cost["fit"] + cost["predict"]
    return {"all": cost["read"] + work + cost["write"], "work": work, "mb": cost["peak_mb"]}


def largest(folder: str, shrink: int) -> None:
    cost = forecast(panel(folder, 50_000 // shrink, 400), "auto", 28)
    print(f"`auto` forecasts 50,000 series of 400, 28 steps ahead, in {cost['all']:.0f} s and {cost['mb']:.0f} MB.")


def growth(folder: str) -> None:
    sizes = {"series": (3000, 300, 14), "length": (300, 3000, 14), "horizon": (300, 300, 140)}
    rows = []
    for model in ["naive", "ets", "theta", "arima", "mstl", "linear", "gbm", "auto"]:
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
        growth(folder)
        largest(folder, shrink)
        start_up_and_threads(folder, shrink)


if __name__ == "__main__":
    main()
