"""The default forecaster on every set, beside the best peer chosen with hindsight and Chronos-2."""

import argparse
import math
import tempfile
from pathlib import Path
from statistics import geometric_mean, mean, median
from typing import Any

import peers
import sets
from harness import RELEASE, print_table, run

PRETRAINED = "chronos-2"
TIMED_SETS = ["m3_yearly", "m3_quarterly", "m3_monthly", "m3_other", "m4_hourly", "nn5", "hospital"]


def forecast(source: sets.DataSet, *options: object) -> dict[str, Any]:
    """Forecasts a set's test part with the command, and returns its scores and its seconds."""
    words: list[object] = [*sets.role_options(source.columns), "--season", ",".join(map(str, source.seasons))]
    words += ["--point", "median" if source.metric == "mase" else "mean", "--future", source.file("test")]
    words += ["--quantiles", ",".join(map(str, sets.DECILES)), "--timings"]
    with tempfile.NamedTemporaryFile(suffix=".csv") as output:
        cost = run(RELEASE / "lagwise", "forecast", source.file("train"), *words, "--output", output.name, *options)
        return source.score(sets.read(Path(output.name))) | {"seconds": cost["fit"] + cost["predict"]}


def figure(value: float) -> str:
    """A dash stands for a score of Chronos-2 that was not recorded."""
    return "–" if math.isnan(value) else f"{value:.3f}"


def accuracy(names: list[str], effort: str) -> dict[str, float]:
    """Prints the table, and returns each set's seconds, which are on one thread for the timed sets."""
    recorded = peers.recorded()
    rows, relative, pinballs, coverages, seconds = [], [], [], [], {}
    for source in map(sets.load, names):
        ours = forecast(source, "--effort", effort, *(["--threads", "1"] if source.name in TIMED_SETS else []))
        theirs = recorded.loc[source.name]
        pretrained = theirs.reindex([PRETRAINED]).iloc[0]
        best = theirs[source.metric].drop(PRETRAINED, errors="ignore").min()
        errors = [ours[source.metric], best, pretrained[source.metric]]
        pinball = [ours["scaled_pinball"], pretrained.scaled_pinball]
        relative.append([error / theirs[source.metric]["snaive"] for error in errors])
        pinballs.append(pinball[0] / pinball[1])
        coverages.append(ours["coverage_80"])
        seconds[source.name] = ours["seconds"]
        rows.append(
            [f"`{source.name}`", source.metric.upper(), *map(figure, errors), f"{errors[0] / best - 1:+.1%}"]
            + [" / ".join(map(figure, pinball)), f"{coverages[-1]:.0%}"]
        )
    means = [geometric_mean(column) for column in zip(*relative, strict=True)]
    rows.append(
        ["geometric mean", "÷ seasonal naive", *(f"**{figure(ratio)}**" for ratio in means)]
        + [f"{means[0] / means[1] - 1:+.1%}", f"**{figure(geometric_mean(pinballs))}**", f"{mean(coverages):.0%}"]
    )
    gains = [ours / best - 1 for ours, best, _ in relative]
    rows.append(["median", "", "", "", "", f"{median(gains):+.1%}", figure(median(pinballs)), ""])
    rows.append(["worst", "", "", "", "", f"{max(gains):+.1%}", figure(max(pinballs)), ""])
    header = ["set", "metric", "lagwise", "best peer", "Chronos-2", "against best peer"]
    print_table([*header, "scaled pinball, ours / Chronos-2", "80% coverage"], rows)
    return seconds


def speed(seconds: dict[str, float]) -> None:
    """The same runs' times beside statsforecast's `ets` alone, which also gives nine quantiles."""
    names = [name for name in TIMED_SETS if name in seconds]
    theirs = [peers.in_own_process(name, "ets")["seconds"] for name in names]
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
    seconds = accuracy(["m3_yearly", "m3_other"] if args.quick else list(sets.catalogue().index), args.effort)
    if not args.no_speed:
        speed(seconds)


if __name__ == "__main__":
    main()
