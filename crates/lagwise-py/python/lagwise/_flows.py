"""The command's `forecast`, `backtest`, `fit` and `predict`, on tables in memory."""

import logging
from os import PathLike
from typing import Any, Generic, NamedTuple, TypeVar, Unpack, overload

from . import _native
from ._frames import ArrowTable, Kind, Source, exported, imported, kind_of
from ._keywords import BacktestKeywords, ForecastKeywords, Keywords, Names, encode, listed, one_model

Frame = TypeVar("Frame")
Table = TypeVar("Table", bound=ArrowTable)


class Backtest(NamedTuple, Generic[Frame]):
    """The result of a backtest. Naive and seasonal naive follow the models that were asked for."""

    scores: Frame
    """One row a model, with a column for each metric."""
    forecasts: Frame
    """Every forecast made: `model`, `id`, `origin`, `time`, `forecast`, `actual` and any quantiles."""


class Model:
    """A fitted forecaster with its history, from `fit` or `load`. It pickles as its model file."""

    def __init__(self, native: _native.Model, kind: Kind) -> None:
        self._native, self._kind = native, kind

    def __repr__(self) -> str:
        return f"<lagwise.Model: {self._native}>"

    def predict(
        self,
        data: Source | None = None,
        *,
        horizon: int | None = None,
        future: Source | None = None,
        max_gap: int | None = None,
        cumulative: bool = False,
        paths: int | None = None,
        threads: int | None = None,
        parts: bool = False,
    ) -> Any:
        """Forecasts `horizon` steps, by default as many as were fitted for, or the rows of `future`.

        `data` is newer or corrected rows, which join the history for this call alone, with no refit. A time
        more than `max_gap` steps from all others is refused.
        The result is of the kind of `data` or `future`, or else of the table that was fitted on.
        With `parts`, it has the parts that add up to each forecast in place of its quantiles.
        `cumulative` and `paths` are as in `forecast`.
        """
        if horizon is not None and future is not None:
            raise TypeError("give `horizon` or `future`, not both")
        tables = [table for table in (data, future) if table is not None and not isinstance(table, str | PathLike)]
        joint = (cumulative, paths)
        result = self._native.predict(_optional(data), horizon, _optional(future), max_gap, joint, threads, parts)
        return imported(result, kind_of(tables[0]) if tables else self._kind)

    def update(self, data: Source, *, max_gap: int | None = None) -> None:
        """Adds newer or corrected rows to the history for good, with no refit. For single points, see `Monitor`."""
        self._native = self._native.changed(exported(data), max_gap, [], None)

    def remove(self, ids: Names) -> None:
        """Removes series from the history."""
        self._native = self._native.changed(None, None, listed(ids), None)

    def keep(self, steps: int) -> None:
        """From now on keeps at most `steps` steps of each series. `memory` is how many the model needs."""
        self._native = self._native.changed(None, None, [], steps)

    @property
    def memory(self) -> int | None:
        """The steps of each series to `keep`, if the model can say."""
        return self._native.memory()

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the file that `load` and the command's `predict` read, whole or not at all."""
        self._native.save(path)


@overload
def forecast(
    data: Table,
    horizon: int | None = None,
    *,
    future: Source | None = None,
    model: str | None = None,
    paths: int | None = None,
    **keywords: Unpack[ForecastKeywords],
) -> Table: ...
@overload
def forecast(
    data: str | PathLike[str],
    horizon: int | None = None,
    *,
    future: Source | None = None,
    model: str | None = None,
    paths: int | None = None,
    **keywords: Unpack[ForecastKeywords],
) -> Any: ...
def forecast(
    data: Source,
    horizon: int | None = None,
    *,
    future: Source | None = None,
    model: str | None = None,
    paths: int | None = None,
    **keywords: Unpack[ForecastKeywords],
) -> Any:
    """Fits a model, and forecasts `horizon` steps of every series, or exactly the rows of `future`.

    The result is a table of the kind of `data`: `id`, `time`, `forecast`, and a column such as `q0.1` for each
    quantile. With `cumulative`, each row is the total from the first step to its own. With `paths`, the result is
    so many sample paths instead: `id`, `time`, `path` and `value`.
    """
    if (horizon is None) == (future is None):
        raise TypeError("give either `horizon` or `future`")
    job = _read(data, encode(keywords, ForecastKeywords, horizon, one_model(model)))
    return imported(job.forecast(_optional(future), paths), kind_of(data))


def backtest(
    data: Source, horizon: int, *, model: Names | None = None, **keywords: Unpack[BacktestKeywords]
) -> Backtest[Any]:
    """Scores one or several models on forecasts from earlier origins. The tables are of the kind of `data`."""
    scores, forecasts = _read(data, encode(keywords, BacktestKeywords, horizon, model)).backtest()
    return Backtest(imported(scores, kind_of(data)), imported(forecasts, kind_of(data)))


def fit(data: Source, horizon: int, *, model: str | None = None, **keywords: Unpack[Keywords]) -> Model:
    """Fits a model for `horizon` steps, to predict with or to save."""
    return Model(_read(data, encode(keywords, Keywords, horizon, one_model(model))).fit(), kind_of(data))


def load(path: str | PathLike[str], *, kind: Kind = "pyarrow") -> Model:
    """Reads a file of `Model.save` or of the command's `fit`. `kind` is that of its forecasts."""
    if kind not in ("pandas", "polars", "pyarrow"):
        raise ValueError(f"`kind` is {kind!r}, but must be pandas, polars or pyarrow")
    return Model(_native.Model.load(path), kind)


def _read(data: Source, options: str) -> _native.Job:
    job = _native.Job(options, exported(data))
    logging.getLogger("lagwise").info("%s", job)
    return job


def _optional(table: Source | None) -> Source | None:
    return None if table is None else exported(table)
