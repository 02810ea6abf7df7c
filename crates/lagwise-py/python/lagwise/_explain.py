"""The command's `describe` and its report."""

import html
from dataclasses import dataclass
from os import PathLike
from typing import Unpack

from . import _native
from ._flows import read
from ._frames import Source, optional, warn
from ._keywords import BacktestKeywords, Keywords, Names, check_ahead, encode, one_model


@dataclass(frozen=True, repr=False)
class Report:
    """A page with no scripts or links. A notebook shows it."""

    html: str

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the page, whole or not at all."""
        _native.write_text(path, self.html)

    def _repr_html_(self) -> str:
        # In a frame of its own, its styles leave the notebook's alone.
        style = "width: 100%; height: 48rem; border: 0"
        return f'<iframe sandbox title="lagwise report" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'

    def __repr__(self) -> str:
        return f"<lagwise.Report: {len(self.html):,} characters of HTML>"


def report(
    data: Source,
    horizon: int | None = None,
    *,
    future: Source | None = None,
    model: Names | None = None,
    **keywords: Unpack[BacktestKeywords],
) -> Report:
    """Plots of the first model's forecast and its parts, and a backtest of all the models."""
    check_ahead(horizon, future)
    job, _ = read(data, encode(keywords, BacktestKeywords, horizon, model))
    page, failure = job.report(optional(future))
    warn([f"the report has no backtest: {failure}"] if failure else [], depth=1)
    return Report(page)


def describe(
    data: Source,
    horizon: int | None = None,
    *,
    future: Source | None = None,
    model: str | None = None,
    **keywords: Unpack[Keywords],
) -> str:
    """Every stage, member and setting that `forecast` would use, as TOML for `config`."""
    check_ahead(horizon, future)
    job, _ = read(data, encode(keywords, Keywords, horizon, one_model(model)))
    return job.describe(optional(future))
