"""Writes `src/table.txt`, whose format `src/table.rs` describes, from Python's `holidays` package."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from pathlib import Path

import holidays
from holidays.registry import COUNTRIES
from reference import VERSION, Calendar, Day, read
from rules import FEASTS, cover, rules_for

NATION = "."
ISO_REGION = re.compile("[A-Z0-9]{1,3}")


def with_latest_names(days: set[Day]) -> set[Day]:
    """Renames a holiday whose dates another continues from the next year on, as a King's Birthday does a Queen's."""
    dates: dict[str, list[date]] = defaultdict(list)
    for day in sorted(day for day in days if not day.observed):
        dates[day.name].append(day.date)
    yearly = {name: own for name, own in dates.items() if len(own) > 1}
    latest: dict[str, str] = {}
    for old, before in sorted(yearly.items(), key=lambda item: item[1][-1], reverse=True):
        for new, after in yearly.items():
            if after[0].year == before[-1].year + 1:
                shared = frozenset.intersection(*map(rules_for, before[-3:] + after[:3]))
                if any(rule.relation != "=" for rule in shared):
                    latest.setdefault(old, latest.get(new, new))
    renamed = {day._replace(name=latest.get(day.name, day.name)) for day in days}
    return renamed - {day._replace(observed=True) for day in renamed if not day.observed}


def calendars_of(country: str) -> dict[str, Calendar]:
    calendars = {NATION: read(country, None)}
    for region in holidays.country_holidays(country).subdivisions:
        calendar = read(country, region)
        # The package also has zones that differ only in their school holidays.
        if ISO_REGION.fullmatch(region) or calendar != calendars[NATION]:
            calendars[region] = calendar
    return calendars


def country_lines(codes: list[str]) -> Iterator[str]:
    calendars = calendars_of(codes[0])
    yield ",".join(codes)
    spans = {region: f"{calendar.years[0]}-{calendar.years[-1]}" for region, calendar in calendars.items()}
    yield ",".join(
        region if span == spans[NATION] and region != NATION else f"{region}:{span}" for region, span in spans.items()
    )

    regions_of: dict[tuple[str, bool, str], list[str]] = defaultdict(list)
    for region, calendar in calendars.items():
        dates = defaultdict(set)
        for day in with_latest_names(calendar.days):
            dates[day.name, day.observed].add(day.date)
        for (name, observed), days in dates.items():
            for term in cover(frozenset(days)):
                regions_of[name, observed, term].append(region)
    lines = defaultdict(list)
    for (name, observed, term), regions in regions_of.items():
        others = [region for region in calendars if region not in regions]
        where = "!" + ",".join(others) if len(others) < len(regions) else ",".join(regions)
        lines[name, "observed" if observed else "", where].append(term)
    for key, terms in sorted(lines.items()):
        yield "|".join([*key, " ".join(terms)])


def main() -> None:
    countries = sorted([code for code in names[1:] if code.isupper()] for names in COUNTRIES.values())
    blocks = ["\n".join(country_lines(codes)) for codes in countries]
    used = set(re.findall(r"[| ]([a-z_]+)(?=[-+=:])", "\n".join(blocks)))
    feasts = "\n".join(
        f"{name}|{' '.join(f'{day:%Y%m%d}' for day in FEASTS[name])}" for name in sorted(used & FEASTS.keys())
    )
    credit = f"Written by scripts/generate.py from holidays {VERSION}, under the MIT licence in LICENSE-HOLIDAYS."
    table = Path(__file__).parents[1] / "src" / "table.txt"
    table.write_text("\n\n".join([credit, feasts, *blocks]) + "\n", encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
