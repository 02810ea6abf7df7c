"""Every model and job on inputs of extreme shapes, through the library, the command and Python, beside a peer."""

import argparse
import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import polars as pl
import wide_peers
from harness import RELEASE, print_table, run
from inputs import SEASON, panel
from wide_peers import KEYS, ORIGINS, QUANTILES, known

# A peer is stopped once it has taken this many times as long as lagwise, or this many seconds if that is more.
PATIENCE, LEAST_SECONDS = 4, 3.0


@dataclass
class Shape:
    series: int
    length: int
    horizon: int
    covariates: int = 0
    levels: int = 0


SHAPES = {
    "1 series of 30": Shape(1, 30, 7),
    "1 series of 5 million": Shape(1, 5_000_000, 28),
    "100,000 series of 30": Shape(100_000, 30, 7),
    "horizon 720": Shape(100, 5000, 720),
    "200 covariates": Shape(100, 500, 28, covariates=200),
    "50,000 levels": Shape(100_000, 30, 7, levels=50_000),
}
LOCAL = ["naive", "seasonal-naive", "mean", "drift", "ar1", "seasonal-ar", "holt-winters", "ets", "theta", "ces"]
LOCAL += ["arima", "mstl", "croston", "tsb", "imapa"]
TABULAR = ["features", "recursive", "linear", "gbm", "extra-trees", "quantiles", "backtest"]


def jobs_of(shape: Shape) -> list[str]:
    """Covariates are given to the models that read them on both sides."""
    if shape.levels:
        return ["features", "recursive", "gbm", "quantiles", "backtest", "auto"]
    return [*(["arima"] if shape.covariates else LOCAL), *TABULAR, "auto"]


def write_inputs(folder: Path, shape: Shape) -> None:
    table = panel(shape.series, shape.length + shape.horizon, shape.covariates, shape.levels)
    table.filter(pl.col("ds") < shape.length).write_csv(folder / "history.csv")
    future = table.filter(pl.col("ds") >= shape.length)
    future.drop("y").write_csv(folder / "future.csv")
    table[[*KEYS, "y"]].write_parquet(folder / "actual.parquet")
    panel(2, 60, min(shape.covariates, 2), min(shape.levels, 2)).write_csv(folder / "small.csv")


def toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + "}"
    return "[" + ", ".join(map(toml, value)) + "]" if isinstance(value, list) else json.dumps(value)


def command(job: str, folder: Path, horizon: int) -> dict[str, float]:
    """The seconds of the library's calls within the command, and those of the whole process."""
    columns, output = pl.read_csv(folder / "history.csv", n_rows=0), folder / "command.csv"
    settings = wide_peers.like_for_like(columns, job)
    (folder / "model.toml").write_text("\n".join(f"{key} = {toml(value)}" for key, value in settings.items()))
    steps = ["--future", folder / "future.csv"] if known(columns) else ["--horizon", horizon]
    lags = ["--lookback", wide_peers.LAGS, "--rolling", ",".join(map(str, wide_peers.WINDOWS))]
    jobs: dict[str, list[object]] = {
        "features": ["features", "--horizon", 1, *lags, "--output"],
        "backtest": ["backtest", "--model", "gbm", "--horizon", horizon, "--windows", ORIGINS, "--forecasts"],
        "recursive": ["forecast", "--config", folder / "model.toml", *steps, "--output"],
        "quantiles": ["forecast", "--model", "gbm", "--quantiles", ",".join(map(str, QUANTILES)), *steps, "--output"],
    }
    words = [*jobs.get(job, ["forecast", "--model", job, *steps, "--output"]), output, folder / "history.csv"]
    words += ["--season", SEASON, "--timings", *(["--known", ",".join(known(columns))] if known(columns) else [])]
    start = time.perf_counter()
    done = subprocess.run([RELEASE / "lagwise", *map(str, words)], check=True, capture_output=True, text=True)
    seconds, stages = time.perf_counter() - start, json.loads(done.stderr.splitlines()[-1])
    return {"call": stages["fit"] + stages["predict"], "files": seconds}


def peer(side: str, job: str, folder: Path, horizon: int, limit: float) -> dict[str, float] | None:
    """Nothing if the peer was stopped at the limit."""
    words = [sys.executable, wide_peers.__file__, side, job, folder, horizon, limit]
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(list(map(str, words)), stdout=output, start_new_session=True)
        process.wait()
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        if process.returncode == -signal.SIGALRM:
            return None
        if process.returncode != 0:
            raise SystemExit(f"{side} failed on {job}")
        output.seek(0)
        return dict(json.loads(output.readlines()[-1]))


def error(forecast: pl.DataFrame, folder: Path) -> float:
    """The mean absolute error of the first column of forecasts, which is the first model's in a backtest."""
    if "model" in forecast.columns:
        forecast = forecast.filter(pl.col("model") == forecast["model"][0])
    forecast = forecast.rename({"id": "unique_id", "time": "ds"}, strict=False).drop("y", strict=False)
    point = next(name for name in forecast.columns if name not in [*KEYS, "model", "origin", "cutoff"])
    both = forecast.join(pl.read_parquet(folder / "actual.parquet"), on=KEYS)
    return float((both[point] - both["y"]).abs().to_numpy().mean())


def measure(job: str, folder: Path, shape: Shape, with_python: bool) -> tuple[list[str], list[float]]:
    """One row of the table, and its speed ratios."""
    ours = command(job, folder, shape.horizon)
    if ours["files"] < 0.5:
        ours = min([ours, *(command(job, folder, shape.horizon) for _ in range(2))], key=lambda cost: cost["files"])
    python = None
    if with_python and job != "features":
        python = run(sys.executable, wide_peers.__file__, "lagwise", job, folder, shape.horizon, 0)["call"]
    limit = max(LEAST_SECONDS, PATIENCE * ours["files"])
    side = "mlforecast" if job in TABULAR else "statsforecast-pool" if shape.series > 1 else "statsforecast"
    theirs = peer(side, job, folder, shape.horizon, limit)
    if theirs and side == "statsforecast-pool":
        # Starting workers can cost more than a cheap model does.
        theirs = peer("statsforecast", job, folder, shape.horizon, theirs["call"]) or theirs
    bound = theirs or {"call": limit, "files": limit}
    ratios = [
        bound["call"] / ours["call"],
        bound["files"] / ours["files"],
        *([bound["call"] / python] if python else []),
    ]
    cells = [f"{'' if theirs else '>'}{ratio:.{1 if ratio < 10 else 0}f}×" for ratio in ratios] + ["–"] * (not python)
    accuracy = "–"
    if theirs and job != "features":
        errors = [pl.read_parquet(folder / f"{side}.parquet"), pl.read_csv(folder / "command.csv")]
        accuracy = f"{error(errors[0], folder) / error(errors[1], folder):.2f}"
    return [f"`{job}`", f"{ours['call']:.2g}", *cells, accuracy], ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    parser.add_argument("--jobs", nargs="+", choices=[*LOCAL, *TABULAR, "auto"])
    parser.add_argument("--no-python", action="store_true", help="leave out lagwise's Python package")
    options = parser.parse_args()
    summary = []
    for name in options.shapes:
        with tempfile.TemporaryDirectory() as folder:
            write_inputs(Path(folder), SHAPES[name])
            jobs = [job for job in jobs_of(SHAPES[name]) if job in (options.jobs or [job])]
            results = [measure(job, Path(folder), SHAPES[name], not options.no_python) for job in jobs]
        stopped = [row for row, _ in results if row[2].startswith(">")]
        header = [name, "library, s", "library", "command", "Python", "error ratio"]
        print_table(header, (row for row, _ in results if row not in stopped))
        if stopped:
            seconds = ", ".join(f"{job} {time}" for job, time, *_ in stopped)
            print(f"The peer was stopped on these jobs, given with our library's seconds: {seconds}.\n")
        summary += [ratio for _, ratios in results for ratio in ratios]
    print(
        f"Of these {len(summary)} speed ratios, {sum(ratio < 1 for ratio in summary)} are under 1, "
        f"{sum(ratio < 1.5 for ratio in summary)} under 1.5 and {sum(ratio < 2 for ratio in summary)} under 2. "
        f"Their geometric mean is over {int(geometric_mean(summary))}."
    )


if __name__ == "__main__":
    main()
