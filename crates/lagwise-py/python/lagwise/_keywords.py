"""The keywords, which are the command's options, and the JSON that carries them to Rust."""

import json
import tomllib
from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypedDict

from . import _native
from ._frames import Source, exported

Names: TypeAlias = str | Sequence[str]


class _Reading(TypedDict, total=False):
    id: Names | None
    time: Names | None
    target: str | None
    known: Names | None
    observed: Names | None
    static: Names | None
    categorical: Names | None
    ignore: Names | None
    issued: str | PathLike[str] | None
    wide: bool
    zone: str | None
    gaps: Literal["missing", "zero"] | None
    every: str | None
    aggregate: Literal["sum", "mean"] | None
    encoding: str | None
    decimal: Literal["point", "comma"] | None
    date_order: Literal["day-first", "month-first", "year-first"] | None


class ReadingKeywords(_Reading, total=False):
    """The keywords of a call that reads a panel and fits nothing."""

    season: int | Sequence[int] | None
    threads: int | None


class Keywords(ReadingKeywords, total=False):
    """The keywords of `fit`. One that is absent or `None` has the command's default."""

    strategy: Literal["recursive", "direct", "pooled", "multi-output", "dirrec"] | None
    effort: Literal["fast", "normal", "best"] | None
    quantiles: float | Sequence[float] | None
    point: Literal["mean", "median"]
    allow_negative: bool
    events: Source | None
    holidays: str | None
    min: float | None
    max: float | None
    increasing: Names | None
    decreasing: Names | None
    hierarchy: Source | None
    config: str | PathLike[str] | Mapping[str, Any] | None
    seed: int


class ForecastKeywords(Keywords, total=False):
    """The keywords of `forecast`."""

    cumulative: bool


class BacktestKeywords(ForecastKeywords, total=False):
    """The keywords of `backtest`."""

    windows: int | None
    step: int | None
    gap: int
    sliding: int | None
    refit_every: int
    origins: Literal["shared", "from-end"] | None


_DIRECTIONS = ("increasing", "decreasing")
_LISTS = ("model", "id", "known", "observed", "static", "categorical", "ignore", "season", "quantiles", *_DIRECTIONS)
_FORMAT = ("encoding", "decimal", "date_order")
_OVER_CONFIG = ("strategy", "effort", "season", "quantiles", "point", "seed", "holidays", "min", "max", *_DIRECTIONS)


def listed(value: Any) -> list[Any]:
    """One value or several, as a list."""
    return list(value) if hasattr(value, "__iter__") and not isinstance(value, str) else [value]


def to_json(value: object) -> str:
    """JSON, with NumPy's numbers and arrays, paths and dates as what they stand for."""

    def plain(other: Any) -> Any:
        if hasattr(other, "tolist"):
            return other.tolist()
        return other.isoformat() if hasattr(other, "isoformat") else fspath(other)

    return json.dumps(value, default=plain, allow_nan=False)


def encode(keywords: Mapping[str, Any], allowed: type, horizon: int | None, model: Names | None) -> str:
    """The options of a job. `allowed` is the type that lists its keywords."""
    for name in sorted(keywords.keys() - allowed.__annotations__.keys()):
        raise TypeError(f"unexpected keyword argument {name!r}")
    given = {**keywords, "horizon": horizon, "model": model}
    options = {name: value for name, value in given.items() if value is not None}
    options.update({name: listed(options[name]) for name in _LISTS if name in options})
    reader = {name: options.pop(name) for name in _Reading.__annotations__ if name in options}
    if "time" in reader:
        reader["time"] = ",".join(listed(reader["time"]))

    config = _config(options.pop("config", {}))
    config.update({name: options.pop(name) for name in _OVER_CONFIG if name in options})
    if options.pop("allow_negative", False):
        config.pop("allow_negative", None)
        config["allow-negative"] = True
    file_format = to_json({name: reader[name] for name in _FORMAT if name in reader})
    if "hierarchy" in options:
        config["hierarchy"] = json.loads(_native.read_hierarchy(file_format, exported(options.pop("hierarchy"))))
    if "events" in options:
        events = json.loads(_native.read_events(file_format, exported(options.pop("events"))))
        config["events"] = [*config.get("events", []), *events]
    outer: dict[str, Any] = {name: options.pop(name) for name in ("horizon", "threads") if name in options}
    return to_json({**outer, "reader": reader, "job": {**options, "config": config}})


def _config(config: str | PathLike[str] | Mapping[str, Any]) -> dict[str, Any]:
    return dict(config) if isinstance(config, Mapping) else tomllib.loads(Path(config).read_text("utf-8-sig"))


def one_model(model: object) -> str | None:
    """Refuses the list of models that only a backtest takes."""
    if model is None or isinstance(model, str):
        return model
    raise TypeError("`model` must be one name; only `backtest` takes several")


def check_ahead(horizon: int | None, future: object) -> None:
    if (horizon is None) == (future is None):
        raise TypeError("give either `horizon` or `future`")


def plain_reader(keywords: Mapping[str, Any]) -> str:
    """A reader of the tables whose columns always have the same names, such as a forecast."""
    return to_json({name: keywords[name] for name in (*_FORMAT, "zone") if keywords.get(name) is not None})
