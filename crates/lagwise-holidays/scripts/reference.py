"""Reads Python's `holidays` package: each calendar's days under stable names, and the years that are complete."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple
from unittest.mock import patch

import holidays
from holidays.groups.eastern import EasternCalendarHolidays
from holidays.version import __version__

VERSION = "0.111"
YEARS = range(1970, 2061)
# The last year for which that version has days that were announced. A holiday that stops later has run out of dates.
LAST_ANNOUNCED = 2027
# A holiday that came in each of so many years in a row is a yearly one.
YEARLY = 5
# How many days a substituted day may lie from the holiday that it is named after.
REACH = 7

ESTIMATED = re.compile(r" \(estimated\)|, estimated(?=\))")
OBSERVED = re.compile(
    r"^(Day off for|Alternative holiday for|Monday following) "
    r"| \((observed|in lieu|substitute day|additional holiday)\)$|(?<=Day) Transfer$"
)
NAMELESS = re.compile(r"Day off \(substituted from |Bridge (Public )?Holiday$|.*(In-Lieu|Replacement) Holiday$")


class Day(NamedTuple):
    date: date
    name: str
    observed: bool


@dataclass
class Calendar:
    years: range
    days: set[Day]


def read(country: str, region: str | None) -> Calendar:
    """The public holidays of a country or one of its regions."""
    if __version__ != VERSION:
        raise SystemExit(f"this needs holidays=={VERSION}, not {__version__}")
    with warnings.catch_warnings(action="ignore"), failed_lookups() as failures:
        kept, nominal = (
            holidays.country_holidays(country, region, YEARS, expand=False, observed=observed, language="en_US")
            for observed in (True, False)
        )
    days = named_days(kept, nominal)
    years = complete_years(kept, days, {(kept.tr(name), year) for name, year in failures})
    return Calendar(years, {day for day in days if day.date.year in years})


@contextmanager
def failed_lookups() -> Iterator[set[tuple[str, int]]]:
    """Collects each (name, year) that a lunar table has no date for. The package leaves those out silently."""
    failures: set[tuple[str, int]] = set()
    add = EasternCalendarHolidays._add_eastern_calendar_holiday

    def record(self: Any, name: str, found: tuple[date | None, bool], **options: Any) -> Any:
        if found[0] is None:
            failures.add((name, self._year))
        return add(self, name, found, **options)

    with patch.object(EasternCalendarHolidays, add.__name__, record):
        yield failures


def entries(source: holidays.HolidayBase) -> set[tuple[date, str]]:
    return {(day, ESTIMATED.sub("", name)) for day in source for name in source.get_list(day)}


def named_days(kept: holidays.HolidayBase, nominal: holidays.HolidayBase) -> set[Day]:
    """Names each day after its holiday. `nominal` is the same calendar without its rules for observed days."""
    after, before = entries(kept), entries(nominal)
    moved = {(day.year, name) for day, name in before - after}
    named = {(day.year, name) for day, name in before}
    # Elsewhere, a name that starts so is a holiday of its own.
    day_after = "Day after the " if "Day after" in kept.tr(getattr(kept, "observed_label", "")) else ""
    days, nameless = set(), []
    for day, name in after:
        is_added = (day, name) not in before and (day.year, name) not in moved
        base = OBSERVED.sub("", name.removeprefix(day_after) if is_added else name)
        if NAMELESS.match(base) or (is_added and base == name and (day.year, name) not in named):
            nameless.append((day, is_added))
        else:
            days.add(Day(day, base, is_added or base != name))

    proper = [day for day in days if not day.observed]
    for day, makes_up_for_weekend in nameless:
        near = (
            (makes_up_for_weekend and not kept.is_weekend(other.date), abs(other.date - day), other)
            for other in proper
            if abs((other.date - day).days) <= REACH
        )
        nearest = min(near, default=None)
        days.add(Day(day, nearest[2].name if nearest else "Day off", True))
    return days - {day._replace(observed=True) for day in proper}


def complete_years(source: holidays.HolidayBase, days: set[Day], failures: set[tuple[str, int]]) -> range:
    """The years for which the package claims the calendar, less those before or after one of its tables."""
    first, last = max(YEARS[0], source.start_year), min(YEARS[-1], source.end_year)
    years_of: dict[str, set[int]] = defaultdict(set)
    for day in days:
        if not day.observed:
            years_of[day.name].add(day.date.year)
    for name, year in failures:
        # A gap inside a table is a lunar holiday that falls twice in a neighbouring year.
        if year < min(years_of.get(name, [LAST_ANNOUNCED])):
            first = max(first, year + 1)
    for years in years_of.values():
        end = max(years)
        if LAST_ANNOUNCED < end < YEARS[-1] - 1 and years.issuperset(range(end - YEARLY + 1, end)):
            last = min(last, end)
    return range(first, last + 1)
