"""What pandas, Polars, DuckDB and Spark write gives the same forecast as the CSV of the same table."""

from decimal import Decimal

import duckdb
import lagwise
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from test_spark import start

ZONE = "Europe/Oslo"
IDS = [Decimal(1234567890123456789), Decimal(1234567890123456790)]


@pytest.fixture(scope="module")
def table():
    """Hours across a clock change, with long decimal ids, decimal values, and nulls."""
    hours = pd.date_range("2024-03-28", periods=120, freq="h", tz=ZONE)
    values = [None if row % 17 == 5 else Decimal(row * 37 % 1000 + row % 24 * 100) / 100 for row in range(240)]
    columns = {
        "id": pa.array([name for name in IDS for _ in hours], pa.decimal128(38, 0)),
        "time": pa.array([*hours, *hours], pa.timestamp("us", ZONE)),
        "y": pa.array(values, pa.decimal128(10, 2)),
        "rain": [None if row % 7 == 3 else row % 5 / 4 for row in range(240)],
    }
    return pa.table(columns)


@pytest.fixture
def check(command, table, tmp_path):
    """Asserts that a file gives the CSV's forecast. One that keeps no zone must be told it."""

    def forecast(name, zone):
        command(f"forecast {name} --horizon 5 --model gbm --output out.csv" + (f" --zone {zone}" if zone else ""))
        return (tmp_path / "out.csv").read_text()

    def compare(name, zone=None):
        table.to_pandas().to_csv(tmp_path / "table.csv", index=False)
        right = forecast("table.csv", ZONE)
        assert f"{IDS[1]},2024-04-02T01:00:00+02:00" in right
        assert forecast(name, zone) == right

    return compare


def test_pandas(check, table, tmp_path):
    frame = table.to_pandas()
    frame.to_parquet(tmp_path / "plain")
    frame.assign(time=frame.time.dt.as_unit("s")).set_index("time").to_parquet(tmp_path / "indexed")
    frame.to_parquet(tmp_path / "parts", partition_cols=["id"])
    frame.to_feather(tmp_path / "feather")
    for name in ("plain", "indexed", "parts", "feather"):
        check(name)


def test_polars(check, table, tmp_path):
    frame = pl.DataFrame(table)
    frame.write_parquet(tmp_path / "plain")
    frame.write_parquet(tmp_path / "parts", partition_by="id")
    frame.write_ipc(tmp_path / "ipc")
    frame.write_csv(tmp_path / "csv")
    for name in ("plain", "parts", "ipc"):
        check(name)
    check("csv", ZONE)


def test_duckdb(check, table, tmp_path):
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    database.register("sales", table)
    for name, options in [("plain", "parquet"), ("parts", "parquet, partition_by (id)"), ("csv", "csv")]:
        database.execute(f"copy sales to '{tmp_path / name}' (format {options})")
        check(name, ZONE)


def test_spark(check, table, tmp_path):
    with start("local[1]") as spark:
        frame = spark.createDataFrame(table)
        frame.repartition(3).write.parquet(str(tmp_path / "plain"))
        spark.conf.set("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS")
        frame.write.partitionBy("id").parquet(str(tmp_path / "parts"))
    check("plain", ZONE)
    check("parts", ZONE)


def test_frames_in_memory(table):
    floats = table.to_pandas().astype({"id": str, "y": float})
    right = lagwise.forecast(floats, 5, model="gbm")
    for frame in (table, table.to_pandas(), pl.DataFrame(table)):
        got = pa.table(lagwise.forecast(frame, 5, model="gbm")).to_pydict()
        assert got == pa.table(right).to_pydict() | {"id": [Decimal(name) for name in right.id]}


def test_other_shapes_of_frames_and_their_messages():
    across = pd.DataFrame({"region": ["north"], 2021: [1], 2022: [2], 2023: [3]})
    assert lagwise.forecast(across, 1, model="naive").values.tolist() == [["north", 2024, 3]]
    parts = pd.DataFrame({"jahr": [2023, 2024], "monat": [12, 1], "y": [1, 2]})
    assert lagwise.forecast(parts, 1, model="naive", time=["jahr", "monat"]).time[0] == pd.Timestamp("2024-02-01")
    with pytest.raises(ValueError, match="name it with `time`"):
        lagwise.forecast(parts, 1)
