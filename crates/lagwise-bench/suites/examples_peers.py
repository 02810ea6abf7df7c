"""The three write-ups' methods on LightGBM and scikit-learn, with the same settings as the Rust examples.

python examples_peers.py EXAMPLE DATA OUTPUT THIN
"""

import json
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import lightgbm as lgb
import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.optimize import minimize
from sklearn.ensemble import ExtraTreesRegressor

Array = NDArray[Any]

THREADS = int(os.environ.get("OMP_NUM_THREADS", "1"))
QUIET = {"verbose": -1, "num_threads": THREADS}
SAMPLED = QUIET | {"learning_rate": 0.03, "bagging_fraction": 0.8, "bagging_freq": 1}
LEVELS = (0.05, 0.5, 0.95)
HORIZON, HELD_OUT, LONGEST_LOOKBACK = 31, 30, 35


def read(folder: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(next(folder.glob(f"{name}.csv*")))


def line(values: Array) -> tuple[float, float, float]:
    """A line's slope, its mean over the next 12 days, and the spread about it."""
    days = np.arange(len(values)) - (len(values) - 1) / 2
    slope = days @ values / (days @ days)
    return slope, values.mean() + slope * (days[-1] + 6.5), (values - slope * days).std(ddof=1)


def ar1(values: Array) -> tuple[float, float]:
    """AR(1)'s coefficient, and its mean forecast over the next 12 days."""
    before = values[:-1] - values[:-1].mean()
    phi = min(max(before @ values[1:] / (before @ before or 1), -0.99), 0.99)
    mean = (values[1:].mean() - phi * values[:-1].mean()) / (1 - phi)
    return phi, mean + (values[-1] - mean) * np.mean(phi ** np.arange(1, 13))


def river_features(flow: Array) -> list[float]:
    """The 47 features, the anchor first."""
    m12, phases = flow[-12:].mean(), np.arange(len(flow)) % 12
    profile = np.bincount(phases, flow) / np.bincount(phases)
    (slope, ahead, spread), (recent_slope, recent_ahead, _), (phi, reverted) = line(flow), line(flow[-24:]), ar1(flow)
    correlations = [np.corrcoef(flow[:-lag], flow[lag:])[0, 1] for lag in (1, 6, 12)]
    levels = [flow.mean(), flow[:-12].mean(), np.median(flow[:-12]), flow[-1], flow[-3:].mean(), flow[-6:].mean()]
    levels += [ahead, recent_ahead, flow.min(), flow.max(), reverted, ar1(flow[-30:])[1]]
    levels += [profile.mean() + ar1(flow - profile[phases])[1], *flow[-24:]]
    return [m12, len(flow), slope, recent_slope, flow.std(ddof=1), spread, *correlations, phi, *(levels - m12)]


def river(train: pd.DataFrame, test: pd.DataFrame, output: Path) -> None:
    def table(frame: pd.DataFrame) -> Array:
        flows = frame.filter(like="x_").to_numpy()
        return np.array([river_features(flow[:length]) for flow, length in zip(flows, frame.obs_len, strict=True)])

    known, asked = table(train), table(test)
    changes = train.target.to_numpy() - known[:, 0]
    forest = ExtraTreesRegressor(500, min_samples_leaf=2, max_features=0.5, n_jobs=THREADS, random_state=0)
    settings = SAMPLED | {"objective": "l1", "num_leaves": 15, "min_data_in_leaf": 10, "feature_fraction": 0.7}
    models = [forest.fit(known, changes), lgb.train(settings, lgb.Dataset(known, changes), 600)]
    predicted = asked[:, 0] + np.mean([model.predict(asked) for model in models], axis=0)
    pd.DataFrame({"id": test.id, "target": predicted}).to_csv(output / "submission.csv", index=False)


def train_delay(train: pd.DataFrame, test: pd.DataFrame, output: Path) -> None:
    both = pd.concat([train, test])
    times = pd.to_datetime(both.time)
    parts = [times.dt.hour, 60 * times.dt.hour + times.dt.minute, times.dt.weekday]
    days = (times - times.min().normalize()).dt.days
    table = np.column_stack([pd.factorize(both.station_name)[0], *parts, days]).astype(np.float32)
    known = lgb.Dataset(table[: len(train)], train.delay.clip(-30, 150), categorical_feature=[0])
    model = lgb.train(SAMPLED | {"num_leaves": 63, "min_data_in_leaf": 200, "feature_fraction": 0.8}, known, 600)
    np.savetxt(output / "answer.txt", np.rint(np.asarray(model.predict(table[len(train) :]))), "%d")


def covid_predictions(counts: Array, target: int, thin: int) -> Iterator[tuple[Array, Array, Array]]:
    """Each model's places, days ahead from 0, and predictions. `counts` is by target, place and day."""
    peaks = np.maximum.accumulate(counts, axis=2)
    origins, places = np.nonzero(peaks[target].T)
    ages, peak = counts.shape[2] - 1 - origins, peaks[target, places, origins]
    padded = np.pad(counts, [(0, 0), (0, 0), (LONGEST_LOOKBACK - 1, 0)]).astype(np.float32)
    windows = sliding_window_view(padded, LONGEST_LOOKBACK, axis=2)[:, places, origins]
    windows /= np.maximum(peaks[:, places, origins, None], 1)
    for lookback in range(LONGEST_LOOKBACK, 0, -5 * thin):
        table = np.hstack(list(windows[:, :, -lookback:]))
        # Binned once for all steps, as on our side.
        binned = lgb.Dataset(table, np.zeros(len(table)), params=QUIET).construct()
        for step in range(HORIZON, 0, -thin):
            rows = np.flatnonzero(ages >= step)
            frames = binned.subset(rows.tolist()).construct()
            frames.set_label(np.minimum(counts[target, places[rows], origins[rows] + step] / peak[rows], 2))
            frames.set_weight(0.9 ** (ages[rows] - step))
            rest = slice(len(rows), None)
            ratios = np.asarray(lgb.train(QUIET, frames).predict(table[rest]))
            yield places[rest], step - ages[rest] - 1, np.maximum(ratios, 0) * peak[rest]


def covid_summary(counts: Array, thin: int) -> Array:
    """The mean, least and greatest prediction, by target, place and day ahead."""
    shape = (*counts.shape[:2], HORIZON)
    total, number, least, greatest = np.zeros(shape), np.zeros(shape), np.full(shape, np.inf), np.zeros(shape)
    for target in range(2):
        for places, days, predicted in covid_predictions(counts, target, thin):
            cells = (target, places, days)
            total[cells] += predicted
            number[cells] += 1
            least[cells] = np.minimum(least[cells], predicted)
            greatest[cells] = np.maximum(greatest[cells], predicted)
    return np.stack([total / np.maximum(number, 1), np.minimum(least, greatest), greatest], axis=-1)


def pinball(errors: Array, level: float, weights: Array) -> float:
    return float(np.mean(weights * np.maximum(level * errors, (level - 1) * errors)))


def blend(inputs: Array, targets: Array, level: float, weights: Array) -> Array:
    """The coefficients with the least pinball loss."""
    rows, flat, weights = inputs.reshape(-1, 3), targets.ravel(), np.broadcast_to(weights, targets.shape).ravel()
    best = minimize(lambda shares: pinball(flat - rows @ shares, level, weights), np.zeros(3), method="BFGS")
    return np.asarray(best.x)


def covid(train: pd.DataFrame, test: pd.DataFrame, output: Path, thin: int) -> None:
    both = pd.concat([train, test])
    place = both.groupby(["Country_Region", "Province_State", "County"], dropna=False).ngroup()
    cells = np.array([both.Target == "Fatalities", place, pd.factorize(both.Date, sort=True)[0]])
    known, asked = cells[:, : len(train)], cells[:, len(train) :]
    counts, weights = np.zeros((2, *known.max(axis=1) + 1))
    counts[tuple(known)], weights[tuple(known)] = train.TargetValue.clip(lower=0), train.Weight

    days_ahead = np.arange(1, HORIZON + 1)[:, None]
    earlier = covid_summary(counts[..., :-HELD_OUT], thin)[:, :, :HELD_OUT]
    actual, weights = counts[..., -HELD_OUT:], weights[..., :1]
    middle = blend(earlier, actual, 0.5, weights)
    errors, widening = actual - earlier @ middle, earlier * days_ahead[:HELD_OUT]
    below, above = (blend(widening, errors, level, weights) for level in LEVELS[::2])

    summary = covid_summary(counts, thin)
    gaps = np.stack([below, np.zeros(3), above], axis=1)
    future = np.sort(np.maximum((summary @ middle)[..., None] + (summary * days_ahead) @ gaps, 0))
    quantiles = np.concatenate([np.repeat(counts[..., None], 3, axis=-1), future], axis=2)
    names = [f"{number}_{level}" for number in test.ForecastId for level in LEVELS]
    submission = pd.DataFrame({"ForecastId_Quantile": names, "TargetValue": quantiles[tuple(asked)].ravel()})
    submission.to_csv(output / "submission.csv", index=False)


def main() -> None:
    example, folder, output, thin = sys.argv[1:]
    start = time.perf_counter()
    files = read(Path(folder), "train"), read(Path(folder), "test"), Path(output)
    if example == "covid":
        covid(*files, int(thin))
    else:
        {"river": river, "train_delay": train_delay}[example](*files)
    print(json.dumps({"seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main()
