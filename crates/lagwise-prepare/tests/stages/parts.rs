use lagwise_classical::{Drift, Ets, Naive};
use lagwise_core::jiff::ToSpan;
use lagwise_core::jiff::civil::date;
use lagwise_core::{Forecaster, Panel, Task};
use lagwise_prepare::{SpecialDays, WithStage};
use lagwise_window::Event;

use crate::{assert_within, daily, days, shop, weekly};

#[test]
fn parts_name_the_season_and_the_event_and_add_up() {
    let (last, fairs) = (date(2024, 6, 30), [date(2024, 2, 3), date(2024, 4, 9), date(2024, 7, 4)]);
    let panel = daily([shop("a", date(2024, 1, 1), last, |day| {
        weekly(day) * if fairs.contains(&day) { 2.0 } else { 1.0 }
    })]);
    // An event may have the name of another part.
    let model = Ets::default()
        .with(SpecialDays::default().events(fairs.map(|day| Event::new(day, "level"))));
    for steps in [5, 21] {
        let parts = model.fit(&panel, &Task::horizon(steps)).unwrap().parts().unwrap();
        assert_eq!(
            parts.iter().map(|(name, _)| name).collect::<Vec<_>>(),
            ["level", "trend", "season_7", "level_", "other"]
        );
        let ahead = || days(last + 1.day(), last + (steps as i64).days());
        let raised =
            |name| parts.get(name).unwrap().iter().map(|part| part + 100.0).collect::<Vec<_>>();
        assert_within(&raised("season_7"), ahead().map(weekly), 0.03);
        assert_within(
            &raised("level_"),
            ahead().map(|day| if day == fairs[2] { 200.0 } else { 100.0 }),
            0.03,
        );
        assert_within(&raised("other"), vec![100.0; steps], 0.03);
        let sums = (0..steps).map(|row| parts.iter().map(|(_, values)| values[row]).sum());
        assert_within(parts.forecast().points(), sums, 1e-12);
    }
}

#[test]
fn a_model_gets_only_the_parts_that_it_has() {
    let panel =
        Panel::from_values((0..28).map(|at| f64::from(2 * at + at % 3 * 9)).collect::<Vec<_>>())
            .unwrap()
            .with_seasons([3]);
    let flat = Naive.fit(&panel, &Task::horizon(5)).unwrap().parts().unwrap();
    assert_eq!(
        (flat.get("level"), flat.get("season_3")),
        (Some(&[54.0; 5][..]), Some(&[0.0; 5][..]))
    );
    let rising = Drift.fit(&panel, &Task::horizon(6)).unwrap().parts().unwrap();
    assert_within(rising.get("trend").unwrap(), [0.0, 2.0, 4.0, 6.0, 8.0, 10.0], 1e-9);
}
