"""CSV into a panel, beside Polars' `read_csv` with date parsing and a sort, on the same threads."""

import argparse
import json
import math
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from harness import RELEASE, print_table, run

REPEATS = 2


def tables(rows: int) -> Iterator[tuple[str, pl.DataFrame]]:
    """Tables of `id,time,y` with this many rows, in the shapes that stress a reader differently."""
    row = pl.int_range(rows)
    values = np.random.default_rng(1).gamma(2.0, 50.0, rows).round(2)
    start = pl.lit(datetime(2020, 1, 1))
    daily = pl.select(
        id="item_" + (row // 1000).cast(pl.String),
        time=(start + pl.duration(days=row % 1000)).dt.date(),
        y=values,
    )
    yield "daily series of 1,000 rows", daily
    yield "the same, shuffled", daily.sample(fraction=1.0, shuffle=True, seed=1)
    yield "one series of minutes", pl.select(id=pl.lit("meter"), time=start + pl.duration(minutes=row), y=values)


def read_with_polars(path: Path) -> None:
    """Prints what the `read` program prints. It runs in a process of its own, so that its memory can be measured."""
    start = time.perf_counter()
    table = pl.read_csv(path, try_parse_dates=True).sort("id", "time")
    seconds = time.perf_counter() - start
    assert table["time"].dtype.is_temporal()
    series = table["id"].rle_id()[-1] + 1
    print(json.dumps({"seconds": seconds, "series": series, "total": table["y"].sum()}))


def fastest(repeats: int, threads: int, *command: object) -> dict[str, Any]:
    env = {"RAYON_NUM_THREADS": str(threads), "POLARS_MAX_THREADS": str(threads)}
    return min((run(*command, env=env) for _ in range(repeats)), key=lambda result: result["seconds"])


def compare(rows: int, repeats: int, threads: int) -> None:
    lines, ratios = [], []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, table in tables(rows):
            table.write_csv(path, datetime_format="%Y-%m-%d %H:%M:%S")
            ours = fastest(repeats, threads, RELEASE / "read", path)
            peer = fastest(repeats, threads, sys.executable, __file__, "--polars", path)
            if ours["series"] != peer["series"] or not math.isclose(ours["total"], peer["total"]):
                raise SystemExit(f"{name}: lagwise read {ours}, but Polars read {peer}")
            ratios.append(peer["seconds"] / ours["seconds"])
            seconds = [f"{result['seconds']:.2f}" for result in (ours, peer)]
            peaks = [f"{result['peak_mb'] * 2**20 / rows:.0f}" for result in (ours, peer)]
            lines.append([name, *seconds, f"{ratios[-1]:.1f}", *peaks])
    print(f"{rows:,} rows on {threads} threads, Polars {pl.__version__}; peak memory is the whole process's\n")
    print_table(
        ["table", "lagwise s", "Polars s", "times as fast", "lagwise bytes a row", "Polars bytes a row"],
        [*lines, ["geometric mean", "", "", f"{statistics.geometric_mean(ratios):.1f}", "", ""]],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="200,000 rows, once")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--polars", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.polars:
        read_with_polars(arguments.polars)
    elif arguments.quick:
        compare(200_000, 1, arguments.threads)
    else:
        compare(10_000_000, REPEATS, arguments.threads)


if __name__ == "__main__":
    main()
