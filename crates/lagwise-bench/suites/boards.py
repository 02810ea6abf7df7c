"""The default forecaster on tasks of fev-bench and GIFT-Eval, beside the scores that those leaderboards publish."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import pandas as pd
import sets
from harness import RELEASE, data, print_table, run

BOARDS = {"fev-bench": "fev-bench", "gift-eval": "GIFT-Eval"}
METRICS = {"mase": "MASE", "loss": "quantile loss"}
# The prefixes of the published scores' columns in tasks.csv.
RIVALS = {"chronos": "Chronos-2", "unpretrained": "no pretraining"}
# Rows are averaged within these groups first, and then the groups are.
GROUPS = {"points": [], "windows": ["window"], "series": ["window", "id"]}
# A task is named where we are further behind Chronos-2 than this.
BEHIND = 1.1
# Coverage of the 80% interval that counts as near enough.
COVERAGE = (0.72, 0.88)


def table_of(task: Any) -> pd.DataFrame:
    """A task's rows. Cells stay text, so that the command reads what the file holds."""
    path = data() / "boards" / task.data
    files = [path / f"{part}.csv.gz" for part in ("train", "test")] if path.is_dir() else [path]
    parts = [pd.read_csv(file, dtype=str, keep_default_na=False, na_values="") for file in files]
    return pd.concat(parts, ignore_index=True)


def windows(task: Any) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """The history and the rows to forecast of each window. The last one ends with each series, and none overlap."""
    rows = table_of(task)
    position, length = rows.groupby("id").cumcount(), rows.groupby("id").id.transform("size")
    for remaining in range(task.windows, 0, -1):
        origin = length - remaining * task.horizon
        # A shorter history has no seasonal change to scale errors by.
        step = (position - origin)[origin > task.scale_period]
        if len(step):
            yield rows.loc[step.index[step < 0]], rows.loc[step.index[step.between(0, task.horizon - 1)]]


def forecast(task: Any, history: pd.DataFrame, ahead: pd.DataFrame, command: list[object]) -> pd.DataFrame:
    """The rows of `ahead` with the command's median and deciles."""
    roles = {role: getattr(task, role).split() for role in sets.ROLES}
    future = ahead[["id", "time", *roles["known"]]].copy()
    # The command refuses a blank in the future of a covariate whose history has none.
    complete = [name for name in roles["known"] if history[name].notna().all()]
    if complete:
        future[complete] = pd.concat([history, ahead]).groupby("id")[complete].ffill()
    words = [*sets.role_options(roles), "--point", "median", "--quantiles", ",".join(map(str, sets.DECILES))]
    # Dates imply their seasons, but whole-number times cannot.
    words += ["--season", ",".join(task.seasons.split())] if history.time.iat[0].isdigit() else []
    with tempfile.TemporaryDirectory() as folder:
        past, plan, output = (Path(folder) / f"{name}.csv" for name in ("history", "future", "forecast"))
        history.to_csv(past, index=False)
        future.to_csv(plan, index=False)
        run(command[0], "forecast", past, "--future", plan, "--output", output, "--timings", *words, *command[1:])
        answer = pd.read_csv(output, dtype={"id": str, "time": str}, keep_default_na=False, na_values="")
    return ahead[["id", "time", "y"]].merge(answer, "left", ["id", "time"], validate="1:1")


def score(task: Any, command: list[object]) -> dict[str, float]:
    """MASE and quantile loss as the task's board defines them, and the coverage of the 80% interval."""
    scored = []
    for window, (history, ahead) in enumerate(windows(task)):
        errors = sets.row_errors(forecast(task, history, ahead, command).astype({"y": float}))
        scales = sets.scale(sets.seasonal_changes(history.astype({"y": float}), task.scale_period).abs())
        scored.append(errors.assign(window=window, scale=errors.id.map(scales)))
    rows = pd.concat(scored, ignore_index=True)
    scaled = rows[["absolute", "pinball"]].div(rows.scale, axis=0)
    if keys := GROUPS[task.average]:
        scaled = scaled.groupby([rows[key] for key in keys]).mean()
    loss = rows.pinball.sum() / rows.y.abs().sum() if task.board == "gift-eval" else scaled.pinball.mean()
    scores = {"ours_mase": scaled.absolute.mean(), "ours_loss": loss, "coverage": rows.covered.mean()}
    print(task.board, task.task, *(f"{name} {value:.6g}" for name, value in scores.items()), file=sys.stderr)
    return scores


def report(tasks: pd.DataFrame) -> None:
    """Prints the boards' means, how the tasks spread around them, and then every task."""
    sides = {"ours": "lagwise"} | RIVALS
    header = [f"{title}: {name}" for title in METRICS.values() for name in sides.values()]

    def over_naive(part: pd.DataFrame) -> list[str]:
        ratios = (part[f"{side}_{metric}"] / part[f"naive_{metric}"] for metric in METRICS for side in sides)
        return [f"{geometric_mean(ratio):.3f}" for ratio in ratios]

    boards = [[f"{BOARDS[board]}, {len(part)} tasks", *over_naive(part)] for board, part in tasks.groupby("board")]
    print_table(["", *header], [*boards, ["both", *over_naive(tasks)]])

    for metric, title in METRICS.items():
        ratio = tasks[f"ours_{metric}"] / tasks[f"chronos_{metric}"]
        behind = ", ".join(f"`{name}`" for name in tasks.task[ratio > BEHIND]) or "no task"
        print(
            f"Task by task, our {title} over Chronos-2's has a median of {ratio.median():.3f} and is "
            f"{ratio.max():.2f} at worst. It is over {BEHIND - 1:.0%} behind on {behind}."
        )
    low, high = COVERAGE
    print(
        f"The 80% interval covers {low:.0%} to {high:.0%} on {tasks.coverage.between(low, high).sum()} of the tasks.\n"
    )

    rows = [
        [f"`{task.task}`", task.horizon, task.windows, *over_naive(tasks.loc[[index]]), f"{task.coverage:.0%}"]
        for index, task in tasks.iterrows()
    ]
    print_table(["task", "horizon", "windows", *header, "80% coverage"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", default="", metavar="PATTERN", help="only the tasks whose names match")
    parser.add_argument("--lagwise", default=RELEASE / "lagwise", metavar="FILE", help="the command to score")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    texts = dict.fromkeys(["seasons", *sets.ROLES], str)
    tasks = pd.read_csv(data() / "boards" / "tasks.csv", converters=texts)
    tasks = tasks[tasks.board.isin(BOARDS) & tasks.task.str.contains(options.tasks)]
    if tasks.empty:
        parser.error(f"no task matches {options.tasks}")
    command = [options.lagwise, *(["--threads", options.threads] if options.threads else [])]
    report(tasks.join(pd.DataFrame([score(task, command) for task in tasks.itertuples()], tasks.index)))


if __name__ == "__main__":
    main()
