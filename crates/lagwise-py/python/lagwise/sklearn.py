"""The tree learners as scikit-learn regressors.

The parameters are the Rust learners' settings. NaN is a missing value. A pandas column of categories or text is
categorical, as is a column of whole-number codes that `categorical` gives by name or position.
"""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _native
from ._frames import kind_of
from ._keywords import listed, to_json

__all__ = ["ExtraTreesRegressor", "GbmRegressor", "RandomForestRegressor"]

_MATRIX: dict[str, Any] = {"dtype": [np.float64, np.float32], "ensure_all_finite": False}


class _Trees(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    _kind: ClassVar[str]

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fits the trees. An array of `float32` or `float64` is read where it lies."""
        settings = self.get_params()
        declared, threads, others = settings.pop("categorical"), settings.pop("threads"), settings.pop("settings")
        spec = {name: settings.pop(name) for name in ("loss", "max_features", "seed")}
        learner = {name: value for name, value in settings.items() if value is not None}

        self.categories_ = _categories(X)
        matrix, targets = validate_data(self, self._coded(X), y, y_numeric=True, **_MATRIX)
        weights = None if sample_weight is None else _vector(sample_weight, "sample_weight")
        if weights is not None and not weights.any():
            raise ValueError("every weight is zero")
        self.model_ = _native.Trees.fit(
            to_json({**spec, "kind": self._kind, "learner": {**learner, **(others or {})}}),
            _aligned(matrix),
            sorted({*self.categories_, *map(self._position, [] if declared is None else listed(declared))}),
            _vector(targets, "y"),
            weights,
            threads,
        )
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Predicts each row. A category that was not seen in training counts as missing."""
        check_is_fitted(self, "model_")
        matrix = validate_data(self, self._coded(X), reset=False, **_MATRIX)
        return self.model_.predict(_aligned(matrix), self.threads)

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each column's share of the gain of all splits."""
        check_is_fitted(self, "model_")
        gains = np.array(self.model_.gain_importance())
        return np.asarray(gains / (gains.sum() or 1))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _position(self, column: int | str) -> int:
        if not isinstance(column, str):
            return column
        names = list(getattr(self, "feature_names_in_", []))
        if column not in names:
            raise ValueError(f"`categorical` names {column!r}, but there is no such column")
        return names.index(column)

    def _coded(self, table: Any) -> Any:
        """The table with the training table's code in place of each category."""
        if not self.categories_:
            return table
        if kind_of(table) != "pandas":
            raise TypeError("the model was fitted on a pandas DataFrame with categories, and so needs one")
        table = table.copy(deep=False)
        for position, categories in self.categories_.items():
            # A table that lacks columns is refused afterwards, by name.
            if position < table.shape[1]:
                codes = categories.get_indexer(table.iloc[:, position])
                table.isetitem(position, np.where(codes < 0, np.nan, codes).astype(np.float32))
        return table


def _categories(table: Any) -> dict[int, Any]:
    """The categories in each of a pandas table's columns of categories or text, by position."""
    if kind_of(table) != "pandas":
        return {}
    from pandas.api.types import infer_dtype

    columns = enumerate(column for _, column in table.items())
    return {
        position: column.astype("category").cat.categories
        for position, column in columns
        if infer_dtype(column) in ("categorical", "string")
    }


def _vector(values: ArrayLike, name: str) -> NDArray[np.float64]:
    vector = np.require(np.asarray(values), np.float64, ["C", "A"])
    if vector.ndim != 1:
        raise ValueError(f"`{name}` has {vector.ndim} dimensions, but must have one")
    return vector


def _aligned(matrix: NDArray[Any]) -> NDArray[Any]:
    return np.require(matrix, requirements="A")


class GbmRegressor(_Trees):
    """Histogram gradient boosting, with LightGBM's defaults.

    `loss` is `l2`, `l1`, `poisson`, `tweedie:POWER`, `quantile:LEVEL` or `huber:DISTANCE`. `settings` holds any other
    setting of the Rust learner, such as `{"linear_leaves": True}`.
    """

    _kind = "gbm"

    def __init__(
        self,
        *,
        trees: int = 100,
        leaves: int = 31,
        learning_rate: float = 0.1,
        loss: str = "l2",
        min_leaf: int = 20,
        max_depth: int | None = None,
        min_gain: float = 0.0,
        l1: float = 0.0,
        l2: float = 0.0,
        max_features: float = 1.0,
        row_fraction: float = 1.0,
        max_bins: int = 255,
        categorical: Sequence[int | str] | None = None,
        settings: Mapping[str, Any] | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        self.trees = trees
        self.leaves = leaves
        self.learning_rate = learning_rate
        self.loss = loss
        self.min_leaf = min_leaf
        self.max_depth = max_depth
        self.min_gain = min_gain
        self.l1 = l1
        self.l2 = l2
        self.max_features = max_features
        self.row_fraction = row_fraction
        self.max_bins = max_bins
        self.categorical = categorical
        self.settings = settings
        self.seed = seed
        self.threads = threads


class _Forest(_Trees):
    def __init__(
        self,
        *,
        trees: int = 100,
        leaves: int | None = None,
        loss: str = "l2",
        min_leaf: int = 1,
        max_depth: int | None = None,
        max_features: float = 1.0,
        row_fraction: float = 1.0,
        categorical: Sequence[int | str] | None = None,
        settings: Mapping[str, Any] | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        self.trees = trees
        self.leaves = leaves
        self.loss = loss
        self.min_leaf = min_leaf
        self.max_depth = max_depth
        self.max_features = max_features
        self.row_fraction = row_fraction
        self.categorical = categorical
        self.settings = settings
        self.seed = seed
        self.threads = threads


class ExtraTreesRegressor(_Forest):
    """Extremely randomised trees, with scikit-learn's defaults. `loss` is `l2`, `l1` or `quantile:LEVEL`."""

    _kind = "extra-trees"


class RandomForestRegressor(_Forest):
    """A random forest, with scikit-learn's defaults. `loss` is `l2`, `l1` or `quantile:LEVEL`."""

    _kind = "forest"
