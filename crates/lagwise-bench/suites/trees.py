"""Times the tree learners beside LightGBM, XGBoost, scikit-learn and hessboost, with equal settings.

cargo build --release -p lagwise-bench --features peers --bin trees
python crates/lagwise-bench/suites/trees.py
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import numpy as np
from harness import RELEASE, print_table, run
from trees_cases import CASES, DEFAULTS, Table

OURS, AVX2, PLAIN = "lagwise", "lagwise, AVX2", "lagwise, plain"
LEVELS = {OURS: "", AVX2: "avx2", PLAIN: "plain"}
SHAP_ROWS = 512
# XGBoost and hessboost limit a leaf by its hessian, not by its rows. This is a row's at a probability of 0.06.
CLASS_HESSIAN = 0.05
PEERS = ["LightGBM", "XGBoost", "scikit-learn", "hessboost"]

# Measurements by case, number of threads and engine.
Results = dict[tuple[str, int], dict[str, dict[str, Any]]]
Ratios = dict[tuple[str, int], float]


def write_case(folder: Path, table: Table, settings: dict[str, Any]) -> None:
    """Writes what every engine reads."""
    rows = table.training_rows
    table.values.astype("<f4").tofile(folder / "values")
    table.targets[:rows].astype("<f8").tofile(folder / "targets")
    if table.weights is not None:
        table.weights[:rows].astype("<f8").tofile(folder / "weights")
    narrow = [column for column in table.categorical if table.values[:, column].max() < 255]
    shape = {"columns": table.values.shape[1], "categorical": table.categorical, "narrow_categorical": narrow}
    shape["outputs"] = int(table.targets.max()) + 1 if settings["loss"] == "softmax" else 1
    shape["shap_rows"] = SHAP_ROWS
    row_hessian = CLASS_HESSIAN if settings["loss"] in ("logistic", "softmax") else 1
    (folder / "case.json").write_text(
        json.dumps(settings | shape | {"min_hessian": settings["min_leaf"] * row_hessian})
    )


def can_fit(engine: str, settings: dict[str, Any]) -> bool:
    if settings["kind"] == "extra-trees":
        return engine in (OURS, "scikit-learn")
    return engine != "scikit-learn" or (settings["loss"] != "tweedie" and settings["fraction"] == 1)


def held_out_loss(loss: str, actual: Any, predicted: Any) -> float:
    """Mean squared error, mean absolute error, mean Tweedie deviance at power 1.5, or log loss."""
    if loss in ("logistic", "softmax"):
        table = (
            np.column_stack([1 - predicted, predicted]) if loss == "logistic" else predicted.reshape(len(actual), -1)
        )
        return float(-np.mean(np.log(table[np.arange(len(actual)), actual.astype(int)].clip(1e-15))))
    if loss == "tweedie":
        return float(np.mean(4 * (np.sqrt(actual) - np.sqrt(predicted)) ** 2 / np.sqrt(predicted)))
    return float(np.mean(np.abs(actual - predicted) ** (1 if loss == "l1" else 2)))


def measure(engine: str, folder: Path, threads: int) -> dict[str, Any]:
    env = {"OMP_NUM_THREADS": str(threads), "RAYON_NUM_THREADS": str(threads)}
    if engine in (*LEVELS, "hessboost"):
        env["LAGWISE_SIMD"] = LEVELS.get(engine, "")
        return run(RELEASE / "trees", engine.split(",")[0], folder, env=env)
    return run(sys.executable, Path(__file__).with_name("trees_peers.py"), engine, folder, threads, env=env)


def run_case(name: str, engines: Sequence[str], thread_counts: Sequence[int], quick: bool) -> Results:
    table, settings = CASES[name].table(), DEFAULTS | CASES[name].settings
    if quick:
        settings["trees"] = 5
    results: Results = {}
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_case(folder, table, settings)
        actual = table.targets[table.training_rows :]
        for threads in thread_counts:
            for engine in (engine for engine in engines if can_fit(engine, settings)):
                result = measure(engine, folder, threads)
                result["loss"] = held_out_loss(settings["loss"], actual, np.fromfile(folder / "predictions", "<f8"))
                result["added_mb"] = max(result["peak_mb"] - result["loaded_mb"], 0.1)
                results.setdefault((name, threads), {})[engine] = result
                print(name, threads, engine, json.dumps(result), file=sys.stderr)
    return results


def ratios(results: Results, key: str, peers: Sequence[str], ours: str = OURS) -> Ratios:
    """The least figure of `peers` divided by ours, wherever both were measured."""
    return {
        case: min(figures) / engines[ours][key]
        for case, engines in results.items()
        if ours in engines and (figures := [engines[peer][key] for peer in peers if peer in engines])
    }


def summarise(measures: dict[str, Ratios]) -> None:
    rows = []
    for title, found in measures.items():
        if found:
            (name, threads), worst = min(found.items(), key=lambda item: item[1])
            figures = (geometric_mean(found.values()), median(found.values()), worst)
            rows.append([title, *(f"{figure:.3f}" for figure in figures), f"{name} on {threads}"])
    print_table(["ratio", "geometric mean", "median", "worst", "its case and threads"], rows)


def report(title: str, results: Results, key: str, show: Callable[[float], str], peers: Sequence[str]) -> None:
    """Prints our figure and each peer's divided by it; the first peer's also at our lower instruction sets."""
    pairs = [(peer, OURS) for peer in peers]
    pairs += [(peers[0], ours) for ours in (AVX2, PLAIN) if key in ("fit", "predict")]
    columns = {f"{peer} ÷ {ours}": found for peer, ours in pairs if (found := ratios(results, key, [peer], ours))}
    digits = 3 if key == "loss" else 2
    rows = []
    for case, engines in results.items():
        cells = [f"{column[case]:.{digits}f}" if case in column else "–" for column in columns.values()]
        rows.append([*case, show(engines[OURS][key]), *cells])
    if columns:
        print(f"### {title}\n")
        means = [f"**{geometric_mean(column.values()):.3f}**" for column in columns.values()]
        print_table(["case", "threads", OURS, *columns], [*rows, ["geometric mean", "", "", *means]])


def main() -> None:
    has_avx512 = "avx512vl" in Path("/proc/cpuinfo").read_text()
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cases", nargs="+", choices=CASES)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS, help="for boosting")
    parser.add_argument("--levels", nargs="*", choices=["avx2", "plain"], default=["avx2", "plain"][not has_avx512 :])
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--quick", action="store_true", help="five trees, on two small cases, to check the suite")
    options = parser.parse_args()

    boosting: Results = {}
    extra: Results = {}
    for name in options.cases or (["california", "extra-california"] if options.quick else CASES):
        ours = [engine for engine, level in LEVELS.items() if level in ("", *options.levels)]
        is_forest = "kind" in CASES[name].settings
        engines = [OURS, "scikit-learn"] if is_forest else [*ours, *options.peers]
        (extra if is_forest else boosting).update(run_case(name, engines, options.threads, options.quick))

    def first_threads(results: Results) -> Results:
        return {key: engines for key, engines in results.items() if key[1] == options.threads[0]}

    print(f"This processor {'has' if has_avx512 else 'lacks'} AVX-512.\n")
    summarise(
        {
            "fit, against LightGBM": ratios(boosting, "fit", ["LightGBM"]),
            "fit, against the fastest peer below": ratios(boosting, "fit", PEERS),
            "fit with `LAGWISE_SIMD=plain`, against LightGBM": ratios(boosting, "fit", ["LightGBM"], PLAIN),
            "held-out loss, against LightGBM": ratios(first_threads(boosting), "loss", ["LightGBM"]),
            "batch prediction, against the fastest peer below": ratios(boosting, "predict", PEERS),
            "SHAP, against LightGBM": ratios(boosting, "shap", ["LightGBM"]),
            "extra trees' fit, against scikit-learn": ratios(extra, "fit", ["scikit-learn"]),
        }
    )
    seconds, number = "{:.3g} s".format, "{:.5g}".format
    report("Boosting: fit, with binning", boosting, "fit", seconds, PEERS)
    report("Boosting: held-out loss", first_threads(boosting), "loss", number, PEERS)
    report("Boosting: batch prediction", boosting, "predict", seconds, PEERS)
    report(f"Boosting: SHAP values of {SHAP_ROWS} rows", boosting, "shap", seconds, ["LightGBM"])
    report("Boosting: one row", first_threads(boosting), "row", lambda time: f"{time * 1e6:.2f} µs", ["LightGBM"])
    report("Boosting: peak memory above the loaded table", boosting, "added_mb", "{:.0f} MB".format, PEERS)
    report("Extra trees: fit", extra, "fit", seconds, ["scikit-learn"])
    report("Extra trees: held-out loss", first_threads(extra), "loss", number, ["scikit-learn"])


if __name__ == "__main__":
    main()
