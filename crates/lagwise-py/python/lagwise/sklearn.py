"""The tree learners as scikit-learn regressors and classifiers.

The parameters are the Rust learners' settings, and `settings` holds any other, such as `{"linear_leaves": True}`. NaN
is a missing value. A pandas column of categories or text is categorical, as is a column of whole-number codes that
`categorical` gives by name or position. `max_features`, `class_weight`, `seed` and `threads` take what scikit-learn's
`max_features`, `class_weight`, `random_state` and `n_jobs` do, but `threads=None` is every processor.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from ._estimators import Classifier, Regressor, Trees

__all__ = [
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "GbmClassifier",
    "GbmRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
]

Columns: TypeAlias = Sequence[int | str] | None
Features: TypeAlias = float | Literal["sqrt", "log2"] | None
ClassWeights: TypeAlias = dict[Any, float] | Literal["balanced"] | None
Seed: TypeAlias = int | np.random.RandomState | None


class _Gbm(Trees):
    _kind = "gbm"

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        X_val: Any = None,
        y_val: ArrayLike | None = None,
        sample_weight_val: ArrayLike | None = None,
        init_model: Self | None = None,
    ) -> Self:
        """Fits the trees, after those of a fitted `init_model` if there is one.

        With `X_val` and `y_val`, it stops once `early_stopping` rounds in a row have not lowered the loss on them, and
        keeps the trees up to the best.
        """
        if (X_val is None) != (y_val is None) or (X_val is None and sample_weight_val is not None):
            raise ValueError("a validation set needs both `X_val` and `y_val`")
        if init_model is not None:
            if not isinstance(init_model, type(self)):
                raise TypeError(f"`init_model` must be a fitted {type(self).__name__}")
            check_is_fitted(init_model, "model_")
        held_out = None if X_val is None else (X_val, y_val, sample_weight_val)
        return self._fit((X, y, sample_weight), held_out, init_model)

    @property
    def trees_(self) -> int:
        """The trees that were kept, for each class."""
        check_is_fitted(self, "model_")
        return self.model_.rounds()


class GbmRegressor(_Gbm, Regressor):
    """Histogram gradient boosting, with LightGBM's defaults.

    `loss` is `l2`, `l1`, `poisson`, `tweedie:POWER`, `quantile:LEVEL` or `huber:DISTANCE`. `increasing` and
    `decreasing` name the columns with which the prediction may only rise, or only fall.
    """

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
        max_features: Features = 1.0,
        row_fraction: float = 1.0,
        max_bins: int = 255,
        early_stopping: int = 20,
        increasing: Columns = None,
        decreasing: Columns = None,
        categorical: Columns = None,
        settings: Mapping[str, Any] | None = None,
        seed: Seed = 0,
        threads: int | None = None,
    ) -> None:
        self._keep(locals())


class GbmClassifier(_Gbm, Classifier):
    """Histogram gradient boosting of a logistic or softmax loss, with LightGBM's defaults.

    Of two classes, `increasing` and `decreasing` constrain the probability of the second.
    """

    def __init__(
        self,
        *,
        trees: int = 100,
        leaves: int = 31,
        learning_rate: float = 0.1,
        class_weight: ClassWeights = None,
        min_leaf: int = 20,
        max_depth: int | None = None,
        min_gain: float = 0.0,
        l1: float = 0.0,
        l2: float = 0.0,
        max_features: Features = 1.0,
        row_fraction: float = 1.0,
        max_bins: int = 255,
        early_stopping: int = 20,
        increasing: Columns = None,
        decreasing: Columns = None,
        categorical: Columns = None,
        settings: Mapping[str, Any] | None = None,
        seed: Seed = 0,
        threads: int | None = None,
    ) -> None:
        self._keep(locals())


class _ForestRegressor(Regressor):
    def __init__(
        self,
        *,
        trees: int = 100,
        leaves: int | None = None,
        loss: str = "l2",
        min_leaf: int = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_depth: int | None = None,
        max_features: Features = 1.0,
        row_fraction: float = 1.0,
        categorical: Columns = None,
        settings: Mapping[str, Any] | None = None,
        seed: Seed = 0,
        threads: int | None = None,
    ) -> None:
        self._keep(locals())


class _ForestClassifier(Classifier):
    def __init__(
        self,
        *,
        trees: int = 100,
        leaves: int | None = None,
        class_weight: ClassWeights = None,
        min_leaf: int = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_depth: int | None = None,
        max_features: Features = "sqrt",
        row_fraction: float = 1.0,
        categorical: Columns = None,
        settings: Mapping[str, Any] | None = None,
        seed: Seed = 0,
        threads: int | None = None,
    ) -> None:
        self._keep(locals())


class ExtraTreesRegressor(_ForestRegressor):
    """Extremely randomised trees, with scikit-learn's defaults. `loss` is `l2`, `l1` or `quantile:LEVEL`."""

    _kind = "extra-trees"


class RandomForestRegressor(_ForestRegressor):
    """A random forest, with scikit-learn's defaults. `loss` is `l2`, `l1` or `quantile:LEVEL`."""

    _kind = "forest"


class ExtraTreesClassifier(_ForestClassifier):
    """Extremely randomised trees that lower Gini impurity, with scikit-learn's defaults."""

    _kind = "extra-trees"


class RandomForestClassifier(_ForestClassifier):
    """A random forest that lowers Gini impurity, with scikit-learn's defaults."""

    _kind = "forest"
