"""Writes references.json: what statsmodels and statsforecast give for one generated series."""

import importlib
import json
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import statsmodels.api as sm
from scipy.stats import norm
from statsmodels.tsa.exponential_smoothing.ets import ETSModel
from statsmodels.tsa.seasonal import MSTL

# Imported by name, since the inner functions that take fixed parameters have no types to check.
ces, ets, models, theta = (importlib.import_module(f"statsforecast.{name}") for name in "ces ets models theta".split())

Case = dict[str, Any]
LENGTH, HORIZON, PERIOD = 62, 10, 4
SCORE = norm.ppf(0.9)

random = np.random.default_rng(7)
times = np.arange(LENGTH)
REGRESSOR = random.normal(size=LENGTH + HORIZON).round(2)
VALUES = 50 + 0.4 * times + np.resize([6, -2, 1, -5], LENGTH) + random.normal(size=LENGTH).cumsum()
VALUES = (VALUES + 1.5 * REGRESSOR[:LENGTH] + random.normal(size=LENGTH)).round(2)
DEMAND = (random.poisson(3, LENGTH) * (random.random(LENGTH) < 0.3)).astype(float)


def case(name: str, parameters: Case, mean: Any, upper: Any = None, series: str = "values") -> Case:
    return {"name": name, "series": series, "parameters": parameters, "mean": mean, "upper": upper}


def baselines() -> Iterator[Case]:
    slope = (VALUES[-1] - VALUES[0]) / (LENGTH - 1)
    for model, parameters in [
        (models.Naive(), {"repeat": {"period": 1}}),
        (models.SeasonalNaive(PERIOD), {"repeat": {"period": PERIOD}}),
        (models.HistoricAverage(), "mean"),
        (models.RandomWalkWithDrift(), {"drift": {"slope": slope}}),
    ]:
        found = model.forecast(VALUES, HORIZON, level=[80])
        yield case(model.alias, {"baseline": parameters}, found["mean"], found["hi-80"])
    mean = models.WindowAverage(5).forecast(VALUES, HORIZON)["mean"]
    yield case("window", {"baseline": {"window-mean": {"window": 5}}}, mean)
    line = sm.OLS(VALUES, sm.add_constant(times)).fit()
    ahead = line.get_prediction(sm.add_constant(LENGTH + np.arange(HORIZON)))
    fitted = {"baseline": {"line": dict(zip(["intercept", "slope"], line.params, strict=True))}}
    yield case("line", fitted, ahead.predicted_mean, ahead.predicted_mean + SCORE * ahead.se_obs)


def autoregressions() -> Iterator[Case]:
    for order in (1, 3):
        fit = sm.tsa.AutoReg(VALUES, order).fit()
        ahead, terms = fit.get_prediction(LENGTH, LENGTH + HORIZON - 1), fit.params[1:]
        parameters = {"mean": fit.params[0] / (1 - terms.sum()), "coefficients": terms, "profile": []}
        upper = ahead.predicted_mean + SCORE * ahead.se_mean * np.sqrt(fit.nobs / fit.df_resid)
        yield case(f"ar{order}", {"ar": parameters}, ahead.predicted_mean, upper)


def smoothing() -> Iterator[Case]:
    """Each part comes from a peer that follows the textbook in it.

    statsforecast 2.1 damps one step late, and slips in most seasonal variances. statsmodels updates a
    multiplicative season from the new level, and simulates the bounds of multiplicative noise.
    """
    kinds = {"N": "none", "A": "additive", "M": "multiplicative"}
    for noise, season in zip("AAMMM", "NANAM", strict=True):
        for trend, phi in [("N", 0.0), ("A", 1.0), ("A", 0.9)]:
            sloped, damped, seasonal = phi > 0, 0 < phi < 1, season != "N"
            gains = {"alpha": 0.4, "beta": 0.1 * sloped, "gamma": 0.3 * seasonal, "phi": phi}
            seasons = {"N": [], "A": [5.0, -2.0, 1.0, -4.0], "M": [1.1, 0.95, 1.02, 0.93]}[season]
            states, period = np.array([50.0, *[0.5] * sloped, *seasons[::-1]]), len(seasons) or 1
            weights = [0.4, gains["beta"], gains["gamma"], phi or 1.0]
            _, errors, path, _ = ets.pegelsresid_C(VALUES, period, states, noise, trend, season, damped, *weights, 1)
            variance = (errors**2).sum() / (LENGTH - 1 - len(states) - sloped - damped)
            name = noise + trend + season + "ND"[damped]
            model = {"states": path, "components": name, "m": period, "par": weights, "sigma2": variance}
            other = ETSModel(VALUES, "add", "add" if sloped else None, damped, "add" if seasonal else None, period)
            run = other.smooth([0.4, *[0.1] * sloped, *[0.3] * seasonal, *[phi] * damped, *states])
            if season == "M" and damped:
                continue
            mean = ets.pegelsfcast_C(HORIZON, model) if season == "M" else run.forecast(HORIZON)
            upper = None
            if noise == "A":
                upper = mean + SCORE * np.sqrt(variance * run._relative_forecast_variance(np.arange(1, HORIZON + 1)))
            elif not seasonal or name == "MNAN":
                upper = ets._compute_pred_intervals(model, {"mean": mean}, HORIZON, [80])["hi-80"]
            parameters = {"noise": kinds[noise], "seasonality": kinds[season], **gains}
            parameters |= {"level": 50, "slope": 0.5 * sloped, "seasons": seasons}
            yield case(name, {"ets": parameters}, mean, upper)


def thetas() -> Iterator[Case]:
    slope, intercept = np.polyfit(times + 1, VALUES, 1)
    for name, line, value in [("STM", [intercept, slope], 2), ("OTM", [intercept, slope], 3), ("DOTM", None, 3)]:
        kind, mean = theta.switch_theta(name), np.empty(HORIZON)
        states = theta._theta.pegels_resid(VALUES, kind, 25.0, 0.12, value, 1)[2]
        theta._theta.forecast(states, LENGTH, kind, mean, 0.12, value)
        parameters = {"alpha": 0.12, "theta": value, "level": 25, "line": line, "seasons": [], "multiplicative": False}
        yield case(name, {"theta": parameters}, mean)


def complex_smoothing() -> Iterator[Case]:
    for kind in "NSPF":
        period, initial = 1 if kind == "N" else PERIOD, ces.initstate(VALUES, PERIOD, kind)
        states = np.zeros((LENGTH + 2 * period, initial.shape[1]))
        states[:period] = initial
        weights = (1.3, 1.01, 0.2 if kind == "P" else 1.2, 0.98)
        ces.cescalc(VALUES, states, period, ces.switch_ces(kind), *weights, np.zeros(LENGTH), np.zeros(1), 1, 0)
        mean = np.zeros(HORIZON)
        ces.cesforecast(states, LENGTH, period, "NSPF".index(kind), mean, HORIZON, *weights)
        level = None if kind == "S" else {"weight": weights[:2], "states": initial[-1:, :2]}
        season = {
            "N": None,
            "S": {"weight": weights[:2], "states": initial},
            "P": {"weight": [1.2, 1], "states": initial[:, [-1, -1]]},
            "F": {"weight": weights[2:], "states": initial[:, 2:]},
        }[kind]
        yield case(f"ces {kind}", {"ces": {"level": level, "season": season}}, mean)


def arimas() -> Iterator[Case]:
    names = ["ar", "ma", "seasonal_ar", "seasonal_ma"]
    for terms, differences, constant, coefficients in [
        ([[0.5, 0.3], [0.4], [], []], [0, 0], 60, []),
        ([[], [-0.4], [], [-0.2]], [1, 1], 0, []),
        ([[0.5], [0.2, -0.1], [0.4], [0.15]], [1, 0], 0, [1.4]),
        ([[-0.3, 0.2], [], [-0.4, 0.1], []], [2, 1], 0, []),
    ]:
        columns = REGRESSOR[:, None][:, : len(coefficients)]
        explained = columns @ np.array(coefficients) + constant
        ar, ma, seasonal_ar, seasonal_ma = (np.size(part) for part in terms)
        orders = {"order": (ar, differences[0], ma), "seasonal_order": (seasonal_ar, differences[1], seasonal_ma, 4)}
        model = sm.tsa.SARIMAX(VALUES - explained[:LENGTH], **orders, use_exact_diffuse=True, tolerance=0)
        run = model.filter(np.concatenate([*terms, [1]]))
        shocks = run.standardized_forecasts_error[0, differences[0] + PERIOD * differences[1] :]
        estimated = len(run.params) - 1 + len(coefficients) + (constant != 0)
        ahead, sigma = run.get_forecast(HORIZON), np.sqrt((shocks**2).sum() / (len(shocks) - estimated))
        mean = ahead.predicted_mean + explained[LENGTH:]
        parameters = dict(zip(names, terms, strict=True))
        rest = {"differences": differences, "period": PERIOD, "constant": constant, "coefficients": coefficients}
        yield case(f"arima {orders}", {"arima": parameters | rest}, mean, mean + SCORE * sigma * ahead.se_mean)


def intermittent() -> Iterator[Case]:
    def block(length: int) -> Case:
        sums = DEMAND[LENGTH % length :].reshape(-1, length).sum(axis=1)
        return {"length": length, "alpha": models._optimized_ses_forecast(sums)[2]}

    interval = round(models._intervals(DEMAND).mean())
    for model, parameters in [
        (models.CrostonClassic(), {"croston": {"alpha": 0.1, "debiased": False}}),
        (models.CrostonSBA(), {"croston": {"alpha": 0.1, "debiased": True}}),
        (models.TSB(0.2, 0.15), {"tsb": {"alpha": 0.2, "beta": 0.15}}),
        (models.ADIDA(), {"blocks": [block(interval)]}),
        (models.IMAPA(), {"blocks": [block(length + 1) for length in range(interval)]}),
    ]:
        yield case(model.alias, {"intermittent": parameters}, model.forecast(DEMAND, HORIZON)["mean"], series="demand")


def decompositions() -> Iterator[Case]:
    for periods, robust in [([4], False), ([12], False), ([4], True), ([4, 5], False)]:
        # statsmodels has one jump for all periods, so the pair is one whose windows agree on it.
        jumps = {"trend_jump": 3, "low_pass_jump": 2} if periods == [12] else {}
        options = {"seasonal_deg": 0, "robust": robust, "inner_iter": 2, "outer_iter": 15 * robust, **jumps}
        parts = MSTL(VALUES, periods=periods, stl_kwargs=options).fit()
        seasonal = parts.seasonal.reshape(LENGTH, -1).T
        yield {"stl": {"periods": periods, "robust": robust}, "trend": parts.trend, "seasonal": seasonal}


def estimates() -> Case:
    changes = np.diff(np.c_[VALUES, REGRESSOR[:LENGTH]], axis=0)
    arima = sm.tsa.SARIMAX(changes[:, 0], changes[:, 1], order=(0, 0, 1), seasonal_order=(1, 0, 0, PERIOD))
    holt_winters = ETSModel(VALUES, trend="add", seasonal="add", seasonal_periods=PERIOD).fit(disp=False)
    return {"arima": arima.fit(disp=False).params[:3], "holt_winters_squared_error": holt_winters.sse}


def main() -> None:
    warnings.simplefilter("ignore")
    kinds = [baselines, autoregressions, smoothing, thetas, complex_smoothing, arimas, intermittent]
    references = {"values": VALUES, "demand": DEMAND, "regressor": REGRESSOR, **estimates()}
    references |= {"forecasts": [one for kind in kinds for one in kind()], "decompositions": list(decompositions())}
    text = json.dumps(references, default=lambda array: array.tolist()).replace('{"name"', '\n{"name"')
    Path(__file__).with_suffix(".json").write_text(text + "\n")


if __name__ == "__main__":
    main()
