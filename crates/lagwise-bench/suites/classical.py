"""The classical models beside statsforecast, augurs and anofox-forecast, on one thread.

Build first: cargo build --release -p lagwise-bench --bin classical --features peers
"""

import argparse
import json
import os
import tempfile
import time
import warnings
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", RAYON_NUM_THREADS="1")

import peers
import sets
from harness import RELEASE, print_table, run

SEED = 1
GENERAL = ["m3_yearly", "m3_quarterly", "m3_monthly", "m3_other", "hospital", "nn5"]
SETS = {**dict.fromkeys(["ets", "theta", "ces", "arima"], GENERAL), "mstl": ["m4_hourly"], "imapa": ["carparts"]}
# How many series statsforecast can do in the time. Its ARIMA gets a quarter of them.
SAMPLE = {**dict.fromkeys(GENERAL, 100), "nn5": 20, "m4_hourly": 60, "carparts": 2500}
# augurs has no seasonal ETS.
RUST_PEERS = [
    ("augurs", "ets", ["m3_yearly", "m3_other"]),
    ("augurs", "mstl", ["m4_hourly"]),
    ("anofox-forecast", "ets", GENERAL),
    ("anofox-forecast", "mstl", ["m4_hourly"]),
]


@dataclass
class Outcome:
    seconds: float
    mase: float


class Sample:
    """A seeded choice of a set's series, with its gaps filled as the peers need."""

    def __init__(self, name: str, count: int | None, scratch: Path) -> None:
        whole = sets.load(name)
        ids = whole.train.id.drop_duplicates().sample(frac=1, random_state=SEED).iloc[:count]
        self.set, self.count = whole.only(ids), len(ids)
        self.grid = peers.Grid(self.set)
        series = [values.tolist() for _, values in self.grid.history.groupby("unique_id").y]
        self.job = scratch / f"{name}-{count}.json"
        self.job.write_text(json.dumps({"horizon": whole.horizon, "seasons": whole.seasons, "series": series}))

    def forecast(self, library: str, model: str) -> Outcome:
        if library == "statsforecast":
            start = time.perf_counter()
            table = peers.statsforecast(model, self.grid, threads=1)
            seconds = time.perf_counter() - start
        else:
            result = run(RELEASE / "classical", library, model, self.job)
            seconds, table = result["seconds"], self.grid.future[peers.KEYS].assign(forecast=result["forecast"])
        return Outcome(seconds, self.set.score(self.grid.on_test_times(table))["mase"])


class Suite:
    def __init__(self, share: float | None, scratch: Path) -> None:
        self.share, self.scratch = share, scratch
        self.samples: dict[tuple[str, int | None], Sample] = {}

    def sample(self, name: str, share: float | None) -> Sample:
        count = None if share is None else max(2, round(share * SAMPLE[name]))
        if (name, count) not in self.samples:
            self.samples[name, count] = Sample(name, count, self.scratch)
        return self.samples[name, count]

    def compare(self, title: str, contests: list[tuple[str, str, list[str]]]) -> None:
        """Prints each set's figures, and then each model's geometric means."""
        rows, summary, all_speedups = [], [], []
        for library, model, names in contests:
            speedups, errors = [], []
            for name in names:
                sample = self.sample(name, self.share and self.share * (0.25 if model == "arima" else 1))
                ours, theirs = sample.forecast("lagwise", model), sample.forecast(library, model)
                speedups.append(theirs.seconds / ours.seconds)
                errors.append(ours.mase / theirs.mase)
                times = [f"{ours.seconds:.4f}", f"{theirs.seconds:.4f}", f"{speedups[-1]:.1f}×"]
                rows.append([library, model, name, sample.count, *times, ours.mase, theirs.mase, f"{errors[-1]:.3f}"])
            all_speedups.append(geometric_mean(speedups))
            speeds = [f"{all_speedups[-1]:.1f}×", f"{min(speedups):.1f}×"]
            summary.append([library, model, *speeds, f"{geometric_mean(errors):.3f}"])
        print(f"### {title}\n")
        figures = ["lagwise s", "peer s", "speed-up", "lagwise MASE", "peer MASE", "MASE ratio"]
        print_table(["peer", "model", "set", "series", *figures], rows)
        print_table(["peer", "model", "speed-up, geometric mean", "least", "MASE ratio, geometric mean"], summary)
        print(f"Geometric mean of the speed-ups: {geometric_mean(all_speedups):.1f}×\n")

    def compare_recorded(self) -> None:
        """Accuracy on every series, which is quick for lagwise, beside statsforecast's recorded scores."""
        recorded = peers.recorded().mase
        rows = []
        for model, names in SETS.items():
            ratios = []
            for name in names:
                ours, theirs = self.sample(name, None).forecast("lagwise", model).mase, recorded.get((name, model))
                ratios += [ours / theirs] if theirs else []
                rows.append([model, name, ours, theirs or "", f"{ours / theirs:.3f}" if theirs else ""])
            rows.append([model, "geometric mean", "", "", f"{geometric_mean(ratios):.3f}"])
        print("### Every series, beside statsforecast's recorded scores\n")
        print_table(["model", "set", "lagwise MASE", "statsforecast MASE", "ratio"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    size = parser.add_mutually_exclusive_group()
    size.add_argument("--quick", action="store_true", help="a few series of each set, to see that it runs")
    size.add_argument("--full", action="store_true", help="time every series; statsforecast's ARIMA takes long")
    parser.add_argument("--only", choices=["statsforecast", "rust", "recorded"], help="run one part")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    share = None if args.full else 0.03 if args.quick else 1.0
    which = "every series" if args.full else f"the same sample of each set's series (seed {SEED})"
    print(f"Each library gets {which}, with gaps filled, on one thread. Times cover fitting and forecasting.\n")
    with tempfile.TemporaryDirectory() as scratch:
        suite = Suite(share, Path(scratch))
        if args.only in (None, "statsforecast"):
            suite.sample("m3_quarterly", 0).forecast("statsforecast", "theta")  # keeps its imports out of the times
            suite.compare("statsforecast", [("statsforecast", model, names) for model, names in SETS.items()])
        if args.only in (None, "rust"):
            suite.compare("Rust crates", RUST_PEERS)
        if args.only == "recorded" or not (args.only or args.quick or args.full):
            suite.compare_recorded()


if __name__ == "__main__":
    main()
