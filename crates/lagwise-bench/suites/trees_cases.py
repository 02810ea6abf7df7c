"""The tables and settings on which the tree learners are compared."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from harness import data
from numpy.typing import NDArray


@dataclass(frozen=True)
class Table:
    """The first `training_rows` are fitted, and the rest are held out."""

    values: NDArray[Any]
    targets: NDArray[Any]
    training_rows: int
    weights: NDArray[Any] | None = None
    categorical: tuple[int, ...] = ()


@dataclass(frozen=True)
class Case:
    table: Callable[[], Table]
    settings: dict[str, Any] = field(default_factory=dict)


def tabular(name: str, target: str) -> Table:
    frame = pd.read_csv(data() / "tabular" / f"{name}.csv.gz").sample(frac=1, random_state=0)
    texts = list(frame.select_dtypes(exclude="number"))
    for column in texts:
        frame[column] = frame[column].astype("category").cat.codes
    targets = frame.pop(target).to_numpy(float)
    categorical = tuple(list(frame).index(column) for column in texts if column != target)
    return Table(frame.to_numpy(np.float32), targets, len(frame) * 4 // 5, categorical=categorical)


@cache
def series(name: str) -> pd.DataFrame:
    return pd.read_csv(data() / name / "train.csv.gz", usecols=["id", "y"])


def lags(name: str, rows: int, count: int, ahead: int = 1) -> Table:
    """The `count` values up to `ahead` steps before each target, in series scaled by their mean.

    Training rows are drawn from the first four fifths of each series, and held-out rows from the rest.
    """
    random = np.random.default_rng(0)
    groups = [values.dropna().to_numpy() for _, values in series(name).groupby("id").y]
    training: list[NDArray[Any]] = []
    held_out: list[NDArray[Any]] = []
    for values in groups:
        windows = np.lib.stride_tricks.sliding_window_view(values / values.mean(), count + ahead)
        early, late = np.split(windows, [len(windows) * 4 // 5])
        for parts, source, wanted in [(training, early, rows), (held_out, late, max(rows // 4, 20_000))]:
            parts.append(source[np.sort(random.permutation(len(source))[: wanted // len(groups)])])
    table = np.concatenate(training + held_out)
    return Table(table[:, :count].astype(np.float32), table[:, -1], sum(map(len, training)))


def weighted(table: Table) -> Table:
    return replace(table, weights=np.random.default_rng(0).uniform(0.2, 2, len(table.targets)))


def friedman(rows: int) -> Table:
    """Friedman's first test function, of five uniform columns."""
    random = np.random.default_rng(0)
    values = random.random((rows * 5 // 4, 5), np.float32)
    a, b, c, d, e = values.T
    signal = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e
    return Table(values, signal + random.normal(size=len(values)), rows)


def flights() -> Table:
    return tabular("flights", "arr_delay")


def california() -> Table:
    return tabular("california", "median_house_value")


def classed(table: Table, *limits: float) -> Table:
    """With the target cut into classes at these limits."""
    return replace(table, targets=np.digitize(table.targets, limits, right=True).astype(float))


def coast() -> Table:
    """How near a Californian district is to the ocean: five classes, one of them of only five rows."""
    return tabular("california", "ocean_proximity")


DEFAULTS: dict[str, Any] = {
    "kind": "gbm",
    "loss": "l2",
    "trees": 100,
    "leaves": 31,
    "learning_rate": 0.1,
    "min_leaf": 20,
    "fraction": 1.0,
}

CASES = {
    "flights": Case(flights),
    "california": Case(california),
    "lags-500k-40": Case(lambda: lags("gefcom", 500_000, 40)),
    "tall-1m-5": Case(lambda: friedman(1_000_000), {"leaves": 63}),
    "small-1200-47": Case(lambda: lags("gefcom", 1200, 47), {"trees": 600, "leaves": 8, "learning_rate": 0.03}),
    "wide-20k-500": Case(lambda: lags("gefcom", 20_000, 500), {"trees": 40}),
    "l1-100k-40": Case(lambda: lags("m4_hourly", 100_000, 40, 6), {"loss": "l1", "leaves": 63}),
    "l1-weights-50k-40": Case(lambda: weighted(lags("gefcom", 50_000, 40, 6)), {"loss": "l1"}),
    "tweedie-weights-200k-28": Case(lambda: weighted(lags("m5_foods", 200_000, 28)), {"loss": "tweedie"}),
    "sampled-150k-40": Case(lambda: lags("gefcom", 150_000, 40, 6), {"fraction": 0.7}),
    "binary-flights": Case(lambda: classed(flights(), 15), {"loss": "logistic"}),
    "binary-100k-40": Case(lambda: classed(lags("gefcom", 100_000, 40, 6), 1), {"loss": "logistic"}),
    "classes-5-coast": Case(coast, {"loss": "softmax", "trees": 40}),
    "classes-4-50k-40": Case(
        lambda: classed(lags("gefcom", 50_000, 40, 6), 0.8, 1, 1.2), {"loss": "softmax", "trees": 40}
    ),
    "extra-california": Case(california, {"kind": "extra-trees", "trees": 50, "min_leaf": 1}),
    "extra-lags-40k-40": Case(
        lambda: lags("gefcom", 40_000, 40, 6), {"kind": "extra-trees", "trees": 20, "min_leaf": 5}
    ),
}
