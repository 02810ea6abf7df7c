"""The default forecaster on every set, beside the best peer chosen with hindsight and Chronos-2."""

import argparse
import sys
import tempfile
from statistics import geometric_mean, mean, median
from typing import Any

import pandas as pd
from harness import RELEASE, data, print_table, run

LEVELS = ",".join(str(tenth / 10) for tenth in range(1, 10))
TIMED_SETS = ["m3_yearly", "m3_quarterly", "m3_monthly", "m3_other", "m4_hourly", "nn5", "hospital"]


def forecast(row: Any, *options: object) -> dict[str, Any]:
    """Forecasts a set's test part with the command, and returns its scores and its seconds."""
    folder = data() / row.name
    declared = {"--season": row.seasons, "--known": row.known, "--observed": row.observed, "--static": row.static}
    words = [word for flag, names in declared.items() if names for word in (flag, ",".join(names.split()))]
    words += ["--point", "median" if row.metric == "mase" else "mean", "--future", folder / "test.csv.gz"]
    with tempfile.NamedTemporaryFile(suffix=".csv") as output:
        words += ["--timings", "--output", output.name]
        cost = run(RELEASE / "lagwise", "forecast", folder / "train.csv.gz", *words, *options)
        scores = run(sys.executable, data().parent / "score.py", folder, output.name)
    return scores | {"seconds": cost["fit"] + cost["predict"]}


def accuracy(sets: pd.DataFrame, effort: str) -> dict[str, float]:
    """Prints the table, and returns each set's seconds on one thread."""
    peers = pd.read_csv(data().parent / "peer_scores.csv").set_index(["set", "model"])
    rows, relative, pinballs, coverages, seconds = [], [], [], [], {}
    for row in sets.itertuples():
        threads = ["--threads", "1"] if row.name in TIMED_SETS else []
        ours = forecast(row, "--quantiles", LEVELS, "--effort", effort, *threads)
        theirs = peers.loc[row.name][row.metric]
        errors = [ours[row.metric], theirs.drop("chronos-2").min(), theirs["chronos-2"]]
        pinball = [ours["scaled_pinball"], peers.loc[row.name, "chronos-2"].scaled_pinball]
        relative.append([error / theirs["snaive"] for error in errors])
        pinballs.append(pinball[0] / pinball[1])
        coverages.append(ours["coverage_80"])
        seconds[row.name] = ours["seconds"]
        rows.append(
            [f"`{row.name}`", row.metric.upper(), *(f"{error:.3f}" for error in errors)]
            + [f"{errors[0] / errors[1] - 1:+.1%}", f"{pinball[0]:.3f} / {pinball[1]:.3f}", f"{coverages[-1]:.0%}"]
        )
    means = [geometric_mean(column) for column in zip(*relative, strict=True)]
    rows.append(
        ["geometric mean", "÷ seasonal naive", *(f"**{ratio:.3f}**" for ratio in means)]
        + [f"{means[0] / means[1] - 1:+.1%}", f"**{geometric_mean(pinballs):.3f}**", f"{mean(coverages):.0%}"]
    )
    gains = [ours / best - 1 for ours, best, _ in relative]
    rows.append(["median", "", "", "", "", f"{median(gains):+.1%}", f"{median(pinballs):.3f}", ""])
    rows.append(["worst", "", "", "", "", f"{max(gains):+.1%}", f"{max(pinballs):.3f}", ""])
    header = ["set", "metric", "lagwise", "best peer", "Chronos-2", "against best peer"]
    print_table([*header, "scaled pinball, ours / Chronos-2", "80% coverage"], rows)
    return seconds


def speed(seconds: dict[str, float]) -> None:
    """The same runs' times beside statsforecast's `ets` alone, which also gives nine quantiles."""
    names = [name for name in TIMED_SETS if name in seconds]
    theirs = [run(sys.executable, data().parent / "peers.py", data() / name, "ets")["seconds"] for name in names]
    ours = [seconds[name] for name in names]
    print_table(
        ["seconds on one thread", *(f"`{name}`" for name in names), "total"],
        (
            [label, *(f"{time:.1f}" for time in [*times, sum(times)])]
            for label, times in [("lagwise `auto`", ours), ("statsforecast `ets`", theirs)]
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="two small sets only")
    parser.add_argument("--effort", default="normal")
    parser.add_argument("--no-speed", action="store_true", help="do not time statsforecast")
    args = parser.parse_args()
    sets = pd.read_csv(data() / "sets.csv", keep_default_na=False, dtype={"seasons": str})
    seconds = accuracy(sets[sets.name.isin(["m3_yearly", "m3_other"])] if args.quick else sets, args.effort)
    if not args.no_speed:
        speed(seconds)


if __name__ == "__main__":
    main()
