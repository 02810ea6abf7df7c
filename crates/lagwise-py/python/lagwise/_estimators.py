"""What the scikit-learn estimators do: check their input, code categories and classes, and call Rust."""

import copy
import math
from numbers import Integral
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from joblib import cpu_count
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_regressor
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _native
from ._frames import kind_of
from ._keywords import listed, to_json

# A table, its targets and their weights.
Given: TypeAlias = tuple[Any, Any, ArrayLike | None]
Rows: TypeAlias = tuple[NDArray[Any], NDArray[Any], NDArray[Any] | None]

_MATRIX: dict[str, Any] = {"dtype": [np.float64, np.float32], "ensure_all_finite": False}
_CLASS_LOSSES = ("logistic", "softmax")


class Trees(BaseEstimator):  # type: ignore[misc]
    """Any of the learners, for either task."""

    _kind: ClassVar[str]
    categories_: dict[int, Any]
    model_: _native.Trees

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fits the trees. An array of `float32` or `float64` is read where it lies."""
        return self._fit((X, y, sample_weight), None, None)

    def shap(self, X: Any) -> NDArray[np.float64]:
        """Exact SHAP values, laid out as LightGBM's `pred_contrib`: each column and then the expected value.

        Of two classes they explain the second, and of more, each in turn.
        """
        matrix = self._matrix(X)
        return self.model_.shap(matrix, self._threads())

    def to_lightgbm(self) -> str:
        """The model as text for `lightgbm.Booster(model_str=...)`, which then predicts the same."""
        check_is_fitted(self, "model_")
        text = self.model_.to_lightgbm(list(getattr(self, "feature_names_in_", [])))
        if not self.categories_:
            return text
        categories = to_json([self.categories_[position].tolist() for position in sorted(self.categories_)])
        return f"{text.rpartition('pandas_categorical:')[0]}pandas_categorical:{categories}\n"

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

    def _keep(self, arguments: dict[str, Any]) -> None:
        """Stores each of a constructor's arguments under its own name, where scikit-learn looks for it."""
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    def _fit(self, training: Given, held_out: Given | None, earlier: Self | None) -> Self:
        # The work is done on a copy, so that a fit that fails leaves the last one whole.
        fitted = copy.copy(self)
        fitted._fit_in_place(training, held_out, earlier)
        self.__dict__ = fitted.__dict__
        return self

    def _fit_in_place(self, training: Given, held_out: Given | None, earlier: Self | None) -> None:
        known = {} if earlier is None else earlier.categories_
        self.categories_ = _categories(training[0], known)
        if earlier is not None:
            earlier._matrix(training[0])
            if self.categories_.keys() != known.keys():
                raise ValueError("the table has categories in other columns than `init_model` had")
        matrix, targets, weights = self._validated(training, reset=True)
        spec = {"kind": self._kind, "loss": self._learn_targets(targets, weights, earlier)}

        settings = self.get_params()
        for name in ("loss", "class_weight", "threads"):
            settings.pop(name, None)
        categorical = {*self.categories_, *self._positions("categorical", settings.pop("categorical"))}
        spec["max_features"] = _columns_drawn(settings.pop("max_features"), matrix.shape[1])
        seed = settings.pop("seed")
        spec["seed"] = seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31 - 1)
        others = dict(settings.pop("settings") or {})
        for direction in ("increasing", "decreasing"):
            for position in self._positions(direction, settings.pop(direction, None)):
                others["monotone"] = [*others.get("monotone", []), [position, direction]]
        settings["min_weight_fraction"] = settings.pop("min_weight_fraction_leaf", None)
        learner = {name: value for name, value in settings.items() if value is not None}

        self.model_ = _native.Trees.fit(
            to_json({**spec, "learner": {**learner, **others}}),
            self._numeric((matrix, targets, weights)),
            sorted(categorical),
            None if held_out is None else self._numeric(self._validated(held_out, reset=False)),
            None if earlier is None else earlier.model_,
            self._threads(),
        )

    def _learn_targets(self, targets: NDArray[Any], weights: NDArray[Any] | None, earlier: Self | None) -> Any:
        """Notes what the targets' coding needs, and returns the loss."""
        raise NotImplementedError

    def _numeric(self, rows: Rows) -> Rows:
        """The rows with their targets as floats."""
        return rows[0], _vector(rows[1], "y"), rows[2]

    def _validated(self, given: Given, reset: bool) -> Rows:
        table, targets, weights = given
        matrix, targets = validate_data(
            self, self._coded(table), targets, reset=reset, y_numeric=is_regressor(self), **_MATRIX
        )
        if weights is None:
            return _aligned(matrix), targets, None
        vector = _vector(weights, "sample_weight")
        if len(vector) != len(targets):
            raise ValueError(f"expected {len(targets)} weights, found {len(vector)}")
        if not vector.any():
            raise ValueError("every weight is zero")
        return _aligned(matrix), targets, vector

    def _matrix(self, table: Any) -> NDArray[Any]:
        check_is_fitted(self, "model_")
        return _aligned(validate_data(self, self._coded(table), reset=False, **_MATRIX))

    def _outputs(self, table: Any, trees: int | None) -> NDArray[np.float64]:
        matrix = self._matrix(table)
        if trees is not None and trees < 0:
            raise ValueError(f"`trees` is {trees}, but must be 0 or more")
        return (self.model_ if trees is None else self.model_.first(trees)).predict(matrix, self._threads())

    def _threads(self) -> int | None:
        """As in joblib, -1 is every processor, -2 all but one, and so on."""
        threads: int | None = self.threads
        return threads if threads is None or threads >= 0 else max(int(cpu_count()) + 1 + threads, 1)

    def _positions(self, parameter: str, columns: Any) -> list[int]:
        names = list(getattr(self, "feature_names_in_", []))
        columns = [] if columns is None else listed(columns)
        for column in columns:
            if column not in (names if isinstance(column, str) else range(self.n_features_in_)):
                raise ValueError(f"`{parameter}` names {column!r}, but there is no such column")
        return [names.index(column) if isinstance(column, str) else column for column in columns]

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


class Regressor(RegressorMixin, Trees):  # type: ignore[misc]
    """Trees that predict a number."""

    def predict(self, X: Any, *, trees: int | None = None) -> NDArray[np.float64]:
        """Predicts each row; in boosting, with only the first `trees` if given. An unseen category is missing."""
        return self._outputs(X, trees)[:, 0]

    def _learn_targets(self, targets: NDArray[Any], weights: NDArray[Any] | None, earlier: Self | None) -> Any:
        if str(self.loss).lower() in _CLASS_LOSSES:
            raise ValueError(f"`loss` is {self.loss}, which is for a classifier")
        return self.loss


class Classifier(ClassifierMixin, Trees):  # type: ignore[misc]
    """Trees that predict a class: by a logistic loss if there are two, and else by softmax."""

    classes_: NDArray[Any]

    def predict(self, X: Any, *, trees: int | None = None) -> NDArray[Any]:
        """The likeliest class of each row."""
        likeliest = self.predict_proba(X, trees=trees).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def predict_proba(self, X: Any, *, trees: int | None = None) -> NDArray[np.float64]:
        """Rows by `classes_`; in boosting, with only the first `trees` of each class if given."""
        return self._outputs(X, trees)

    def _learn_targets(self, targets: NDArray[Any], weights: NDArray[Any] | None, earlier: Self | None) -> Any:
        check_classification_targets(targets)
        present = np.unique(targets)
        self.classes_ = present if earlier is None else earlier.classes_
        if len(self.classes_) < 2:
            raise ValueError("`y` has one class, but must have at least two")
        self._class_factors = np.ones(len(self.classes_))
        self._class_factors[self._classes_of(present)] = compute_class_weight(
            self.class_weight, classes=present, y=targets, sample_weight=weights
        )
        return _CLASS_LOSSES[len(self.classes_) > 2]

    def _numeric(self, rows: Rows) -> Rows:
        matrix, labels, weights = rows
        classes = self._classes_of(labels)
        if self.class_weight is not None:
            # A class whose rows all have weight zero is balanced by an infinite factor.
            weights = np.nan_to_num(self._class_factors, posinf=0)[classes] * (1 if weights is None else weights)
        return matrix, _vector(classes, "y"), weights

    def _classes_of(self, labels: NDArray[Any]) -> NDArray[np.intp]:
        if len(unseen := labels[~np.isin(labels, self.classes_)]):
            raise ValueError(f"{unseen.tolist()[0]!r} is not one of the classes that the model is fitted to")
        return np.searchsorted(self.classes_, labels)


def _columns_drawn(amount: Any, columns: int) -> Any:
    """`max_features` as Rust takes it, from scikit-learn's: an integer is a number of columns, even if it is 1."""
    if amount in ("sqrt", "log2"):
        amount = max(int((math.sqrt if amount == "sqrt" else math.log2)(columns)), 1)
    if isinstance(amount, Integral) and amount == 1:
        return 1 / columns
    return 1.0 if amount is None else amount


def _categories(table: Any, known: dict[int, Any]) -> dict[int, Any]:
    """The categories in each of a pandas table's columns of categories or text, by position, after those `known`."""
    if kind_of(table) != "pandas":
        return {}
    from pandas.api.types import infer_dtype

    found = {
        position: column.astype("category").cat.categories
        for position, (_, column) in enumerate(table.items())
        if infer_dtype(column) in ("categorical", "string")
    }
    return {position: known.get(position, new).append(new).unique() for position, new in found.items()}


def _vector(values: ArrayLike, name: str) -> NDArray[np.float64]:
    vector = np.require(np.asarray(values), np.float64, ["C", "A"])
    if vector.ndim != 1:
        raise ValueError(f"`{name}` has {vector.ndim} dimensions, but must have one")
    return vector


def _aligned(matrix: NDArray[Any]) -> NDArray[Any]:
    return np.require(matrix, requirements="A")
