"""The forecasting sets of the data folder, and their scores, which are computed here and not by lagwise."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from harness import data

DECILES = [tenth / 10 for tenth in range(1, 10)]
DECILE_COLUMNS = [f"q{level}" for level in DECILES]
ROLES = ["known", "observed", "static"]


def read(path: Path) -> pd.DataFrame:
    """A table of `id` and `time`. Dates become UTC, so that two spellings of a time are equal."""
    table = pd.read_csv(path, dtype={"id": str})
    return table if table.time.dtype.kind == "i" else table.assign(time=pd.to_datetime(table.time, utc=True))


def seasonal_changes(history: pd.DataFrame, period: int) -> Any:
    """y[t] − y[t − period], indexed by series. Scaled errors are divided by their mean size."""
    return history.y.groupby(history.id).diff(period).set_axis(history.id)


def scale(sizes: Any) -> Any:
    """Each series' mean of `sizes`. A series that never changes has no scale, and drops out of scaled scores."""
    means = sizes.groupby(level=0).mean()
    return means.where(means > 0)


def row_errors(rows: pd.DataFrame) -> pd.DataFrame:
    """The errors of each row that has an actual value `y`, with those of the deciles if it has them."""
    if not np.isfinite(rows.filter(["forecast", *DECILE_COLUMNS]).to_numpy(float)).all():
        raise SystemExit("some rows to be scored have no finite forecast")
    rows = rows[rows.y.notna()]
    rows = rows.assign(absolute=(rows.y - rows.forecast).abs())
    if DECILE_COLUMNS[0] not in rows:
        return rows
    above = rows[["y"]].to_numpy() - rows[DECILE_COLUMNS].to_numpy()
    # Doubled, so that the median's loss is the absolute error.
    pinball = 2 * (above * (np.array(DECILES) - (above < 0))).mean(axis=1)
    return rows.assign(pinball=pinball, covered=(above[:, 0] >= 0) & (above[:, -1] <= 0))


def role_options(columns: dict[str, list[str]]) -> list[str]:
    """The command's options that give covariates their roles."""
    return [word for role, names in columns.items() if names for word in (f"--{role}", ",".join(names))]


@dataclass(frozen=True)
class DataSet:
    """A row of `sets.csv`, with its training and test parts."""

    name: str
    horizon: int
    seasons: list[int]
    scale_period: int
    metric: str
    columns: dict[str, list[str]]
    train: pd.DataFrame
    test: pd.DataFrame

    def file(self, part: str) -> Path:
        return part_file(self.name, part)

    def only(self, ids: Iterable[str]) -> Self:
        kept = set(ids)
        return replace(self, train=self.train[self.train.id.isin(kept)], test=self.test[self.test.id.isin(kept)])

    def score(self, forecast: pd.DataFrame) -> dict[str, float]:
        """Means over series of MASE, RMSSE and scaled pinball loss, and the coverage of the 80% interval."""
        rows = row_errors(self.test[["id", "time", "y"]].merge(forecast, "left", ["id", "time"], validate="1:1"))
        changes = seasonal_changes(self.train, self.scale_period)

        def scaled(errors: Any, sizes: Any) -> Any:
            return errors.groupby(rows.id).mean() / scale(sizes)

        scores = {"mase": scaled(rows.absolute, changes.abs()), "rmsse": scaled(rows.absolute**2, changes**2) ** 0.5}
        if "pinball" in rows:
            scores |= {"scaled_pinball": scaled(rows.pinball, changes.abs()), "coverage_80": rows.covered}
        return {name: round(float(values.mean()), 4) for name, values in scores.items()}


def part_file(name: str, part: str) -> Path:
    return data() / name / f"{part}.csv.gz"


@cache
def catalogue() -> pd.DataFrame:
    return pd.read_csv(data() / "sets.csv", index_col="name", dtype=str, keep_default_na=False)


def load(name: str) -> DataSet:
    row = catalogue().loc[name]
    return DataSet(
        name=name,
        horizon=int(row.horizon),
        seasons=list(map(int, row.seasons.split())),
        scale_period=int(row.scale_period),
        metric=row.metric,
        columns={role: row[role].split() for role in ROLES},
        train=read(part_file(name, "train")),
        test=read(part_file(name, "test")),
    )
