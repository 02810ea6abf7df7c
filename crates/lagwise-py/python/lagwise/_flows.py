"""The command's `forecast`, `backtest`, `fit` and `predict`, on tables in memory."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from typing import Any, Generic, NamedTuple, TypeVar, Unpack, overload

from . import _native
from ._frames import ArrowTable, Form, Kind, Source, exported, imported, optional
from ._keywords import BacktestKeywords, ForecastKeywords, Keywords, Names, check_ahead, encode, listed, one_model

_LOGGER = logging.getLogger("lagwise")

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

    def __init__(self, native: _native.Model, form: Form) -> None:
        self._native, self._form = native, form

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
        newer, rows = optional(data), optional(future)
        result = self._native.predict(newer, horizon, rows, max_gap, (cumulative, paths, parts), threads)
        form, names = self._form.including(newer).including(rows), self._native.id_names()
        for table, own in [(future, rows), (data, newer)]:
            if table is not None and not isinstance(table, str | PathLike):
                # A table of some series cannot give the id columns of all.
                given = Form.of(table, [own], names if len(names) == 1 else [])
                form = replace(given, ids=form.ids or given.ids)
        return imported(result, form)

    def update(self, data: Source, *, max_gap: int | None = None) -> None:
        """Adds newer or corrected rows to the history for good, with no refit. For single points, see `Monitor`."""
        newer = exported(data)
        self._native, self._form = self._native.changed(newer, max_gap, [], None), self._form.including(newer)

    def remove(self, ids: str | int | Iterable[str | int]) -> None:
        """Removes series from the history."""
        self._native = self._native.changed(None, None, [str(one) for one in listed(ids)], None)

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
    parts: bool = False,
    memory: str | int | None = None,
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
    parts: bool = False,
    memory: str | int | None = None,
    **keywords: Unpack[ForecastKeywords],
) -> Any: ...
def forecast(
    data: Source,
    horizon: int | None = None,
    *,
    future: Source | None = None,
    model: str | None = None,
    paths: int | None = None,
    parts: bool = False,
    memory: str | int | None = None,
    **keywords: Unpack[ForecastKeywords],
) -> Any:
    """Fits a model, and forecasts `horizon` steps of every series, or exactly the rows of `future`.

    The result is a table of the kind of `data`: `id`, `time`, `forecast`, and a column such as `q0.1` for each
    quantile. With `cumulative`, each row is the total from the first step to its own. With `paths`, the result is
    so many sample paths instead: `id`, `time`, `path` and `value`. With `parts`, it has the parts that add up to each
    forecast in place of its quantiles. With `memory`, such as `"2GB"`, a file is worked through in partitions.
    """
    check_ahead(horizon, future)
    options, rows = encode(keywords, ForecastKeywords, horizon, one_model(model)), optional(future)
    if memory is None:
        job, form = read(data, options, rows)
        return imported(job.forecast(rows, paths, parts), form)
    if paths is not None or parts:
        raise ValueError("with `memory` there are no `paths` or `parts`")
    source = exported(data)
    result, summary, names = _native.forecast_within(options, source, rows, str(memory))
    _LOGGER.info("%s", summary)
    return imported(result, Form.of(data, [source, rows], names))


def backtest(
    data: Source,
    horizon: int,
    *,
    model: Names | None = None,
    memory: str | int | None = None,
    **keywords: Unpack[BacktestKeywords],
) -> Backtest[Any]:
    """Scores one or several models on forecasts from earlier origins. The tables are of the kind of `data`."""
    options = encode(keywords, BacktestKeywords, horizon, model)
    if memory is None:
        job, form = read(data, options)
        scores, forecasts = job.backtest()
    else:
        source = exported(data)
        (scores, forecasts), summary, names = _native.backtest_within(options, source, str(memory))
        _LOGGER.info("%s", summary)
        form = Form.of(data, [source], names)
    return Backtest(imported(scores, form), imported(forecasts, form))


def fit(data: Source, horizon: int, *, model: str | None = None, **keywords: Unpack[Keywords]) -> Model:
    """Fits a model for `horizon` steps, to predict with or to save."""
    job, form = read(data, encode(keywords, Keywords, horizon, one_model(model)))
    return Model(job.fit(), form)


def load(path: str | PathLike[str], *, kind: Kind = "pyarrow") -> Model:
    """Reads a file of `Model.save` or of the command's `fit`. `kind` is that of its forecasts."""
    if kind not in ("pandas", "polars", "pyarrow"):
        raise ValueError(f"`kind` is {kind!r}, but must be pandas, polars or pyarrow")
    return Model(_native.Model.load(path), Form(kind))


def read(data: Source, options: str, future: Source | None = None) -> tuple[_native.Job, Form]:
    """A job on a table, and the form of its results. `future` has been exported."""
    source = exported(data)
    job = _native.Job(options, source)
    _LOGGER.info("%s", job)
    return job, Form.of(data, [source, future], job.id_names())
