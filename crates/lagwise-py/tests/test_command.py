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


def test_score_features_and_audit(command, plain, tmp_path):
    past, actual = plain[plain.time < "2024-03-01"], plain[plain.time >= "2024-03-01"]
    forecast = lagwise.forecast(past, 3, model="ets", quantiles=[0.1, 0.9])
    for name, table in {"past": past, "actual": actual, "forecast": forecast}.items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    command("score forecast.csv --actual actual.csv --history past.csv --season 1 -o scores.csv")
    with pytest.warns(lagwise.ForecastWarning, match="27 rows are scored") as caught:
        assert_same(lagwise.score(forecast, actual=actual, history=past, season=1), tmp_path / "scores.csv")
    assert caught[0].filename == __file__

    command("features past.csv --horizon 2 --lookback 3 --lags 7 --rolling 4 -o table.csv")
    table = lagwise.features(past, 2, lookback=3, lags=7, rolling=[4])
    assert_same(table, tmp_path / "table.csv")
    assert lagwise.audit(table, 2).empty
    assert lagwise.audit(table.assign(peek=table.y * 2), 2).column.tolist() == ["peek"]


def test_reconcile(command, plain, tmp_path):
    leaves = plain[plain.id.isin(["shop0", "shop1"])]
    history = pd.concat([leaves, leaves.groupby("time", as_index=False).y.sum().assign(id="all")])
    tables = {
        "base": lagwise.forecast(history, 2, model="theta"),
        "tree": pd.DataFrame({"id": ["shop0", "shop1"], "parent": "all"}),
        "errors": lagwise.backtest(history, 2, model="theta", windows=6).forecasts,
    }
    for name, table in tables.items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    command("reconcile base.csv --hierarchy tree.csv --method shrink --residuals errors.csv --non-negative -o out.csv")
    result = lagwise.reconcile(tables["base"], tables["tree"], "shrink", residuals=tables["errors"], non_negative=True)
    assert_same(result, tmp_path / "out.csv")
    with pytest.raises(ValueError, match="residuals"):
        lagwise.reconcile(tables["base"], tables["tree"], "shrink")


def test_describe_parts_and_the_report(command, plain, tmp_path):
    plain.to_csv(tmp_path / "sales.csv", index=False)
    options = "sales.csv --horizon 3 --model linear"
    command(f"describe {options} -o model.toml")
    command(f"forecast {options} -o out.csv --parts parts.csv --report page.html")
    assert lagwise.describe(plain, 3, model="linear") == (tmp_path / "model.toml").read_text()
    assert_same(lagwise.forecast(plain, 3, model="linear", parts=True), tmp_path / "parts.csv")

    report = lagwise.report(tmp_path / "sales.csv", 3, model="linear")
    report.save(tmp_path / "ours.html")
    assert (tmp_path / "ours.html").read_text().replace(f"{tmp_path}/", "") == (tmp_path / "page.html").read_text()
    assert report._repr_html_().startswith("<iframe") and "&lt;svg" in report._repr_html_()
