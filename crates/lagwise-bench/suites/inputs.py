"""Generated panels, which nothing was tuned on."""

from typing import Any

import numpy as np
import polars as pl

SEASON = 7


def panel(series: int, length: int, covariates: int = 0, levels: int = 0) -> pl.DataFrame:
    """Noisy seasonal series of different sizes, on whole-number times. The first three covariates move the target."""
    random, rows = np.random.default_rng(0), series * length
    ids, times = np.repeat(np.arange(series), length), np.tile(np.arange(length), series)
    shape = 10 + np.sin(times * 2 * np.pi / SEASON + ids) + np.sin(times / 50 + ids) + random.normal(0, 0.5, rows)
    columns: dict[str, Any] = {f"x{index}": random.normal(size=rows).round(2) for index in range(covariates)}
    target = (shape + 0.5 * sum(list(columns.values())[:3])) * (1 + ids % 97)
    if levels:
        columns["kind"] = np.char.add("k", (ids % levels).astype(str))
    return pl.DataFrame({"unique_id": ids, "ds": times, "y": target.round(2)} | columns)
