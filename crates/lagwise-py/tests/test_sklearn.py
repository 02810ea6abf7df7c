import pickle

import numpy as np
import pandas as pd
import pytest
from lagwise.sklearn import ExtraTreesRegressor, GbmRegressor, RandomForestRegressor
from mlforecast import MLForecast
from sklearn.utils.estimator_checks import parametrize_with_checks

EXCEPTIONS = {
    "check_sample_weight_equivalence_on_dense_data": "bins, leaf sizes and resampling count rows, whatever their weight"
}


@parametrize_with_checks(
    [GbmRegressor(trees=20, min_leaf=2), ExtraTreesRegressor(trees=5), RandomForestRegressor(trees=5)],
    expected_failed_checks=lambda _: EXCEPTIONS,
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_memory_order_changes_nothing():
    table = np.random.default_rng(0).random((300, 6), np.float32)
    targets = table[:, 0] + table[:, 2]
    layouts = [table[::-1, ::2].copy(), np.asfortranarray(table[::-1, ::2]), table[::-1, ::2]]
    results = [GbmRegressor(trees=10).fit(one, targets[::-1]).predict(one).tolist() for one in layouts]
    assert results[0] == results[1] == results[2]


def test_categories_go_by_name_and_survive_pickling():
    table = pd.DataFrame({"shop": pd.Categorical(list("abc") * 40), "idle": 0.0})
    model = GbmRegressor(trees=1, learning_rate=1, min_leaf=1).fit(table, [1, 9, 4] * 40)
    content = pickle.dumps(model)
    assert b"\x89LAGWISE" in content
    recoded = pd.DataFrame({"shop": pd.Categorical(["c", "b"], categories=["c", "b"]), "idle": 0.0})
    assert pickle.loads(content).predict(recoded) == pytest.approx([4, 9], abs=1e-4)
    assert model.feature_importances_.tolist() == [1, 0]


def test_declared_codes_have_no_order():
    codes, targets = np.tile([[0.0], [1], [2]], (40, 1)), [0, 6, 0] * 40
    model = GbmRegressor(trees=1, leaves=2, learning_rate=1, categorical=[0]).fit(codes, targets)
    assert model.predict(codes[:3]) == pytest.approx([0, 6, 0], abs=1e-4)


def test_a_bad_setting_is_named():
    with pytest.raises(ValueError, match="learning_rate"):
        GbmRegressor(learning_rate=-1).fit([[0], [1]], [0, 1])


def test_it_drops_into_mlforecast():
    history = pd.DataFrame({"unique_id": "a", "ds": range(120), "y": [1.0, 5, 3] * 40})
    forecaster = MLForecast(models=[GbmRegressor()], freq=1, lags=[3]).fit(history)
    assert forecaster.predict(3).GbmRegressor.tolist() == pytest.approx([1, 5, 3], abs=0.01)
