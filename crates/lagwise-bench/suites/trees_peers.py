"""Fits one Python peer to a case folder written by trees.py: `trees_peers.py PEER FOLDER THREADS`."""

import ctypes
import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Fit = Callable[[Array, Array, Array | None], Any]

TWEEDIE_POWER = 1.5


def lightgbm(case: dict[str, Any], threads: int) -> Fit:
    import lightgbm as lgb

    settings = {
        "objective": {"logistic": "binary", "softmax": "multiclass"}.get(case["loss"], case["loss"]),
        "num_class": case["outputs"],
        "tweedie_variance_power": TWEEDIE_POWER,
        "num_leaves": case["leaves"],
        "learning_rate": case["learning_rate"],
        "min_data_in_leaf": case["min_leaf"],
        "bagging_fraction": case["fraction"],
        "bagging_freq": 1,
        "feature_fraction": case["fraction"],
        "num_threads": threads,
        "verbose": -1,
    }
    return lambda values, targets, weights: lgb.train(
        settings, lgb.Dataset(values, targets, weight=weights, categorical_feature=case["categorical"]), case["trees"]
    )


def xgboost(case: dict[str, Any], threads: int) -> Fit:
    import xgboost as xgb

    objectives = {"l2": "reg:squarederror", "l1": "reg:absoluteerror", "tweedie": "reg:tweedie"}
    model = (xgb.XGBRegressor if case["loss"] in objectives else xgb.XGBClassifier)(
        objective=objectives.get(case["loss"], "binary:logistic"),
        n_estimators=case["trees"],
        grow_policy="lossguide",
        max_leaves=case["leaves"],
        max_depth=0,
        learning_rate=case["learning_rate"],
        min_child_weight=case["min_hessian"],
        reg_lambda=0,
        max_bin=255,
        subsample=case["fraction"],
        colsample_bytree=case["fraction"],
        enable_categorical=True,
        feature_types=["c" if column in case["categorical"] else "q" for column in range(case["columns"])],
        n_jobs=threads,
    )
    return lambda values, targets, weights: model.fit(values, targets, sample_weight=weights)


def sklearn(case: dict[str, Any], threads: int) -> Fit:
    from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingClassifier, HistGradientBoostingRegressor

    if case["kind"] == "extra-trees":
        model = ExtraTreesRegressor(case["trees"], min_samples_leaf=case["min_leaf"], n_jobs=threads, random_state=0)
    else:
        # It refuses a category of more than 255 levels, which is then a number to it.
        losses = {"l2": "squared_error", "l1": "absolute_error"}
        model = (HistGradientBoostingRegressor if case["loss"] in losses else HistGradientBoostingClassifier)(
            loss=losses.get(case["loss"], "log_loss"),
            max_iter=case["trees"],
            max_leaf_nodes=case["leaves"],
            learning_rate=case["learning_rate"],
            min_samples_leaf=case["min_leaf"],
            categorical_features=case["narrow_categorical"] or None,
            early_stopping=False,
        )
    return lambda values, targets, weights: model.fit(values, targets, sample_weight=weights)


def fastest(work: Callable[[], Any], budget: float) -> tuple[float, Any]:
    """The least time of `work`, repeated until `budget` seconds are spent, and its result."""
    times: list[float] = []
    while sum(times) < budget:
        result = None  # frees the last one, which would count towards the peak
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def lightgbm_row_seconds(booster: Any, rows: Array) -> float:
    """The time of LightGBM's fastest C call for one row, less the cost of calling it from Python."""
    from lightgbm.basic import _safe_call
    from lightgbm.libpath import _LIB

    config, length = ctypes.c_void_p(), ctypes.byref(ctypes.c_int64())
    result = (ctypes.c_double * booster.num_model_per_iteration())()
    start = _LIB.LGBM_BoosterPredictForMatSingleRowFastInit
    _safe_call(start(booster._handle, 0, 0, -1, 0, rows.shape[1], b"num_threads=1", ctypes.byref(config)))
    pointers = [ctypes.c_void_p(row.ctypes.data) for row in rows]

    def seconds(call: Any) -> float:
        return fastest(lambda: [call(config, row, length, result) for row in pointers], 0.05)[0] / len(rows)

    return seconds(_LIB.LGBM_BoosterPredictForMatSingleRowFast) - seconds(_LIB["LGBM_GetLastError"])


def main(peer: str, folder: Path, threads: int) -> None:
    case = json.loads((folder / "case.json").read_text())
    values = np.fromfile(folder / "values", "<f4").reshape(-1, case["columns"])
    targets = np.fromfile(folder / "targets", "<f8")
    weights = np.fromfile(folder / "weights", "<f8") if (folder / "weights").exists() else None
    training, held_out = values[: len(targets)], values[len(targets) :]
    fit = {"LightGBM": lightgbm, "XGBoost": xgboost, "scikit-learn": sklearn}[peer](case, threads)

    report = {"loaded_mb": int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20}
    report["fit"], model = fastest(lambda: fit(training, targets, weights), 0.3)
    options = {"num_threads": threads} if peer == "LightGBM" else {}
    predict = getattr(model, "predict_proba", model.predict)
    report["predict"], predictions = fastest(lambda: predict(held_out, **options), 0.05)
    if peer == "LightGBM":
        report["row"] = lightgbm_row_seconds(model, held_out[:2000])
        explained = held_out[: case["shap_rows"]]
        report["shap"] = fastest(lambda: model.predict(explained, pred_contrib=True, **options), 0.05)[0]
    predictions.reshape(len(held_out), -1)[:, -case["outputs"] :].astype("<f8").tofile(folder / "predictions")
    print(json.dumps(report))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))
