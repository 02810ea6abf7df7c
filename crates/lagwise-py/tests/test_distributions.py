import lagwise
import numpy as np
import pandas as pd
import pytest

WALKS = pd.DataFrame(
    {
        "id": np.repeat(["a", "b"], 80),
        "time": np.tile(np.arange(80), 2),
        "y": 100 + np.random.default_rng(1).normal(size=160).cumsum(),
    }
)
TREE = pd.DataFrame({"id": ["a", "b"], "parent": "total"})


def test_totals_are_running_sums_in_a_forecast_a_model_and_a_backtest():
    totals = lagwise.forecast(WALKS, 3, model="naive", quantiles=0.9, cumulative=True)
    assert totals.forecast[:3].tolist() == pytest.approx(WALKS.y[79] * np.arange(1, 4))
    assert lagwise.fit(WALKS, 3, model="naive", quantiles=0.9).predict(cumulative=True).equals(totals)
    scored = lagwise.backtest(WALKS, 3, model="naive", windows=1, cumulative=True).forecasts
    assert scored.actual[2] == pytest.approx(WALKS.y[77:80].sum())


def test_paths_of_a_hierarchy_add_up():
    paths = lagwise.forecast(WALKS, 3, model="drift", hierarchy=TREE, paths=5)
    wide = paths.pivot_table(index=["path", "time"], columns="id", values="value", observed=True)
    assert wide.shape == (15, 3)
    assert wide.total.tolist() == pytest.approx((wide.a + wide.b).tolist())
    with pytest.raises(ValueError, match="not both"):
        lagwise.forecast(WALKS, 3, model="drift", paths=5, cumulative=True)
