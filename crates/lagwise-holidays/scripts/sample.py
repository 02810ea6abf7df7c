"""Writes `tests/sample.txt` straight from the `holidays` package: a code, a year, and `MMDD names` for each day."""

from pathlib import Path

import holidays

YEARS = {
    "AE": [2000, 2033], "AR": [2023], "AU-VIC": [2027], "BR-SP": [2025], "CA-QC": [2018], "CH-ZH": [1999],
    "CN": [2020, 2024], "DE-BY": [2017], "EG": [2022], "ES-CT": [2024], "ET": [2023], "FR-57": [2060],
    "GB-SCT": [2022], "GR": [2021], "HK": [2026], "ID": [2016], "IL": [2024], "IN-MH": [2035], "IR": [2025],
    "JP": [1973, 2026], "KR": [2025], "LK": [2023], "MX": [1970], "MY-10": [2019], "NG": [2045],
    "NZ-AUK": [2052], "RU": [2024], "SA": [2008], "TH": [2021], "TR": [2006], "US": [2021], "US-TX": [1985],
    "VN": [2023], "ZA": [2016],
}  # fmt: skip


def line(code: str, year: int) -> str:
    country, _, region = code.partition("-")
    days = holidays.country_holidays(country, region or None, year, language="en_US")
    return "|".join([code, str(year), *(f"{day:%m%d} {names}" for day, names in sorted(days.items()))]) + "\n"


if __name__ == "__main__":
    text = "".join(line(code, year) for code, years in YEARS.items() for year in years)
    (Path(__file__).parents[1] / "tests" / "sample.txt").write_text(text, encoding="utf-8", newline="\n")
