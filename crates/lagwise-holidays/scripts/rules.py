"""Finds few rules that give exactly a set of dates. `src/rule.rs` reads them, and describes their text."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from functools import cache
from typing import NamedTuple

from dateutil.easter import EASTER_ORTHODOX, easter
from holidays.calendars.buddhist import _BuddhistLunisolar
from holidays.calendars.chinese import _ChineseLunisolar
from holidays.calendars.hebrew import _HebrewLunisolar
from holidays.calendars.hindu import _HinduLunisolar
from holidays.calendars.islamic import _IslamicLunar
from reference import YEARS

WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
# The most days between a holiday and its feast: from Carnival to Sacred Heart, and a week of a lunar festival.
EASTER_REACH, LUNAR_REACH = 70, 6
# A rule that gives fewer dates is longer than they are.
FEWEST_DATES = 3


def movable_feasts() -> dict[str, list[date]]:
    feasts = {
        "easter": [easter(year) for year in YEARS],
        "orthodox_easter": [easter(year, EASTER_ORTHODOX) for year in YEARS],
    }
    for calendar in (_IslamicLunar, _ChineseLunisolar, _HinduLunisolar, _HebrewLunisolar, _BuddhistLunisolar):
        for key, table in vars(calendar).items():
            if key.endswith("_DATES"):
                found = [(year, table[year]) for year in YEARS if table.get(year)]
                listed = [(year, days if isinstance(days[0], tuple) else [days]) for year, days in found]
                name = key.removesuffix("_DATES").lower()
                feasts.setdefault(name, sorted(date(year, *day) for year, days in listed for day in days))
    return feasts


FEASTS = movable_feasts()


class Rule(NamedTuple):
    """A day of the year or a feast, so many days on, and then `=` only on a weekday or `>` on to the next such."""

    anchor: str
    offset: int = 0
    relation: str = ""
    weekday: int = 0

    def __str__(self) -> str:
        offset = f"{self.offset:+}" if self.offset else ""
        return self.anchor + offset + (self.relation and self.relation + WEEKDAYS[self.weekday])


@cache
def dates_of(rule: Rule) -> list[date]:
    anchors = FEASTS.get(rule.anchor) or [date.fromisoformat(f"{year}{rule.anchor}") for year in YEARS]
    days = [anchor + timedelta(rule.offset) for anchor in anchors]
    if rule.relation == ">":
        return [day + timedelta((rule.weekday - day.weekday()) % 7) for day in days]
    return [day for day in days if not rule.relation or day.weekday() == rule.weekday]


@cache
def near_feasts() -> dict[date, list[Rule]]:
    near = defaultdict(list)
    for name, days in FEASTS.items():
        reach = EASTER_REACH if name.endswith("easter") else LUNAR_REACH
        for offset in range(-reach, reach + 1):
            for day in days:
                near[day + timedelta(offset)].append(Rule(name, offset))
    return near


@cache
def rules_for(day: date) -> frozenset[Rule]:
    """Every rule that gives this day."""
    week = [f"{day - timedelta(back):%m%d}" for back in range(7)]
    plain = [Rule(week[0]), *near_feasts()[day]]
    rules = plain + [rule._replace(relation="=", weekday=day.weekday()) for rule in plain]
    rules += [Rule(anchor, 0, ">", day.weekday()) for anchor in week]
    return frozenset(rule for rule in rules if rule.anchor != "0229")


def stretches(rule: Rule, days: frozenset[date]) -> Iterator[list[date]]:
    """The rule's dates in each run of years in which all of them are among `days`."""
    wrong = {day.year for day in dates_of(rule) if day not in days}
    stretch: list[date] = []
    for day in dates_of(rule):
        if day.year not in wrong:
            stretch.append(day)
        elif stretch:
            yield stretch
            stretch = []
    if stretch:
        yield stretch


@cache
def cover(days: frozenset[date]) -> list[str]:
    """Rules with their years, the one that gives most first, and then the dates that are left."""
    counts = Counter(rule for day in days for rule in rules_for(day))
    rules = sorted((rule for rule, count in counts.items() if count >= FEWEST_DATES), key=lambda r: (len(str(r)), r))
    options = [(rule, stretch) for rule in rules for stretch in stretches(rule, days)]
    left, terms = set(days), []
    while options := [option for option in options if len(left.intersection(option[1])) >= FEWEST_DATES]:
        rule, stretch = max(options, key=lambda option: len(left.intersection(option[1])))
        terms.append(f"{rule}:{stretch[0].year}-{stretch[-1].year}")
        left.difference_update(stretch)
    return terms + [f"{day:%Y%m%d}" for day in sorted(left)]
