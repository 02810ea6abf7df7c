import pickle

import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
from lagwise.sklearn import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    GbmClassifier,
    GbmRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from mlforecast import MLForecast
from sklearn import ensemble
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import parametrize_with_checks

EXCEPTIONS = {
    "check_sample_weight_equivalence_on_dense_data": "bins, leaf sizes and resampling count rows, whatever their weight"
}


@parametrize_with_checks(
    [
        GbmRegressor(trees=20, min_leaf=2),
        ExtraTreesRegressor(trees=5),
        RandomForestRegressor(trees=5),
        GbmClassifier(trees=20, min_leaf=2),
        ExtraTreesClassifier(trees=10),
        RandomForestClassifier(trees=10),
    ],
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


def shops(rows, seed=0):
    """A table with gaps and categories, and a positive number that depends on all of it."""
    random = np.random.default_rng(seed)
    price, size, shop = random.normal(size=rows), random.random(rows), random.integers(0, 12, rows)
    gap = random.random(rows) < 0.1
    amount = np.exp(price / 2) + 2 * size + shop % 3 + 3 * gap + random.random(rows)
    names = np.array([f'é "{number}"' for number in range(11)] + [None])[shop]
    return pd.DataFrame(
        {"unit price": np.where(gap, np.nan, price), "size": size, "shop": pd.Categorical(names)}
    ), amount


def labels(amount, classes):
    return np.array(["low", "mid", "high"])[np.digitize(amount, [3.5, 5][: classes - 1])]


@pytest.mark.parametrize(
    ("model", "classes"),
    [
        *[(GbmRegressor(trees=9, loss=loss), 0) for loss in ("l2", "l1", "huber:1", "quantile:0.8", "tweedie:1.3")],
        (GbmRegressor(trees=9, settings={"linear_leaves": True}), 0),
        (GbmRegressor(min_leaf=5000), 0),
        (GbmClassifier(trees=9), 2),
        (GbmClassifier(trees=9), 3),
        (ExtraTreesRegressor(trees=3), 0),
        (RandomForestClassifier(trees=3), 2),
        (RandomForestClassifier(trees=3), 3),
    ],
)
def test_lightgbm_predicts_and_explains_an_export_alike(model, classes):
    table, amount = shops(900)
    model.fit(table, labels(amount, classes) if classes else amount)
    booster = lgb.Booster(model_str=model.to_lightgbm())
    assert booster.dump_model()["feature_names"] == ["unit_price", "size", "shop"]
    new = shops(200, seed=1)[0]
    new["shop"] = new.shop.cat.rename_categories({'é "3"': "unseen"})
    new.loc[::7, "size"] = np.nan
    if not model.settings:
        new.loc[:1, "unit price"] = [np.inf, -np.inf]
        assert booster.predict(new, pred_contrib=True) == pytest.approx(model.shap(new), abs=1e-9)
    ours = model.predict_proba(new) if classes else model.predict(new)
    assert booster.predict(new) == pytest.approx(ours[:, 1] if classes == 2 else ours, abs=1e-11)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_boosted_probabilities_are_lightgbms_where_bins_and_leaf_sizes_play_no_part(classes, class_weight):
    random = np.random.default_rng(0)
    table = random.integers(0, 6, (3000, 3)).astype(float)
    targets = labels(table @ [0.9, 0.4, 0.1] + random.normal(size=3000), classes)
    ours = GbmClassifier(trees=8, leaves=5, min_leaf=1, class_weight=class_weight).fit(table, targets)
    theirs = lgb.LGBMClassifier(
        n_estimators=8, num_leaves=5, min_child_samples=1, class_weight=class_weight, verbose=-1
    )
    theirs.fit(table, targets)
    assert ours.classes_.tolist() == theirs.classes_.tolist()
    assert ours.predict_proba(table) == pytest.approx(theirs.predict_proba(table), abs=1e-5)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_forests_tree_is_scikit_learns(classes):
    random = np.random.default_rng(0)
    table = random.random((800, 3), np.float32)
    targets = labels(table @ [5, 2, 1] + random.normal(size=800), classes)
    ours = RandomForestClassifier(
        trees=1, max_depth=3, min_weight_fraction_leaf=0.08, max_features=None, settings={"bootstrap": False}
    )
    theirs = ensemble.RandomForestClassifier(
        1, max_depth=3, min_weight_fraction_leaf=0.08, max_features=None, bootstrap=False, random_state=0
    )
    assert ours.fit(table, targets).predict_proba(table) == pytest.approx(
        theirs.fit(table, targets).predict_proba(table)
    )


def test_a_validation_set_keeps_the_best_round():
    (table, amount), (later, later_amount) = shops(400), shops(400, seed=1)
    targets, actual = labels(amount, 3), labels(later_amount, 3)
    whole = GbmClassifier(trees=60, learning_rate=0.3, min_leaf=3).fit(table, targets)
    losses = [log_loss(actual, whole.predict_proba(later, trees=count)) for count in range(61)]
    stopped = GbmClassifier(trees=60, learning_rate=0.3, min_leaf=3).fit(table, targets, X_val=later, y_val=actual)
    assert 0 < stopped.trees_ == np.argmin(losses) < 40
    with pytest.raises(ValueError, match="'other' is not one of the classes"):
        stopped.fit(table, labels(amount, 2), X_val=later, y_val=["other"] * 400)
    assert len(stopped.classes_) == 3


def test_a_fit_goes_on_from_a_model_with_new_categories():
    first, later = pd.DataFrame({"shop": list("mnn") * 30}), pd.DataFrame({"shop": list("amn") * 30})
    model = GbmRegressor(trees=1, learning_rate=1, min_leaf=1).fit(first, [1, 9, 9] * 30)
    model.fit(later, [20, 1, 9] * 30, init_model=model)
    assert model.predict(later[:3]) == pytest.approx([20, 1, 9])
    assert model.predict(later[:3], trees=1) == pytest.approx([9, 1, 9])
    booster = lgb.Booster(model_str=model.to_lightgbm())
    assert booster.predict(later[:3].astype("category")) == pytest.approx([20, 1, 9])


def test_a_column_is_made_monotone_by_its_name():
    table = pd.DataFrame({"idle": 0, "price": [1, 2, 3]})
    model = GbmRegressor(trees=1, learning_rate=1, min_leaf=1, decreasing=["price"]).fit(table, [9, 0, 6])
    assert model.predict(table) == pytest.approx([9, 3, 3])


@pytest.mark.parametrize(("amount", "drawn"), [(1, 1), (0.39, 1), ("sqrt", 2), (3, 3), (1.0, 5), (None, 5)])
def test_max_features_draws_as_many_columns_as_scikit_learn(amount, drawn):
    table = np.random.default_rng(0).integers(0, 2, (200, 5))
    model = RandomForestRegressor(trees=1000, max_depth=1, max_features=amount).fit(table, table[:, 0])
    # The one useful column is split on whenever it is drawn.
    assert np.diff(model.predict([[0] * 5, [1, 0, 0, 0, 0]])) == pytest.approx(drawn / 5, abs=0.06)


def test_all_threads_and_no_seed():
    table, amount = shops(100)
    results = [
        ExtraTreesRegressor(trees=2, min_leaf=5, seed=None, threads=-1).fit(table, amount).predict(table) for _ in "ab"
    ]
    assert results[0].tolist() != results[1].tolist()
