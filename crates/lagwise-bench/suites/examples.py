"""Times each example's write-up method beside the same method on LightGBM and scikit-learn.

cargo build --release -p lagwise-examples --examples
python crates/lagwise-bench/suites/examples.py

Each side reads the files, builds its features, fits, predicts and writes its submission. Python's start and
imports are not counted. By default both sides fit 24 of covid's 434 models; `--thin 1` fits them all.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd
from examples_peers import LEVELS, read
from harness import RELEASE, data, print_table, run

# Each example's folder of data, and its metric.
EXAMPLES = {"river": ("river", "MAE"), "train_delay": ("delay", "MSE"), "covid": ("covid", "pinball")}


def losses(example: str, folder: Path, output: Path) -> pd.DataFrame:
    """The `loss` of each scored row of a submission, and the `group` of rows that it errs together with."""
    truth = read(folder, "truth")
    if example == "train_delay":
        days = read(folder, "test").time.astype(str).str[:10]
        return pd.DataFrame({"loss": (truth.delay - np.loadtxt(output / "answer.txt")) ** 2, "group": days})
    submission = pd.read_csv(output / "submission.csv", index_col=0).iloc[:, 0]
    if example == "river":
        return pd.DataFrame({"loss": np.abs(truth.target - submission[truth.id].to_numpy()), "group": truth.id})
    rows = read(folder, "test").merge(truth, on="ForecastId").query("Date >= '2020-05-13'")
    errors = [rows.TargetValue - submission[rows.ForecastId.astype(str) + f"_{level}"].to_numpy() for level in LEVELS]
    pinball = np.mean([error * (level - (error < 0)) for error, level in zip(errors, LEVELS, strict=True)], axis=0)
    return pd.DataFrame({"loss": pinball * rows.Weight, "group": rows.Country_Region})


def score(example: str, folder: Path, output: Path) -> float:
    """Scores a submission, in the same way for both sides."""
    return float(losses(example, folder, output).loss.mean())


def measure(example: str, threads: int, thin: int) -> tuple[float, float, float, float]:
    """Our seconds and Python's, then our score and Python's."""
    folder = data() / EXAMPLES[example][0]
    env = dict.fromkeys(["RAYON_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], str(threads))
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        command = [str(RELEASE / "examples" / example), "--submission-only", "--data", str(folder), "--output", ours]
        command += ["--thin", str(thin)] if example == "covid" else []
        start = time.perf_counter()
        subprocess.run(command, env=os.environ | env, check=True, stdout=sys.stderr)
        seconds = time.perf_counter() - start
        peer = run(
            sys.executable, Path(__file__).with_name("examples_peers.py"), example, folder, theirs, thin, env=env
        )
        return seconds, peer["seconds"], score(example, folder, Path(ours)), score(example, folder, Path(theirs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--examples", nargs="+", choices=EXAMPLES, default=list(EXAMPLES))
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--thin", type=int, default=6, help="fit every Nth of covid's lookbacks and days ahead")
    parser.add_argument("--quick", action="store_true", help="river alone, to check the suite")
    options = parser.parse_args()

    models = 2 * len(range(0, 7, options.thin)) * len(range(0, 31, options.thin))
    rows, ratios = [], []
    for example in ["river"] if options.quick else options.examples:
        ours, theirs, *scores = measure(example, options.threads, options.thin)
        ratios.append(theirs / ours)
        name = f"covid, {models} of 434 models" if example == "covid" else example
        times = [f"{ours:.2f} s", f"{theirs:.2f} s", f"{ratios[-1]:.2f}"]
        rows.append([name, *times, EXAMPLES[example][1], *(f"{value:.4g}" for value in scores)])

    print(f"### The write-ups' methods, from files to submission (threads: {options.threads})\n")
    header = ["example", "lagwise", "Python", "Python ÷ lagwise", "metric", "lagwise's score", "Python's score"]
    print_table(header, [*rows, ["geometric mean", "", "", f"**{geometric_mean(ratios):.2f}**", "", "", ""]])


if __name__ == "__main__":
    main()
