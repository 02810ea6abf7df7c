//! Small series whose right answers can be worked out by hand.

use lagwise_classical::*;
use lagwise_core::{Error, Result};

use crate::assert_near;

const NAN: f64 = f64::NAN;

#[test]
fn seasonal_naive_under_one_cycle_is_naive_and_says_so() -> Result<()> {
    let fit = SeasonalNaive::default().season(4).fit_series(&[5.0, 6.0, 7.0])?;
    assert_eq!(fit.forecast(3)?.mean(), [7.0; 3]);
    assert_eq!(fit.notes(), ["fell back to naive: the model needs 4 values, and the series has 3"]);
    Ok(())
}

#[test]
fn zeros_forecast_zero() -> Result<()> {
    let zeros = [0.0; 12];
    for fit in [
        Ets::default().season(4).fit_series(&zeros)?,
        HoltWinters::default()
            .season(4)
            .seasonality(Seasonality::Multiplicative)
            .fit_series(&zeros)?,
        Theta::default().fit_series(&zeros)?,
        Ces::default().fit_series(&zeros)?,
        Arima::default().fit_series(&zeros)?,
        Mstl::default().fit_series(&zeros)?,
        SeasonalAr::default().fit_series(&zeros)?,
        Croston::default().fit_series(&zeros)?,
        Imapa.fit_series(&zeros)?,
    ] {
        assert_eq!(fit.forecast(2)?.quantile(0.9)?, [0.0; 2]);
        assert_eq!(fit.notes(), ["fell back to naive: the series is constant"]);
    }
    Ok(())
}

#[test]
fn zeros_rule_out_multiplicative_models() -> Result<()> {
    let sparse = [0.0, 0.0, 4.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 2.0, 0.0];
    let multiplicative = Seasonality::Multiplicative;
    for (fit, notes) in [
        (Ets::default().season(4).fit_series(&sparse)?, 0),
        (Ets::default().season(4).seasonality(multiplicative).fit_series(&sparse)?, 1),
        (HoltWinters::default().season(4).seasonality(multiplicative).fit_series(&sparse)?, 1),
    ] {
        let Parameters::Ets(found) = fit.parameters() else { panic!("{fit:?}") };
        assert!(found.noise == Noise::Additive && found.seasonality != multiplicative);
        assert!(fit.forecast(4)?.mean().iter().all(|mean| mean.abs() < 5.0));
        assert_eq!(fit.notes().len(), notes, "{fit:?}");
    }
    Ok(())
}

#[test]
fn holt_winters_with_everything_given() -> Result<()> {
    let model =
        HoltWinters::simple().seasonality(Seasonality::Additive).season(2).alpha(0.5).gamma(0.5);
    let fit =
        model.initial_level(10.0).initial_seasons(vec![-1.0, 1.0]).fit_series(&[9.0, 15.0])?;
    assert_eq!(fit.forecast(4)?.mean(), [11.0, 15.0, 11.0, 15.0]);
    assert_eq!((fit.fitted()?, fit.residuals()?), (vec![9.0, 11.0], vec![0.0, 4.0]));
    Ok(())
}

#[test]
fn drift_goes_below_zero() -> Result<()> {
    assert_eq!(Drift.fit_series(&[9.0, 6.0, 3.0])?.forecast(2)?.mean(), [0.0, -3.0]);
    Ok(())
}

#[test]
fn ar1_keeps_phi_within_its_bound() -> Result<()> {
    // The slope is 2. At 0.99 the best intercept is 7.5 − 0.99 × 3.75.
    let fit = Ar::default().fit_series(&[1.0, 2.0, 4.0, 8.0, 16.0])?;
    let Parameters::Ar(found) = fit.parameters() else { panic!("{fit:?}") };
    assert_near(&[found.coefficients[0], found.mean], &[0.99, 378.75], 1e-9);
    Ok(())
}

#[test]
fn seasonal_ar_adds_the_profile_back() -> Result<()> {
    // The profile is 10 and 20, and what is left is 1, 1, −1, −1, whose regression is −1/2 + x/2.
    let fit = SeasonalAr::default().season(2).fit_series(&[11.0, 21.0, 9.0, 19.0])?;
    assert_near(fit.forecast(2)?.mean(), &[9.0, 19.0], 1e-9);
    Ok(())
}

#[test]
fn gaps_keep_their_place_in_time() -> Result<()> {
    let fit =
        SeasonalNaive::default().season(3).fit_series(&[NAN, 1.0, 2.0, 3.0, 4.0, NAN, 6.0, NAN])?;
    assert_eq!(fit.forecast(3)?.mean(), [2.0, 6.0, 4.0]);
    assert_near(&fit.fitted()?, &[NAN, NAN, NAN, NAN, 1.0, 2.0, 3.0, NAN], 0.0);
    assert_eq!(Drift.fit_series(&[1.0, NAN, 3.0, NAN])?.forecast(1)?.mean(), [5.0]);
    let fit = WindowMean::default().window(2).fit_series(&[1e17, 2.0, 4.0, NAN, 6.0])?;
    assert_eq!(fit.forecast(1)?.mean(), [5.0]);
    Ok(())
}

#[test]
fn gaps_at_the_end_count_as_steps_ahead() -> Result<()> {
    let whole = Naive.fit_series(&[1.0, 3.0, 2.0])?.forecast(3)?.quantile(0.9)?;
    assert_eq!(
        Naive.fit_series(&[1.0, 3.0, 2.0, NAN, NAN])?.forecast(1)?.quantile(0.9)?,
        whole[2..]
    );
    Ok(())
}

#[test]
fn an_update_keeps_the_parameters_and_a_bad_one_changes_nothing() -> Result<()> {
    let mut fit = Drift.fit_series(&[10.0, 12.0, 14.0])?;
    fit.update(&[20.0])?;
    assert!(fit.update(&[1.0, f64::INFINITY]).is_err());
    assert_eq!(fit.forecast(1)?.mean(), [22.0]);
    Ok(())
}

#[test]
fn fitted_rates_are_the_forecasts_from_each_origin() -> Result<()> {
    let demand = [0.0, 3.0, 0.0, NAN, 0.0, 2.0, 0.0, 0.0, 5.0, 0.0, 0.0, 1.0, 0.0];
    for fit in [Imapa.fit_series(&demand)?, Tsb::default().fit_series(&demand)?] {
        for (time, &fitted) in fit.fitted()?.iter().enumerate().skip(3) {
            let earlier = Fit::new(fit.parameters().clone(), &demand[..time])?;
            assert_near(earlier.forecast(1)?.mean(), &[fitted], 1e-12);
        }
    }
    Ok(())
}

#[test]
fn bad_input_is_named() {
    let values = [1.0, 4.0, 2.0, 5.0, 3.0, 7.0];
    let message = |outcome: Result<Fit>| outcome.expect_err("it is refused").to_string();
    assert!(message(Naive.fit_series(&[NAN])).contains("no observed value"));
    assert!(message(Naive.fit_series(&[1.0, f64::INFINITY])).contains("index 1"));
    assert!(
        message(Arima::default().fit_regression(&values, &[&[1.0; 4]]))
            .contains("regressor 0 ends 2 steps early")
    );
    let explosive = Parameters::Arima(ArimaParameters { ar: vec![1.5], ..Default::default() });
    for (outcome, setting) in [
        (HoltWinters::default().alpha(NAN).fit_series(&values), "alpha"),
        (HoltWinters::simple().beta(0.1).fit_series(&values), "beta"),
        (
            HoltWinters::default().season(3).initial_seasons(vec![1.0, 2.0]).fit_series(&values),
            "initial_seasons",
        ),
        (Ets::default().season(0).fit_series(&values), "season"),
        (Theta::default().theta(0.5).fit_series(&values), "theta"),
        (Arima::default().order([0, 3, 0]).fit_series(&values), "order"),
        (Mstl::default().seasonal_window(8).fit_series(&values), "seasonal_window"),
        (Fit::new(explosive, &values), "ar"),
    ] {
        assert!(
            matches!(outcome, Err(Error::Setting { name, .. }) if name == setting),
            "{setting}"
        );
    }
    assert!(
        Stl::new([4])
            .decompose(&values)
            .is_err_and(|error| error.to_string().contains("two whole cycles"))
    );
}
