"""Each example's improved method against its write-up on the real test part, with a bootstrap interval."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from examples import EXAMPLES, losses
from harness import RELEASE, data, print_table

RESAMPLES = 10_000
GROUPS = {"river": "windows", "train_delay": "days", "covid": "countries"}


def losses_of(example: str, method: str) -> pd.DataFrame:
    folder = data() / EXAMPLES[example][0]
    with tempfile.TemporaryDirectory() as output:
        words = ["--submission-only", "--method", method, "--data", str(folder), "--output", output]
        subprocess.run([str(RELEASE / "examples" / example), *words], check=True, stdout=sys.stderr)
        return losses(example, folder, Path(output))


def compare(example: str) -> list[object]:
    """Resamples whole groups, and the same ones for both methods."""
    methods = [losses_of(example, method) for method in ("write-up", "improved")]
    before, after = (rows.groupby("group").loss.sum().to_numpy() for rows in methods)
    picks = np.random.default_rng(0).integers(len(before), size=(RESAMPLES, len(before)))
    low, high = np.quantile(1 - after[picks].sum(axis=1) / before[picks].sum(axis=1), [0.025, 0.975])
    scores = [f"{rows.loss.mean():.4g}" for rows in methods]
    gain = [f"{1 - after.sum() / before.sum():.1%}", f"{low:.1%} to {high:.1%}"]
    groups = [f"{len(before)} {GROUPS[example]}", f"{np.mean(after < before):.0%}"]
    return [f"`{example}`", EXAMPLES[example][1], *scores, *gain, *groups]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", nargs="+", choices=EXAMPLES, default=list(EXAMPLES))
    header = ["example", "metric", "write-up", "improved", "gain", "95% interval", "resampled", "of which improve"]
    print_table(header, [compare(example) for example in parser.parse_args().examples])


if __name__ == "__main__":
    main()
