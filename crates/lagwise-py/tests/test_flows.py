import multiprocessing
import pickle
import signal
import threading

import lagwise
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

RISING = {"id": ["a"] * 3 + ["b"] * 3, "time": [1, 2, 3] * 2, "y": [1.0, 2, 3, 10, 20, 30]}


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_table_comes_back_as_its_own_kind(kind):
    table = kind(RISING)
    result = lagwise.forecast(table, horizon=2, model="drift")
    assert type(result) is type(table)
    assert pa.table(result).to_pydict() == {"id": list("aabb"), "time": [4, 5, 4, 5], "forecast": [4, 5, 40, 50]}
    assert type(lagwise.fit(table, 1, model="naive").predict()) is type(table)
    assert type(lagwise.backtest(table, 1, model="naive", windows=1).scores) is type(table)


def test_slices_chunks_and_categories_are_read():
    table = pa.table(RISING)
    expected = lagwise.forecast(table, 1, model="drift")
    padded = pa.concat_tables([table.slice(4), table.slice(0, 2), table.slice(2)]).slice(2)
    categories = pl.DataFrame(RISING).with_columns(pl.col("id").cast(pl.Categorical), empty=None)
    shuffled = pd.DataFrame(RISING).astype({"id": "category"}).sample(frac=1, random_state=0)
    for other in (padded, categories, shuffled, pd.DataFrame(RISING).set_index(["id", "time"])):
        assert pa.table(lagwise.forecast(other, 1, model="drift")).to_pydict() == expected.to_pydict()


@pytest.mark.parametrize(
    ("index", "following"),
    [
        (pd.period_range("2024-01", periods=3, freq="M"), pd.Timestamp("2024-04-01")),
        (pd.date_range("2024-03-29", periods=3, tz="Europe/Oslo"), pd.Timestamp("2024-04-01", tz="Europe/Oslo")),
    ],
)
def test_an_index_of_times_is_the_time(index, following):
    result = lagwise.forecast(pd.DataFrame({"sales": [1, 2, 3]}, index=index), 1, model="drift")
    assert (result.time[0], result.forecast[0]) == (following, 4)


def test_future_rows_carry_known_covariates():
    flag = np.arange(40) * 7 % 5 < 2
    history = pd.DataFrame({"time": range(40), "y": 10 + 5.0 * flag, "flag": flag})
    future = pd.DataFrame({"time": [40, 41, 42], "flag": [False, True, False]})
    config = {"features": [{"kind": "value", "of": "flag"}], "transforms": [{"scale": "none"}]}
    result = lagwise.forecast(history, future=future, model="linear", known="flag", config=config)
    assert result.forecast.tolist() == pytest.approx([10, 15, 10], abs=0.1)


def test_a_model_pickles_and_takes_newer_rows():
    model = pickle.loads(pickle.dumps(lagwise.fit(pd.DataFrame(RISING), np.int64(2), model="naive")))
    newer = pl.DataFrame({"id": ["a"], "time": [4], "y": [7.0]})
    assert model.predict(newer, horizon=1).rows() == [("a", 5, 7), ("b", 4, 30)]
    assert model.predict().forecast.tolist() == [3, 3, 30, 30]


def test_a_fallback_is_a_warning_at_the_callers_line():
    with pytest.warns(lagwise.ForecastWarning, match='series "a"') as caught:
        lagwise.forecast(pa.table(RISING), 1, model="seasonal-naive", season=4)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"model": "etss"}, ValueError, "`model`.*etss"),
        ({"horizon": 0}, ValueError, "`horizon` is 0"),
        ({"horizon": -1}, ValueError, "`horizon`"),
        ({"horizon": None}, TypeError, "`horizon` or `future`"),
        ({"season": 0}, ValueError, "`season`"),
        ({"threads": 0}, ValueError, "`threads` is 0"),
        ({"quantiles": 1.5}, ValueError, "between 0 and 1"),
        ({"target": "sales"}, ValueError, "sales"),
        ({"windows": 2}, TypeError, "windows"),
        ({"model": ["ets", "gbm"]}, TypeError, "one name"),
        ({"model": "ets", "strategy": "direct"}, ValueError, "a strategy is for"),
        ({"data": RISING}, TypeError, "builtins.dict"),
        ({"data": "absent.csv"}, FileNotFoundError, "absent.csv"),
        ({"data": pa.table(RISING).slice(0, 0)}, ValueError, "no row"),
        ({"data": pa.table(RISING).take([0, 1, 1])}, ValueError, 'series "a" already has a row'),
    ],
)
def test_a_mistake_is_an_ordinary_exception(keywords, error, message):
    with pytest.raises(error, match=message):
        lagwise.forecast(**{"data": pa.table(RISING), "horizon": 1, **keywords})


def test_a_bad_model_file_is_refused(tmp_path):
    with pytest.raises(FileNotFoundError):
        lagwise.load(tmp_path / "model")
    (tmp_path / "model").write_text("id,time,y")
    with pytest.raises(ValueError, match="not a lagwise model"):
        lagwise.load(tmp_path / "model")


def drift(table):
    return lagwise.forecast(table, 1, model="drift")["forecast"].to_pylist()


def test_a_forked_process_gets_threads_of_its_own():
    assert drift(pa.table(RISING)) == [4, 40]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(drift, [pa.table(RISING)]).get(timeout=60) == [4, 40]


def test_other_threads_run_and_ctrl_c_stops_the_work(plain):
    # The fit would take minutes, and the timer can fire only if the GIL is free.
    timer = threading.Timer(0.5, signal.raise_signal, [signal.SIGINT])
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        lagwise.fit(plain, 7, model="gbm", config={"learner": {"trees": 1_000_000, "learning-rate": 1e-6}})
    signal.signal(signal.SIGINT, before)


def test_holidays_limits_and_parts_are_keywords():
    days = pd.date_range("2022-01-01", "2024-07-01")
    sold = [0.0 if (day.month, day.day) == (7, 4) else 100.0 + day.day_of_year % 3 for day in days]
    model = lagwise.fit(pd.DataFrame({"time": days, "y": sold}), 4, model="mean", holidays="US", min=5)
    parts = model.predict(parts=True)
    assert parts["forecast"].tolist() == pytest.approx([101, 101, 5, 101], abs=2)
    assert parts.iloc[:, 3:].sum(axis=1).tolist() == pytest.approx(parts["forecast"].tolist())


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame(RISING | {"id": [7] * 3 + [10] * 3}),
        pd.DataFrame(RISING | {"id": [7] * 3 + [10] * 3}).astype({"id": "UInt8"}),
        pd.DataFrame(RISING | {"id": pd.Categorical([7] * 3 + [10] * 3, [10, 3, 7])}),
        pd.DataFrame(RISING | {"id": ["7"] * 3 + ["007"] * 3}).astype({"id": "string"}),
        pd.DataFrame(RISING | {"id": [b"\xff"] * 3 + [b"x"] * 3}),
        pl.DataFrame(RISING | {"id": [7] * 3 + [10] * 3}).cast({"id": pl.Int16}),
        pl.DataFrame(RISING).cast({"id": pl.Enum(["b", "a", "c"])}),
        pa.table(RISING | {"id": pa.array(RISING["id"]).dictionary_encode()}),
        pa.table(RISING | {"id": pa.array([bytes(16)] * 3 + [bytes(range(16))] * 3, pa.uuid())}),
    ],
)
def test_ids_come_back_in_their_own_type(table):
    given = pa.table(table)["id"]
    model = pickle.loads(pickle.dumps(lagwise.fit(table, 1, model="naive")))
    backtest = lagwise.backtest(table, 1, model="naive", windows=1).forecasts[:2]
    for result in (lagwise.forecast(table, 1, model="naive"), model.predict(), backtest):
        rows = pa.table(result)
        assert rows["id"].type == given.type
        assert rows["id"].to_pylist() == given.to_pylist()[::3]


def test_several_id_columns_join_back_and_a_total_stays_text():
    table = pd.DataFrame(RISING | {"store": ["a/b"] * 6, "item": [7] * 3 + [10] * 3}).drop(columns="id")
    result = lagwise.forecast(table, 1, model="naive", id=["store", "item"])
    assert result.id.tolist() == ["a/b/7", "a/b/10"]
    assert result.merge(table[table.time == 3], on=["store", "item"]).eval("forecast == y").tolist() == [True] * 2

    tree = pd.DataFrame({"id": [7, 10], "parent": "all"})
    result = lagwise.forecast(table.drop(columns="store"), 1, model="naive", id="item", hierarchy=tree)
    assert result.id.tolist() == ["7", "10", "all"]


def test_a_file_within_a_budget_of_memory(sales, tmp_path):
    sales.sample(frac=1, random_state=0).to_parquet(tmp_path / "sales", row_group_size=100, index=False)
    keywords = {"model": "linear", "quantiles": 0.9}
    whole = lagwise.forecast(tmp_path / "sales", 3, **keywords)
    parts = lagwise.forecast(tmp_path / "sales", 3, memory="30kB", **keywords)
    assert parts == whole and parts["id"].num_chunks > 2
    scores = lagwise.backtest(sales, 3, model="drift", memory=30_000).scores
    pd.testing.assert_frame_equal(scores, lagwise.backtest(sales, 3, model="drift").scores, rtol=1e-12)
