"""One job of the wide suite, done by a peer or by lagwise's Python package: `SIDE JOB FOLDER HORIZON LIMIT`.

The job is first done on a small part of the input, so that imports and compilation are not timed.
"""

import json
import os
import signal
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from inputs import SEASON

LAGS, WINDOWS = 14, [SEASON, 2 * SEASON]
QUANTILES, ORIGINS = [0.1, 0.9], 2
KEYS = ["unique_id", "ds"]
THREADS = os.cpu_count() or 1

Job = Callable[[pl.DataFrame, pl.DataFrame, int], Any]


def known(table: pl.DataFrame) -> list[str]:
    return [name for name in table.columns if name.startswith("x")]


def like_for_like(table: pl.DataFrame, job: str) -> dict[str, Any]:
    """The configuration that gives lagwise mlforecast's features, scaling, rows and trees."""
    features: list[dict[str, Any]] = [{"kind": "lookback", "steps": LAGS}]
    features += [{"kind": "rolling", "stat": "mean", "window": window} for window in WINDOWS]
    features += [{"kind": "value", "of": name} for name in table.columns if name not in [*KEYS, "y"]]
    settings = {"model": "gbm", "strategy": job, "transforms": ["standardise"], "max-rows": 10**9}
    return settings | {"features": features, "learner": {"trees": 100}}


def ours(job: str, history: pl.DataFrame, future: pl.DataFrame, horizon: int) -> Any:
    import lagwise

    options: dict[str, Any] = {"season": [SEASON], "known": known(history)}
    if job == "backtest":
        return lagwise.backtest(history, horizon, model=["gbm"], windows=ORIGINS, **options).forecasts
    options |= {"future": future} if known(history) else {"horizon": horizon}
    if job == "recursive":
        return lagwise.forecast(history, config=like_for_like(history, job), **options)
    if job == "quantiles":
        return lagwise.forecast(history, model="gbm", quantiles=QUANTILES, **options)
    return lagwise.forecast(history, model=job, **options)


def statsforecast(workers: int, job: str, history: pl.DataFrame, future: pl.DataFrame, horizon: int) -> Any:
    from statsforecast import StatsForecast, models

    # Its annotation asks for a tuple, though its docs ask for a number or a list.
    autoregressive: Any = models.AutoRegressive
    model = {
        "naive": models.Naive(),
        "seasonal-naive": models.SeasonalNaive(SEASON),
        "mean": models.HistoricAverage(),
        "drift": models.RandomWalkWithDrift(),
        "ar1": autoregressive(1),
        "seasonal-ar": autoregressive([1, SEASON]),
        "holt-winters": models.HoltWinters(SEASON),
        "ets": models.AutoETS(SEASON),
        "theta": models.AutoTheta(SEASON),
        "ces": models.AutoCES(SEASON),
        "arima": models.AutoARIMA(season_length=SEASON),
        "mstl": models.MSTL(SEASON),
        "croston": models.CrostonClassic(),
        "tsb": models.TSB(0.1, 0.1),
        "imapa": models.IMAPA(),
        "auto": models.AutoETS(SEASON),
    }[job]
    columns = known(history) if job == "arima" else []
    engine = StatsForecast([model], freq=1, n_jobs=workers)
    return engine.forecast(horizon, history[[*KEYS, "y", *columns]], X_df=future[KEYS + columns] if columns else None)


def mlforecast(job: str, history: pl.DataFrame, future: pl.DataFrame, horizon: int) -> Any:
    from lightgbm import LGBMRegressor
    from mlforecast import MLForecast
    from mlforecast.lag_transforms import RollingMean
    from mlforecast.target_transforms import LocalStandardScaler
    from mlforecast.utils import PredictionIntervals
    from sklearn.ensemble import ExtraTreesRegressor
    from sklearn.linear_model import Ridge

    learners = {"linear": Ridge(), "extra-trees": ExtraTreesRegressor(min_samples_leaf=5, max_features=0.33, n_jobs=-1)}
    windows: list[Any] = [RollingMean(window) for window in WINDOWS]
    engine = MLForecast(
        [learners.get(job, LGBMRegressor(n_jobs=THREADS, verbose=-1))],
        freq=1,
        lags=range(1, LAGS + 1),
        lag_transforms={1: windows},
        target_transforms=None if job == "features" else [LocalStandardScaler()],
        num_threads=THREADS,
    )
    static = [name for name in history.columns if name == "kind"]
    # LightGBM takes categories from pandas only.
    table: Any = history.to_pandas().astype({"kind": "category"}) if static else history
    if job == "features":
        return engine.preprocess(table, static_features=static)
    if job == "backtest":
        return engine.cross_validation(table, ORIGINS, horizon, static_features=static)
    intervals = PredictionIntervals(h=horizon) if job == "quantiles" else None
    engine.fit(table, static_features=static, prediction_intervals=intervals)
    return engine.predict(horizon, level=[80] if intervals else None, X_df=future if known(history) else None)


def main() -> None:
    side, job, folder, horizon, limit = sys.argv[1:]
    warnings.simplefilter("ignore")
    sides: dict[str, Callable[..., Any]] = {
        "lagwise": ours,
        "mlforecast": mlforecast,
        "statsforecast": partial(statsforecast, 1),
        "statsforecast-pool": partial(statsforecast, THREADS),
    }
    work = partial(sides[side], job)
    small = pl.read_csv(Path(folder) / "small.csv")
    work(small.filter(pl.col("ds") < 59), small.filter(pl.col("ds") == 59).drop("y"), 1)

    start = time.perf_counter()
    history, future = (pl.read_csv(Path(folder) / f"{name}.csv") for name in ["history", "future"])
    read = time.perf_counter()
    # The alarm ends this process even within native code.
    signal.setitimer(signal.ITIMER_REAL, float(limit))
    result = work(history, future, int(horizon))
    signal.setitimer(signal.ITIMER_REAL, 0)
    done = time.perf_counter()
    table = pl.DataFrame(result)
    with tempfile.TemporaryFile() as output:
        table.write_csv(output)
    costs = {"call": done - read, "files": time.perf_counter() - start}
    table.write_parquet(Path(folder) / f"{side}.parquet")
    print(json.dumps(costs))


if __name__ == "__main__":
    main()
