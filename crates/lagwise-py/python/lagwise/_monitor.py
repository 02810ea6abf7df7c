"""Series that arrive point by point, and the command's `detect`."""

from collections.abc import Mapping, Sequence
from datetime import date
from operator import index
from os import PathLike
from typing import Any, NamedTuple, Self, SupportsIndex, TypedDict, Unpack

from . import _native
from ._flows import Model
from ._frames import Form, Kind, Source, exported, imported, warn
from ._ids import USUAL_NAMES
from ._keywords import ReadingKeywords, _Reading, encode, listed, to_json

_NAMED_REFUSALS = 5


class MonitorKeywords(TypedDict, total=False):
    """The settings of a monitor. One that is absent or `None` has the command's default."""

    rate: float | None
    season: int | Sequence[int] | None
    counters: bool | None
    quantiles: float | Sequence[float] | None
    max_series: int | None
    max_gap: int | None
    expire_after: int | None


class DetectKeywords(MonitorKeywords, _Reading, total=False):
    """The keywords of `detect`."""


class Verdict(NamedTuple):
    """What a monitor says of one value. Unless it was judged, the last four numbers are NaN."""

    status: str
    """`ordinary`, `spike`, `shift`, `warming-up`, `skipped`, `repeated` or `late`."""
    time: str
    """The step that the value was snapped to, in ISO 8601."""
    value: float
    expected: float
    low: float
    high: float
    score: float

    @property
    def is_alarm(self) -> bool:
        """Whether it is a spike or a shift."""
        return self.status in ("spike", "shift")


class Monitor:
    """Judges and forecasts series point by point. Threads may share it, and it pickles as its model file.

    Its steps are `every` long, such as `"5min"`, or else are whole numbers. With `follow`, the steps, the expected
    values and the forecasts are those of a fitted model.
    """

    def __init__(
        self,
        every: str | None = None,
        *,
        zone: str | None = None,
        follow: Model | None = None,
        **keywords: Unpack[MonitorKeywords],
    ) -> None:
        if follow is not None and (every, zone) != (None, None):
            raise TypeError("a model that is followed has its own `every` and `zone`")
        settings, reader = _split({**keywords, "every": every, "zone": zone})
        self._native = _native.Monitor.start(settings, reader, None if follow is None else follow._native)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Reads a file of `save`, or of the command's `detect --state`."""
        monitor = cls.__new__(cls)
        monitor._native = _native.Monitor.load(path)
        return monitor

    def save(self, path: str | PathLike[str]) -> None:
        """Writes its state, whole or not at all."""
        self._native.save(path)

    def push(self, id: str, time: date | str | SupportsIndex, value: float, *, resume: bool = False) -> Verdict:
        """Judges a value, and then takes it in. `resume` vouches for a time that is far ahead."""
        moment = time.isoformat() if isinstance(time, date) else time if isinstance(time, str) else index(time)
        status, snapped, numbers = self._native.push(id, moment, value, resume)
        return Verdict(status, snapped, *numbers)

    def forecast(self, id: str, steps: int, *, kind: Kind = "pyarrow") -> Any:
        """The steps after a series' last point, as a table of this kind."""
        return imported(self._native.forecast(id, steps), Form(kind))

    def remove(self, id: str) -> bool:
        """Forgets a series, and tells whether there was one."""
        return self._native.remove(id)

    def expire(self, steps: int) -> list[str]:
        """Forgets the series that are more than `steps` steps behind the latest, and gives their ids."""
        return self._native.expire(steps)

    @property
    def ids(self) -> list[str]:
        """The series' ids, in order."""
        return self._native.ids()

    def __len__(self) -> int:
        return len(self._native)

    def __repr__(self) -> str:
        return f"<lagwise.Monitor: {self._native}>"


def detect(
    data: Source,
    *,
    state: str | PathLike[str] | None = None,
    follow: Model | None = None,
    **keywords: Unpack[DetectKeywords],
) -> Any:
    """Judges each value from earlier ones alone, and gives one row an alarm, in a table of the kind of `data`.

    The columns are `id`, `time`, `y`, `expected`, `low`, `high` and `kind`. It resumes from `state` if that file
    exists, and saves to it.
    """
    settings, reader = _split(keywords)
    model = None if follow is None else follow._native
    source = exported(data)
    alarms, refusals = _native.detect(source, settings, reader, state, model)
    if refusals:
        warn([f"{len(refusals)} rows were refused: {'; '.join(refusals[:_NAMED_REFUSALS])}"], depth=1)
    return imported(alarms, _form(data, source, keywords))


def changes(data: Source, **keywords: Unpack[ReadingKeywords]) -> Any:
    """The spikes, shocks and shifts of whole histories, with hindsight: `id`, `from`, `to`, `size` and `kind`."""
    source = exported(data)
    found = _native.changes(source, encode(keywords, ReadingKeywords, None, None))
    return imported(found, _form(data, source, keywords))


def _form(data: Source, source: Source, keywords: Mapping[str, Any]) -> Form:
    usual = [name for name in USUAL_NAMES if name in getattr(source, "column_names", ())]
    return Form.of(data, [source], listed(keywords.get("id") or usual[:1]))


def _split(keywords: Mapping[str, Any]) -> tuple[str, str]:
    """The monitor's settings and the reader's, as JSON."""
    for name in sorted(keywords.keys() - DetectKeywords.__annotations__.keys()):
        raise TypeError(f"unexpected keyword argument {name!r}")
    lists = ("id", "known", "observed", "static", "categorical", "ignore", "season", "quantiles")
    given = {name: listed(value) if name in lists else value for name, value in keywords.items() if value is not None}
    reader = {name: given.pop(name) for name in _Reading.__annotations__ if name in given}
    return to_json({"seasons" if name == "season" else name: value for name, value in given.items()}), to_json(reader)
