"""Forecasts a set's test part with statsforecast or mlforecast, and prints the scores and the seconds as JSON.

`--record` adds the scores to `peer_scores.csv` in the data folder, from which the suites take their best peer.
"""

import argparse
import importlib
import json
import sys
import time
import warnings
from typing import Any

import numpy as np
import pandas as pd
import sets
from harness import data, run

KEYS = ["unique_id", "ds"]
# statsforecast's class for each name.
CLASSICAL = {
    "snaive": "SeasonalNaive",
    "theta": "AutoTheta",
    "dotm": "DynamicOptimizedTheta",
    "ets": "AutoETS",
    "ces": "AutoCES",
    "arima": "AutoARIMA",
    "mstl": "MSTL",
    "imapa": "IMAPA",
}
# mlforecast on the values, on their changes, and on their changes over the longest season.
BOOSTED = ["mlforecast", "mlforecast-diff1", "mlforecast-diffm"]
TREES = 200


class Grid:
    """A set as the peers need it: times are consecutive whole numbers `ds`, and a gap repeats the value before it."""

    def __init__(self, source: sets.DataSet) -> None:
        self.source = source
        rows = pd.concat([source.train, source.test.drop(columns="y")], ignore_index=True)
        rows["ds"] = rows.time if rows.time.dtype.kind == "i" else np.unique(rows.time.values, return_inverse=True)[1]
        rows = rows.rename(columns={"id": "unique_id"})
        self.test_times = rows.iloc[len(source.train) :][[*KEYS, "time"]]
        spans = rows.groupby("unique_id").ds.agg(first="min", last="max")
        if len(source.test) < len(spans) * source.horizon:
            # A series' own last row may be among the absent ones, so only the panel's tells where the horizon ends.
            spans["last"] = spans["last"].max()
        steps = [np.arange(first, last + 1) for first, last in spans.to_numpy()]
        every = pd.MultiIndex.from_arrays(
            [spans.index.repeat(list(map(len, steps))), np.concatenate(steps)], names=KEYS
        )
        full = rows.drop(columns="time").set_index(KEYS).reindex(every)
        full = full.groupby(level=0).ffill().groupby(level=0).bfill().reset_index()
        is_ahead = full.groupby("unique_id").cumcount(ascending=False) < source.horizon
        self.history, self.future = full[~is_ahead], full[is_ahead].drop(columns="y")

    def on_test_times(self, forecast: pd.DataFrame) -> pd.DataFrame:
        """A peer's forecast, with the set's own `id` and `time`."""
        return self.test_times.merge(forecast, on=KEYS).drop(columns="ds").rename(columns={"unique_id": "id"})


def statsforecast(name: str, grid: Grid, threads: int) -> pd.DataFrame:
    """Points, and the deciles from every model that has intervals."""
    from statsforecast import StatsForecast, models

    seasons = grid.source.seasons
    settings = {} if name == "imapa" else {"season_length": seasons if name == "mstl" else seasons[0]}
    model = getattr(models, CLASSICAL[name])(**settings, alias="forecast")
    widths = {f"q{level}": round(200 * level - 100) for level in sets.DECILES} if settings else {}
    engine = StatsForecast([model], freq=1, n_jobs=threads, fallback_model=models.Naive())
    levels = [width for width in widths.values() if width > 0] or None
    table = engine.forecast(df=grid.history[[*KEYS, "y"]], h=grid.source.horizon, level=levels)
    for decile, width in widths.items():
        table[decile] = table[f"forecast-{'hi' if width > 0 else 'lo'}-{abs(width)}" if width else "forecast"]
    return table[[*KEYS, "forecast", *widths]]


def mlforecast(name: str, loss: str, grid: Grid, threads: int) -> pd.DataFrame:
    """Recursive LightGBM on standardised series, with the features that docs/benchmarks/accuracy.md lists."""
    from lightgbm import LGBMRegressor
    from mlforecast import MLForecast, lag_transforms, target_transforms

    seasons, known, static = grid.source.seasons, grid.source.columns["known"], grid.source.columns["static"]
    recent, window = 2 * int(np.clip(seasons[0], 7, 14)), max(3, seasons[0])
    transforms: list[Any] = [target_transforms.LocalStandardScaler()]
    if name != "mlforecast":
        transforms.insert(0, target_transforms.Differences([1 if name.endswith("1") else seasons[-1]]))
    engine = MLForecast(
        models={"forecast": LGBMRegressor(objective=loss, n_estimators=TREES, n_jobs=threads, verbose=-1)},
        freq=1,
        lags=np.union1d(np.arange(1, recent + 1), np.outer(seasons, [1, 2])).tolist(),
        lag_transforms={1: [lag_transforms.RollingMean(size, min_samples=1) for size in (4 * window, window)]},
        target_transforms=transforms,
        num_threads=threads,
    )
    rows = pd.concat([grid.history, grid.future])[[*KEYS, "y", *known, *static]]
    rows = rows.astype(dict.fromkeys(rows[known + static].select_dtypes(exclude="number"), "category"))
    rows = rows.assign(**{f"phase_{season}": rows.ds % season for season in seasons if season > 1})
    history, ahead = rows[: len(grid.history)], rows[len(grid.history) :].drop(columns=["y", *static])
    engine.fit(history, static_features=static, dropna=False)
    return engine.predict(grid.source.horizon, X_df=None if list(ahead) == KEYS else ahead)


def recorded() -> pd.DataFrame:
    """The recorded scores, by set and model."""
    path = data() / "peer_scores.csv"
    if not path.exists():
        raise SystemExit(f"{path} is missing: record the peers first, as docs/benchmarks/data.md says")
    return pd.read_csv(path, index_col=["set", "model"]).sort_index()


def record(row: dict[str, Any]) -> None:
    path = data() / "peer_scores.csv"
    rows = pd.concat([*([pd.read_csv(path)] if path.exists() else []), pd.DataFrame([row])])
    rows.drop_duplicates(["set", "model"], keep="last").to_csv(path, index=False)


def in_own_process(name: str, model: str, threads: int = 1) -> dict[str, Any]:
    """A peer's scores, seconds and peak memory."""
    return run(sys.executable, __file__, name, *model.split(), "--threads", threads)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set")
    parser.add_argument("model", help=f"one of {', '.join([*CLASSICAL, *BOOSTED])}; any name with --forecast")
    parser.add_argument("--loss", choices=["l2", "l1"], default="l2", help="of LightGBM")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--forecast", metavar="FILE", help="score this table of id, time, forecast and q0.1 to q0.9")
    parser.add_argument("--record", action="store_true")
    options = parser.parse_args()
    if not options.forecast and options.model not in [*CLASSICAL, *BOOSTED]:
        parser.error(f"no such model: {options.model}")
    warnings.simplefilter("ignore")

    source, seconds = sets.load(options.set), None
    if options.forecast:
        forecast = sets.read(options.forecast)
    else:
        # Only fitting and forecasting are timed.
        grid = Grid(source)
        for library in ["statsforecast"] if options.model in CLASSICAL else ["lightgbm", "mlforecast"]:
            importlib.import_module(library)
        start = time.perf_counter()
        if options.model in CLASSICAL:
            table = statsforecast(options.model, grid, options.threads)
        else:
            table = mlforecast(options.model, options.loss, grid, options.threads)
        seconds, forecast = time.perf_counter() - start, grid.on_test_times(table)
    label = options.model if options.loss == "l2" else f"{options.model} --loss {options.loss}"
    row = {"set": source.name, "model": label} | source.score(forecast)
    if options.record:
        record(row)
    print(json.dumps(row | {"seconds": seconds}))


if __name__ == "__main__":
    main()
