import os
import subprocess

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def sales():
    """Daily series that start and end apart, with a gap, a static category, a price and the weather."""
    random = np.random.default_rng(0)
    frames = []
    for number in range(9):
        days = pd.date_range("2024-01-01", periods=70)[3 * number : 70 - 5 * (number == 2)]
        price = random.uniform(1, 3, len(days)).round(2)
        level = 20 + 5 * number + 4 * np.sin(days.dayofweek) - 3 * price
        columns = {
            "id": f"shop{number}",
            "time": days,
            "y": level + random.normal(size=len(days)),
            "region": ["north", "south", "west"][number % 3],
            "price": price,
            # Constant in most series, so that only the whole frame shows it to vary.
            "rain": random.uniform(size=len(days)) if number == 4 else 0.0,
        }
        frames.append(pd.DataFrame(columns).drop(index=20))
    return pd.concat(frames, ignore_index=True)


@pytest.fixture(scope="session")
def plain(sales):
    return sales[["id", "time", "y"]]


@pytest.fixture
def command(tmp_path):
    """Runs the command in a folder of its own."""
    if "LAGWISE_COMMAND" not in os.environ:
        pytest.skip("LAGWISE_COMMAND does not name the lagwise command")
    program = os.path.abspath(os.environ["LAGWISE_COMMAND"])

    def run(line):
        done = subprocess.run([program, *line.split()], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    return run
