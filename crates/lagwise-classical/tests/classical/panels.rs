//! The models as forecasters of panels.

use lagwise_classical::*;
use lagwise_core::{Clock, Error, Fitted, Forecaster, NewSeries, Panel, Point, Result, Role, Task};
use lagwise_eval::properties;

use crate::{assert_near, generate};

fn panel(series: impl IntoIterator<Item = NewSeries>) -> Result<Panel> {
    Ok(Panel::new(Clock::steps(), series)?.with_seasons([2]))
}

#[test]
fn every_model_has_the_seven_properties() {
    register_models();
    for model in [
        Naive.boxed(),
        SeasonalNaive::default().boxed(),
        Mean.boxed(),
        WindowMean::default().boxed(),
        Drift.boxed(),
        LinearTrend.boxed(),
        HoltWinters::default().boxed(),
        HoltWinters::default().seasonality(Seasonality::Multiplicative).boxed(),
        Ar::default().order(3).boxed(),
        SeasonalAr::default().boxed(),
        Ets::default().boxed(),
        Theta::default().boxed(),
        Theta::standard().boxed(),
        Ces::default().boxed(),
        Arima::default().boxed(),
        Mstl::default().boxed(),
        Mstl::default().seasons([3, 7]).robust(true).boxed(),
        Croston::default().boxed(),
        Tsb::default().boxed(),
        Adida.boxed(),
        Imapa.boxed(),
    ] {
        properties::check(&model).unwrap_or_else(|failure| panic!("{}: {failure}", model.name()));
    }
}

#[test]
fn poor_series_get_notes_and_sink_no_others() -> Result<()> {
    let history = panel([
        NewSeries::new("empty", 1, [f64::NAN; 3]),
        NewSeries::new("good", 1, [1.0, 8.0, 2.0, 9.0]),
        NewSeries::new("short", 1, [5.0]),
    ])?;
    let forecast = SeasonalNaive::default().fit(&history, &Task::horizon(2))?.predict()?;
    assert_eq!(forecast.points(), [9.0, 9.0, 2.0, 9.0, 5.0, 5.0]);
    assert_eq!(Vec::from_iter(forecast.notes().iter().map(|note| &note.id)), ["empty", "short"]);
    Ok(())
}

#[test]
fn new_series_and_new_starts_are_fitted_on_the_spot() -> Result<()> {
    let fitted =
        LinearTrend.fit(&panel([NewSeries::new("a", 1, [1.0, 2.0, 3.0])])?, &Task::horizon(1))?;
    let other =
        panel([NewSeries::new("a", 2, [2.0, 3.0, 4.0]), NewSeries::new("b", 1, [9.0, 7.0])])?;
    assert_near(fitted.forecast_from(&other, 1)?.points(), &[5.0, 5.0], 1e-12);
    Ok(())
}

#[test]
fn the_median_of_rare_demand_is_zero() -> Result<()> {
    let history = Panel::from_values([0.0, 0.0, 0.0, 4.0].repeat(3))?;
    let point = |point| Croston::default().fit(&history, &Task::horizon(1).point(point))?.predict();
    assert_eq!(
        (point(Point::Mean)?.points(), point(Point::Median)?.points()),
        (&[1.0][..], &[0.0][..])
    );
    Ok(())
}

#[test]
fn arima_regresses_on_known_covariates_only() -> Result<()> {
    let price = generate(43, 1, |_, noise| noise);
    let promo: Vec<_> =
        (0..43).map(|time| ["none", "flyer", "none", "none", "tv"][time % 5]).collect();
    let lift = |time: usize| [0.0, 3.0, 0.0, 0.0, 7.0][time % 5];
    let sales: Vec<_> = (0..43).map(|time| 20.0 - 2.0 * price[time] + lift(time)).collect();
    let history = panel([NewSeries::new("a", 1, &sales[..40])
        .numbers("price", Role::Known, price)
        .categories("promo", Role::Known, promo)
        .numbers("copy", Role::Observed, &sales[..40])])?;
    let task = Task::horizon(3);
    let fitted = Arima::default().fit(&history, &task)?;
    assert_near(fitted.predict()?.points(), &sales[40..], 1e-6);
    assert!(matches!(fitted.predict_steps(4), Err(Error::MissingFuture { .. })));
    assert!(matches!(
        Arima::default().regressors(["copy"]).fit(&history, &task),
        Err(Error::Leak { .. })
    ));
    Ok(())
}

#[test]
fn a_damaged_model_gives_an_error_or_a_forecast_but_no_panic() -> Result<()> {
    let values = generate(24, 2, |time, noise| 20.0 + [4.0, -4.0][time % 2] + noise);
    let (history, task) =
        (panel([NewSeries::new("a", 1, values)])?, Task::horizon(3).quantiles([0.9]));
    let saved = |fitted: Fitted<LocalModel>| {
        let mut bytes = Vec::new();
        ciborium::into_writer(fitted.model(), &mut bytes).map(|()| bytes).map_err(Error::other)
    };
    let mut refused = 0;
    for bytes in [
        saved(Ets::default().fit(&history, &task)?)?,
        saved(Theta::default().fit(&history, &task)?)?,
        saved(Ces::default().fit(&history, &task)?)?,
        saved(Arima::default().fit(&history, &task)?)?,
        saved(Mstl::default().fit(&history, &task)?)?,
        saved(SeasonalAr::default().fit(&history, &task)?)?,
        saved(Imapa.fit(&history, &task)?)?,
    ] {
        for (at, byte) in
            (0..bytes.len()).flat_map(|at| [0, 1, 23, 0x7f, 0x80].map(|byte| (at, byte)))
        {
            let mut damaged = bytes.clone();
            damaged[at] = byte;
            if let Ok(model) = ciborium::from_reader::<LocalModel, _>(&damaged[..]) {
                refused +=
                    usize::from(lagwise_core::Model::forecast(&model, &history, &task).is_err());
            }
        }
    }
    assert!(refused > 0);
    Ok(())
}

#[test]
fn a_recent_model_forgets_what_came_before_its_fit_and_keeps_what_comes_after() -> Result<()> {
    let history = panel([NewSeries::new("a", 1, [90.0, 70.0, f64::NAN, 2.0, 4.0])])?;
    let mut fitted = Mean.recent(3).fit(&history, &Task::horizon(1))?;
    assert_eq!(fitted.predict()?.points(), [3.0]);
    fitted.update(&panel([
        NewSeries::new("a", 6, [6.0, 8.0]),
        NewSeries::new("b", 1, [50.0, 1.0, 2.0, 3.0]),
    ])?)?;
    assert_eq!(fitted.predict()?.points(), [5.0, 2.0]);
    register_models();
    properties::check(&Ets::default().recent(20)).map_err(Error::other)
}
