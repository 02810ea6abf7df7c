use lagwise_classical::{Mstl, SeasonalNaive};
use lagwise_core::jiff::civil::date;
use lagwise_core::{Clock, Forecaster, NewSeries, Panel, Task, Zone};

#[test]
fn a_daily_pattern_keeps_its_hour_across_a_clock_change() {
    let clock = Clock::hourly().in_zone(Zone::named("America/New_York").unwrap());
    // The clocks change after 242 hours: in the forecast, or in the history.
    for (day, length) in [
        (date(2024, 2, 29), 235),
        (date(2024, 2, 29), 250),
        (date(2024, 10, 24), 235),
        (date(2024, 10, 24), 250),
    ] {
        let start = day.at(0, 0, 0, 0);
        let hour = |step: i64| {
            f64::from(
                clock.wall(clock.tick(start).unwrap() + step * clock.stride()).unwrap().hour(),
            )
        };
        let series = NewSeries::new("a", start, (0..length).map(hour).collect::<Vec<_>>());
        let panel = Panel::new(clock.clone(), [series]).unwrap().with_seasons([24]);
        for (model, tolerance) in
            [(SeasonalNaive::default().boxed(), 0.0), (Mstl::default().boxed(), 0.3)]
        {
            let forecast =
                model.fit(&panel, &Task::horizon(30).quantiles([0.5])).unwrap().predict().unwrap();
            let mut errors = forecast
                .points()
                .iter()
                .zip(length..)
                .map(|(point, step)| (point - hour(step)).abs());
            assert!(
                errors.all(|error| error <= tolerance),
                "{model:?} from {day}: {:?}",
                forecast.points()
            );
        }
    }
}
