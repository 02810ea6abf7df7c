"""The command's `score`, `features`, `audit` and `reconcile`, which fit no model."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, Unpack

from . import _native
from ._flows import read
from ._frames import Form, Source, exported, imported, kind_of, optional, warn
from ._keywords import ReadingKeywords, encode, listed, plain_reader, to_json


class FeatureKeywords(ReadingKeywords, total=False):
    """The keywords of `features`."""

    events: Source | None
    config: str | PathLike[str] | Mapping[str, Any] | None


def score(forecast: Source, *, actual: Source, history: Source, **keywords: Unpack[ReadingKeywords]) -> Any:
    """Scores a forecast against the values that came: one row, with a column for each metric.

    The changes of `history` over its shortest season scale MASE and RMSSE. The keywords read it and `actual`.
    """
    readers = (encode(keywords, ReadingKeywords, None, None), plain_reader(keywords))
    scores, unmatched = _native.score(readers, exported(forecast), exported(actual), exported(history))
    warn([unmatched] if unmatched else [], depth=1)
    return imported(scores, Form(kind_of(forecast)))


def features(
    data: Source,
    horizon: int,
    *,
    lookback: int | None = None,
    lags: int | Sequence[int] = (),
    rolling: int | Sequence[int] = (),
    **keywords: Unpack[FeatureKeywords],
) -> Any:
    """A lag table that cannot see the future: `id`, `time`, the features and the target.

    `lookback` is so many last values at the origin, `lags` count back from the target's time, and `rolling` are the
    windows of means. With none of them, the seasons choose the features.
    """
    # Features need a model that has a table, whichever it is.
    job, form = read(data, encode(keywords, FeatureKeywords, horizon, "gbm"))
    columns = {"lookback": lookback, "lags": listed(lags), "rolling": listed(rolling)}
    return imported(job.features(to_json(columns)), form)


def audit(data: Source, horizon: int, **keywords: Unpack[ReadingKeywords]) -> Any:
    """One row for each column of a feature table that sees the future: `column` and `cause`."""
    findings = _native.audit(encode(keywords, ReadingKeywords, horizon, None), exported(data))
    return imported(findings, Form(kind_of(data)))


def reconcile(
    forecast: Source,
    hierarchy: Source,
    method: Literal["bottom-up", "top-down", "ols", "structural", "variance", "shrink"],
    *,
    history: Source | None = None,
    residuals: Source | None = None,
    model: str | None = None,
    proportions: Literal["historical", "average-share", "forecast"] | None = None,
    non_negative: bool | None = None,
    **keywords: Unpack[ReadingKeywords],
) -> Any:
    """Makes the forecasts of a hierarchy, a table of `id` and `parent`, add up.

    `top-down` shares by `history`, which the keywords read. `variance` and `shrink` need `residuals`: a backtest's
    `forecasts`, of which they use the first model, or `model`.
    """
    readers, base = (encode(keywords, ReadingKeywords, None, None), plain_reader(keywords)), exported(forecast)
    settings = {"method": method, "proportions": proportions, "non_negative": non_negative}
    reconciler = to_json({name: value for name, value in settings.items() if value is not None})
    tables = (base, exported(hierarchy))
    coherent = _native.reconcile(readers, reconciler, tables, optional(history), optional(residuals), model)
    return imported(coherent, Form.of(forecast, [base], ["id"]))
