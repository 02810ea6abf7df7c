"""The monitor, `detect` and `changes`, and a model that is kept current."""

import pickle

import lagwise
import numpy as np
import pandas as pd
import pytest

DAYS = pd.date_range("2024-01-01", periods=150)


@pytest.fixture
def orders():
    """A weekly pattern with a spike on day 100 and a shift on day 120."""
    day = np.arange(150)
    values = 50.0 + day % 7 * 6 + day * day % 5 + 60 * (day == 100) + 60 * (day >= 120)
    return pd.DataFrame({"id": "a", "time": DAYS, "y": values})


def test_detect_and_push_agree_across_restarts(orders, tmp_path):
    alarms = lagwise.detect(orders)
    assert alarms.kind.tolist() == ["spike"] * 4 + ["shift"] and alarms.time[0] == DAYS[100]
    parts = [lagwise.detect(part, state=tmp_path / "state") for part in (orders[:122], orders[122:])]
    assert pd.concat(parts).expected.tolist() == alarms.expected.tolist()
    assert lagwise.detect(orders[:90]).empty

    monitor, verdicts = lagwise.Monitor("day"), []
    for row in orders.itertuples():
        verdicts.append(monitor.push(row.id, row.time, row.y))
        monitor = pickle.loads(pickle.dumps(monitor))
    assert [verdict.high for verdict in verdicts if verdict.is_alarm] == alarms.high.tolist()
    assert monitor.forecast("a", 3) == lagwise.Monitor.load(tmp_path / "state").forecast("a", 3)
    assert monitor.forecast("a", 1, kind="pandas").forecast[0] == pytest.approx(130, abs=4)


def test_a_monitor_refuses_what_would_ruin_it():
    monitor = lagwise.Monitor(max_series=1)
    assert [monitor.push("a", step, 1).status for step in (1, 1, 0)] == ["warming-up", "repeated", "late"]
    for point, cause in [(("a", 2, np.nan), "finite"), (("a", 9999, 1), "max_gap"), (("b", 2, 1), "limit of 1")]:
        with pytest.raises(ValueError, match=cause):
            monitor.push(*point)
    assert (monitor.ids, monitor.remove("a"), len(monitor)) == (["a"], True, 0)
    with pytest.raises(ValueError, match="rate"):
        lagwise.Monitor(rate=1)


def test_a_model_is_followed_or_kept_current(orders):
    model = lagwise.fit(orders[:90], 7, model="ets")
    monitor = lagwise.Monitor(follow=model)
    assert monitor.push("a", DAYS[90], 88).expected == model.predict().forecast[0]

    right = model.predict(orders[90:99])
    model.keep(20)
    model.update(orders[90:99])
    assert model.predict().equals(right)
    with pytest.raises(ValueError, match="max_gap"):
        model.update(orders[99:100].assign(time=pd.Timestamp("2024-09-01")))
    model.update(orders[:99].assign(id="b"))
    model.remove("a")
    assert set(model.predict().id) == {"b"}


def test_changes_have_dates_and_sizes(orders):
    found = lagwise.changes(orders)
    assert found.kind.tolist() == ["spike", "shift"] and found["from"].tolist() == [DAYS[100], DAYS[120]]
    assert found["size"].tolist() == pytest.approx([58, 60], abs=5)
