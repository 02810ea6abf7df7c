"""Lag tables, strategies and backtests beside mlforecast with the same features and 100 default trees."""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import pandas as pd
import peers
import sets
from harness import RELEASE, data, print_table, run

THREADS = 2
# Each set's season and recursive horizon.
SETS = {"m5_foods": (7, 28), "m4_hourly": (24, 48), "gefcom": (24, 168)}
DIRECT_HORIZON = 4


def peer(file: str, job: str, horizon: int, season: int) -> None:
    """Does one job with mlforecast, and prints its time with its number of rows or its MAE."""
    from lightgbm import LGBMRegressor
    from mlforecast import MLForecast
    from mlforecast.lag_transforms import RollingMax, RollingMean, RollingStd
    from mlforecast.target_transforms import LocalStandardScaler

    def phase(times: pd.Index) -> pd.Index:
        return times % season

    panel = pd.read_csv(file, dtype={"unique_id": "category"})
    history = panel[panel.groupby("unique_id", observed=True).cumcount(ascending=False) >= horizon]
    windows: list[Any] = [RollingMean(season), RollingMean(4 * season), RollingStd(4 * season), RollingMax(4 * season)]
    engine = MLForecast(
        {"forecast": LGBMRegressor(n_jobs=THREADS, verbose=-1)},
        freq=1,
        lags=range(1, 25),
        lag_transforms={1: windows},
        date_features=[phase],
        target_transforms=None if job == "table" else [LocalStandardScaler()],
        num_threads=THREADS,
    )
    out: Any
    start = time.perf_counter()
    if job == "table":
        out = engine.preprocess(history)
    elif job == "backtest":
        out = engine.cross_validation(panel, n_windows=5, h=horizon)
    else:
        out = engine.fit(history, max_horizon=horizon if job == "direct" else None).predict(horizon)
    seconds = time.perf_counter() - start
    scored = out if "y" in out else out.merge(panel)
    result = len(out) if job == "table" else float((scored.y - scored.forecast).abs().mean())
    print(json.dumps({"seconds": seconds, "result": result}))


def without_gaps(name: str, folder: str) -> Path:
    """The set's training part on whole-number times with its gaps filled, since mlforecast accepts none."""
    table = pd.read_csv(data() / name / "train.csv.gz")
    steps = table.time.rank(method="dense").astype(int)
    filled = pd.DataFrame({"unique_id": table.id, "ds": steps, "y": table.groupby("id").y.ffill()}).dropna()
    filled.to_csv(path := Path(folder) / f"{name}.csv", index=False)
    return path


def same_features(names: list[str]) -> None:
    rows = []
    for name in names:
        season, horizon = SETS[name]
        jobs = {"table": horizon, "recursive": horizon, "direct": DIRECT_HORIZON}
        with tempfile.TemporaryDirectory() as folder:
            file = without_gaps(name, folder)
            for job, steps in (jobs | ({"backtest": horizon} if name == "m4_hourly" else {})).items():
                ours = run(RELEASE / "strategies", file, job, steps, season, env={"RAYON_NUM_THREADS": str(THREADS)})
                theirs = run(sys.executable, __file__, "--peer", file, job, steps, season)
                both = (ours, theirs)
                rows.append(
                    [f"`{name}`", job, *(f"{side['seconds']:.3f}" for side in both)]
                    + [f"{theirs['seconds'] / ours['seconds']:.1f}×"]
                    + [" / ".join(f"{side['peak_mb']:.0f}" for side in both)]
                    + [" / ".join(f"{side['result']:.{7 if job == 'table' else 4}g}" for side in both)]
                )
    header = ["set", "job", "lagwise s", "mlforecast s", "ratio", "peak MB, ours / theirs", "rows or MAE, likewise"]
    print_table(header, rows)


def end_to_end() -> None:
    """The command's `gbm` beside mlforecast's most accurate setting on M4's hourly series."""
    hourly = sets.load("m4_hourly")
    with tempfile.NamedTemporaryFile(suffix=".csv") as output:
        options = f"--horizon 48 --season 24,168 --model gbm --point median --timings --threads {THREADS}".split()
        ours = run(RELEASE / "lagwise", "forecast", hourly.file("train"), *options, "--output", output.name)
        ours |= hourly.score(sets.read(Path(output.name)))
    theirs = peers.in_own_process(hourly.name, "mlforecast-diff1 --loss l1", THREADS)
    ours["seconds"] = ours["fit"] + ours["predict"]
    sides = {"lagwise `--model gbm`": ours, "mlforecast, differenced, L1": theirs}
    print_table(
        ["`m4_hourly`", "fit and predict s", "speed", "MASE", "peak MB"],
        (
            [name, f"{side['seconds']:.2f}", f"{theirs['seconds'] / side['seconds']:.1f}×"]
            + [f"{side['mase']:.3f}", f"{side['peak_mb']:.0f}"]
            for name, side in sides.items()
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one set only")
    parser.add_argument("--peer", nargs=4, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.peer:
        peer(args.peer[0], args.peer[1], int(args.peer[2]), int(args.peer[3]))
        return
    end_to_end()
    same_features(["m4_hourly"] if args.quick else list(SETS))


if __name__ == "__main__":
    main()
