"""Fast forecasting that cannot see the future.

>>> import lagwise, pyarrow
>>> sales = pyarrow.table({"time": [1, 2, 3], "y": [3.0, 5.0, 7.0]})
>>> lagwise.forecast(sales, horizon=2, model="drift")["forecast"].to_pylist()
[9.0, 11.0]

`lagwise.sklearn` has the tree learners as estimators, and `lagwise.spark` forecasts a Spark DataFrame.
"""

from ._explain import Report, describe, report
from ._flows import Backtest, Model, backtest, fit, forecast, load
from ._frames import ForecastWarning
from ._monitor import Monitor, Verdict, changes, detect
from ._native import VERSION
from ._tables import audit, features, reconcile, score

__version__ = VERSION
__all__ = [
    "Backtest",
    "ForecastWarning",
    "Model",
    "Monitor",
    "Report",
    "Verdict",
    "audit",
    "backtest",
    "changes",
    "describe",
    "detect",
    "features",
    "fit",
    "forecast",
    "load",
    "reconcile",
    "report",
    "score",
]
