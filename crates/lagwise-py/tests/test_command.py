"""The package gives exactly the command's numbers."""

import lagwise
import pandas as pd
import pytest
from lagwise.sklearn import GbmRegressor


def read(path):
    return pd.read_csv(path, float_precision="round_trip")


def assert_same(ours, path):
    dates = {name: ours[name].dt.strftime("%Y-%m-%d") for name in ("time", "origin") if name in ours}
    pd.testing.assert_frame_equal(ours.assign(**dates), read(path), check_exact=True, check_dtype=False)


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("", {}),
        ("--model ets --quantiles 0.1,0.9 --season 7", {"model": "ets", "quantiles": [0.1, 0.9], "season": 7}),
        (
            "--model gbm --strategy recursive --point median --seed 3 --ignore rain --events events.csv",
            {"model": "gbm", "strategy": "recursive", "point": "median", "seed": 3, "ignore": "rain", "events": True},
        ),
        ("--config model.toml --gaps zero", {"config": True, "gaps": "zero"}),
    ],
)
def test_forecast(command, sales, tmp_path, flags, keywords):
    events = pd.DataFrame({"date": pd.to_datetime(["2024-02-01", "2024-03-12"]), "name": "fair"})
    events.to_csv(tmp_path / "events.csv", index=False)
    sales.to_csv(tmp_path / "sales.csv", index=False)
    (tmp_path / "model.toml").write_text("model = 'extra-trees'\nhalf-life = 20\n[learner]\ntrees = 5\n")
    files = {"events": events, "config": tmp_path / "model.toml"}
    command(f"forecast sales.csv --horizon 4 --output out.csv {flags}")
    keywords = {name: files.get(name, value) for name, value in keywords.items()}
    assert_same(lagwise.forecast(sales, horizon=4, **keywords), tmp_path / "out.csv")


def test_backtest(command, sales, tmp_path):
    sales.to_csv(tmp_path / "sales.csv", index=False)
    command("backtest sales.csv --horizon 3 --model theta,linear --step 2 --gap 1 -o scores.csv --forecasts rows.csv")
    result = lagwise.backtest(sales, 3, model=["theta", "linear"], step=2, gap=1)
    assert_same(result.scores, tmp_path / "scores.csv")
    assert_same(result.forecasts, tmp_path / "rows.csv")


def test_model_files_pass_both_ways(command, plain, tmp_path):
    plain.to_csv(tmp_path / "sales.csv", index=False)
    command("fit sales.csv --horizon 3 --model linear --output theirs.model")
    lagwise.fit(plain, 3, model="linear").save(tmp_path / "ours.model")
    command("predict ours.model --output out.csv")
    assert_same(lagwise.load(tmp_path / "theirs.model", kind="pandas").predict(), tmp_path / "out.csv")


def test_trees(command, sales, tmp_path):
    sales[["price", "rain", "region", "y"]].to_csv(tmp_path / "table.csv", index=False)
    command("trees fit table.csv --target y --loss l1 --trees 20 --max-features 0.7 --seed 5 --output trees.model")
    command("trees predict trees.model table.csv --output out.csv")
    table = sales[["price", "rain", "region"]]
    model = GbmRegressor(loss="l1", trees=20, max_features=0.7, seed=5).fit(table, sales.y)
    assert model.predict(table).tolist() == read(tmp_path / "out.csv").prediction.tolist()
