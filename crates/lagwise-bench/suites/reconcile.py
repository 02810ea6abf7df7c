"""MinT beside hierarchicalforecast on Australian tourism, and alone on a generated hierarchy of M5's shape."""

import argparse
import itertools
import tempfile
import timeit
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import pandas as pd
from harness import RELEASE, data, print_table, run
from hierarchicalforecast.core import HierarchicalReconciliation
from hierarchicalforecast.methods import MinTrace
from hierarchicalforecast.utils import aggregate
from numpy.typing import NDArray
from scipy import sparse

Matrix = NDArray[np.float64]
PEER_METHODS = {"ols": "ols", "structural": "wls_struct", "variance": "wls_var", "shrink": "mint_shrink"}


@dataclass
class Problem:
    """A summing matrix whose last rows are the leaves, with a base forecast and residuals for each row."""

    summing: Any
    base: Matrix
    errors: Matrix

    def reconcile(self, method: str, repeats: int, *flags: str) -> tuple[Matrix, dict[str, Any]]:
        """lagwise's forecasts, and its time and memory."""
        series, leaves = self.summing.shape
        above, below = self.summing[: series - leaves].nonzero()
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            np.savetxt(folder / "ids.txt", np.arange(series), "%d")
            np.savetxt(folder / "parents.tsv", np.c_[below + series - leaves, above], "%d", "\t")
            self.base.tofile(folder / "base.f64")
            self.errors.tofile(folder / "errors.f64")
            cost = run(RELEASE / "reconcile", folder, method, repeats, *flags)
            return np.fromfile(folder / "coherent.f64").reshape(self.base.shape), cost


def tourism(repeats: int) -> None:
    """Both reconcile the median of the same quarter in the last three years, which does not add up."""
    table = pd.read_csv(data() / "aus_tourism" / "train.csv.gz", parse_dates=["time"]).rename(columns={"time": "ds"})
    places = [["country"], ["country", "state"], ["country", "state", "region"]]
    groupings = places + [[*place, "purpose"] for place in places]
    history, summing_frame, tags = aggregate(table.assign(country="Australia"), groupings)
    ids = summing_frame["unique_id"].to_numpy()
    summing = summing_frame.drop(columns="unique_id").to_numpy(np.float64)
    wide = history.pivot(index="unique_id", columns="ds", values="y").loc[ids]
    values = wide.to_numpy()
    medians = np.median([values[:, 8:], values[:, 4:-4], values[:, :-8]], axis=0)
    actual, fitted, base = values[:, 12:], medians[:, :-4], np.tile(medians[:, -4:], 2)
    problem = Problem(summing, base, actual - fitted)

    def long(times: Any, **columns: Matrix) -> Any:
        index = pd.MultiIndex.from_product([ids, times], names=["unique_id", "ds"])
        return pd.DataFrame({name: cells.ravel() for name, cells in columns.items()}, index).reset_index()

    past = long(wide.columns[12:], y=actual, model=fitted)
    ahead = long(pd.date_range(wide.columns[-1], periods=9, freq="QS")[1:], model=base)
    rows, ratios = [], []
    for method, name in PEER_METHODS.items():
        on_arrays = partial(MinTrace(name).fit_predict, S=summing, y_hat=base, y_insample=actual, y_hat_insample=fitted)
        peer = HierarchicalReconciliation([MinTrace(name)])
        on_frames = partial(peer.reconcile, Y_hat_df=ahead, Y_df=past, S_df=summing_frame, tags=tags)
        times = [min(timeit.repeat(call, number=1, repeat=repeats)) for call in (on_frames, on_arrays)]
        ours, cost = problem.reconcile(method, repeats)
        difference = np.abs(ours - on_arrays()["mean"]).max()
        if not difference < 1e-6:
            raise SystemExit(f"{method} differs from hierarchicalforecast by {difference}")
        ratios.append([seconds / cost["seconds"] for seconds in times])
        milliseconds = [f"{1000 * seconds:.2f}" for seconds in (cost["seconds"], *times)]
        rows.append([method, f"{difference:.0e}", *milliseconds, *(f"{ratio:.1f}×" for ratio in ratios[-1])])
    rows.append(["geometric mean", *[""] * 4, *(f"{geometric_mean(each):.1f}×" for each in zip(*ratios, strict=True))])
    print(f"aus_tourism: {len(ids)} series, 8 steps. The peer is timed on data frames, and on bare arrays.\n")
    header = ["method", "largest difference", "lagwise, ms", "frames, ms", "arrays, ms", "vs frames", "vs arrays"]
    print_table(header, rows)


def m5_shaped(items: int) -> None:
    """Ten stores in three states, crossed with items in seven departments and three categories."""
    store, item = np.divmod(np.arange(10 * items), items)
    places, products = [store * 0, store % 3, store], [item * 0, item % 7 % 3, item % 7, item]
    groups = [np.unique(a * items + b, return_inverse=True)[1] for a, b in itertools.product(places, products)]
    summing = sparse.vstack([sparse.csr_matrix((np.ones(len(of)), (of, np.arange(len(of))))) for of in groups]).tocsr()
    random = np.random.default_rng(0)
    rates = random.lognormal(-0.5, 1.3, (10 * items, 1))
    expected = summing @ rates
    base = expected * random.lognormal(0, 0.3 / (1 + expected) ** 0.25, (len(expected), 28))
    errors = summing @ random.poisson(rates * random.lognormal(0, 0.1, 56)) - np.tile(base, 2)
    problem, rows = Problem(summing, base, errors), []
    for method, *flags in [["ols"], ["structural"], ["variance"], ["shrink"], ["ols", "non-negative"]]:
        _, cost = problem.reconcile(method, 1, *flags)
        rows.append([", ".join([method, *flags]), f"{cost['seconds']:.2f}", f"{cost['peak_mb']:.0f}"])
    print(f"Generated: {10 * items:,} leaves, {len(base):,} series, 28 steps, 56 residuals each.\n")
    print_table(["method", "seconds", "peak MB"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one repeat, and a tenth of the items")
    quick = parser.parse_args().quick
    tourism(1 if quick else 15)
    m5_shaped(305 if quick else 3049)
