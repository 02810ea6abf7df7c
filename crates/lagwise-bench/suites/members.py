"""The weight and backtest score of each member of the default forecaster, on every set's training part."""

from typing import Any

import pandas as pd
from harness import RELEASE, data, print_table, run

SECOND_SCALINGS = ["pooled trees on ratios", "pooled Tweedie trees", "pooled trees on a slow level"]


def members(row: Any) -> dict[str, str]:
    point = "median" if row.metric == "mase" else "mean"
    found = run(RELEASE / "members", data() / row.name / "train.csv.gz", row.horizon, point, row.seasons, row.known)
    return {
        "pooled trees, second scaling" if name in SECOND_SCALINGS else name: f"{weight:.0%} ({score:.2f})"
        for name, (weight, score) in found["members"].items()
    }


def main() -> None:
    sets = pd.read_csv(data() / "sets.csv", keep_default_na=False, dtype={"seasons": str})
    table = pd.DataFrame({f"`{row.name}`": members(row) for row in sets.itertuples()}).fillna("").T
    print_table(["set", *table.columns], table.itertuples())


if __name__ == "__main__":
    main()
