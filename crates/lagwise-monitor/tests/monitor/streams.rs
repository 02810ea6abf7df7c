//! Times, limits, threads and restarts.

use lagwise_core::jiff::civil::date;
use lagwise_core::jiff::{SignedDuration, Timestamp};
use lagwise_core::{ErrorKind, Result, Time, Zone};

use crate::*;

/// So many hours and seconds into 2024.
fn at(hours: usize, seconds: i64) -> Timestamp {
    Timestamp::from_second(1_704_067_200 + 3600 * hours as i64 + seconds).unwrap()
}

#[test]
fn times_near_a_step_are_snapped_to_it() -> Result<()> {
    // The second is read at half past, where rounding to whole hours would go either way.
    for offset in [0, 1800] {
        let [exact, rough] = [(); 2].map(|()| Monitor::new(Clock::hourly()).unwrap());
        for (hour, value) in metric(1, 400).into_iter().enumerate() {
            let jitter = (hour as i64 * 37 + if offset == 0 { 0 } else { 300 }) % 601 - 300;
            let verdict = rough.push("y", at(hour, offset + jitter), value)?;
            assert_eq!(verdict, exact.push("y", at(hour, offset), value)?);
            assert_eq!(verdict.time, Time::from(at(hour, offset)));
        }
    }
    Ok(())
}

#[test]
fn points_that_are_refused_late_or_repeated_change_nothing() -> Result<()> {
    let monitor = Monitor::builder().seasons([24]).max_series(1).build(Clock::steps())?;
    feed(&monitor, "y", 0, &metric(2, 100));
    let before = saved(&monitor);
    assert_eq!(monitor.push("y", 99, 1.0)?.status, Status::Repeated);
    assert_eq!(monitor.push("y", -9000, 1.0)?.status, Status::Late);
    let refused = [
        ("y", 100, f64::NAN),
        ("y", 100, f64::INFINITY),
        ("y", 8860, 1.0),
        ("y", i64::MAX, 1.0),
        ("z", 100, 1.0),
    ];
    let kinds = refused.map(|(id, step, value)| monitor.push(id, step, value).unwrap_err().kind());
    assert_eq!(
        kinds,
        [ErrorKind::Data, ErrorKind::Data, ErrorKind::Data, ErrorKind::Data, ErrorKind::Limit]
    );
    assert!(monitor.push("y", date(2024, 1, 1), 1.0).is_err() && monitor.forecast("z", 1).is_err());
    assert_eq!(saved(&monitor), before);
    assert_eq!(monitor.resume("y", 8860, 1.0)?.status, Status::WarmingUp);
    Ok(())
}

#[test]
fn a_gap_keeps_the_phase_and_a_series_may_resume_where_the_others_are() -> Result<()> {
    let (monitor, values) = (hourly(0.001), metric(3, 1300));
    feed(&monitor, "idle", 0, &values[..700]);
    assert!(monitor.push("idle", 1111, values[1111]).is_err());
    feed(&monitor, "busy", 0, &values[..1111]);
    let verdicts = feed(&monitor, "idle", 1111, &values[1111..]);
    assert!(judged(&verdicts) == verdicts.len() && alarms(&verdicts) <= 1);
    assert!((verdicts[0].expected / course(1111) - 1.0).abs() < 0.1);
    Ok(())
}

#[test]
fn a_mistaken_first_time_does_not_make_all_others_late() -> Result<()> {
    let monitor = hourly(0.001);
    monitor.push("y", 99_999, 1.0)?;
    assert_eq!(judged(&feed(&monitor, "y", 0, &metric(4, 400))), 64);
    assert_eq!(monitor.len(), 1);
    Ok(())
}

#[test]
fn a_counter_is_judged_by_its_increases() -> Result<()> {
    let monitor = Monitor::builder().counters(true).build(Clock::hourly())?;
    let (mut total, mut verdicts) = (1e9, Vec::new());
    for (hour, increase) in metric(5, 600).into_iter().enumerate() {
        total =
            if hour == 500 { 7.0 } else { total + increase * if hour == 550 { 3.0 } else { 1.0 } };
        verdicts.push(monitor.push("y", at(hour, 0), total)?);
    }
    assert_eq!(
        [0, 500, 501, 550].map(|hour| verdicts[hour].status),
        [Status::Skipped, Status::Skipped, Status::Ordinary, Status::Spike]
    );
    assert!(alarms(&verdicts) <= 2);
    // Read six minutes late, it has had a tenth longer to count.
    assert!((monitor.push("y", at(600, 360), total + 110.0)?.value - 100.0).abs() < 1e-6);
    assert_eq!(monitor.push("y", at(602, 0), total + 500.0)?.status, Status::Skipped);
    Ok(())
}

#[test]
fn a_daily_pattern_keeps_its_hour_when_the_clocks_change() -> Result<()> {
    let zone = Zone::named("Europe/Oslo")?;
    let monitor = Monitor::new(Clock::hourly().in_zone(zone.clone()))?;
    let (mut noise, mut verdicts) = (Noise::new(6), Vec::new());
    for hour in 1000..7500 {
        let local =
            at(hour, 0) + SignedDuration::from_secs(zone.offset(at(hour, 0)).seconds().into());
        let is_open = (9..17).contains(&(local.as_second() / 3600 % 24));
        verdicts.push(monitor.push(
            "y",
            at(hour, 0),
            20.0 + 100.0 * f64::from(is_open) + noise.normal(),
        )?);
    }
    assert!(verdicts.iter().all(|verdict| !verdict.is_judged() || verdict.score.abs() < 2.0));
    assert_eq!(count(&verdicts, Status::Skipped), 1);
    Ok(())
}

#[test]
fn idle_series_expire_and_make_room() -> Result<()> {
    let monitor = Monitor::builder().max_series(2).expire_after(10).build(Clock::steps())?;
    feed(&monitor, "a", 0, &[1.0; 5]);
    feed(&monitor, "b", 0, &[1.0; 15]);
    assert!(monitor.push("c", 14, 1.0).is_err());
    monitor.push("b", 15, 1.0)?;
    monitor.push("c", 15, 1.0)?;
    assert_eq!(monitor.ids(), ["b", "c"]);
    feed(&monitor, "b", 16, &[1.0; 3]);
    assert_eq!(
        (monitor.expire(2), monitor.remove("b"), monitor.len()),
        (vec!["c".into()], true, 0)
    );
    Ok(())
}

#[test]
fn threads_get_the_verdicts_of_one() {
    let (shared, alone) = (hourly(0.01), hourly(0.01));
    let run =
        |monitor: &Monitor, seed: u64| feed(monitor, &format!("s{seed}"), 0, &metric(seed, 500));
    std::thread::scope(|scope| {
        let (shared, run) = (&shared, &run);
        let threads: Vec<_> = (0..8).map(|seed| scope.spawn(move || run(shared, seed))).collect();
        for (thread, seed) in threads.into_iter().zip(0..) {
            assert_eq!(thread.join().unwrap(), run(&alone, seed));
        }
    });
    assert_eq!(saved(&shared), saved(&alone));
}

#[test]
fn stopping_and_loading_gives_the_verdicts_of_never_stopping() {
    let mut values = metric(7, 1500);
    values[700..].iter_mut().for_each(|value| *value += 150.0);
    values[1000..1040].fill(0.0);
    let mut monitor = Monitor::new(Clock::steps()).unwrap();
    let right = feed(&Monitor::new(Clock::steps()).unwrap(), "y", 0, &values);
    for start in (0..1500).step_by(13) {
        let steps = start..1500.min(start + 13);
        assert_eq!(feed(&monitor, "y", start, &values[steps.clone()]), right[steps]);
        monitor = ciborium::from_reader(&saved(&monitor)[..]).unwrap();
    }
    assert!(count(&right, Status::Shift) >= 2);
}

#[test]
fn the_state_stops_growing() {
    let (monitor, values) = (hourly(0.001), metric(8, 20_000));
    feed(&monitor, "y", 0, &values[..2000]);
    let early = saved(&monitor).len();
    feed(&monitor, "y", 2000, &values[2000..]);
    assert!(saved(&monitor).len() < early + early / 10);
}

#[test]
fn a_damaged_state_never_panics() {
    let monitor =
        Monitor::builder().seasons([4, 8]).quantiles([0.5]).build(Clock::steps()).unwrap();
    feed(&monitor, "y", 0, &metric(9, 50));
    let whole = saved(&monitor);
    for (place, change) in
        (0..whole.len()).flat_map(|place| [1, 0x18, 0x40].map(|change| (place, change)))
    {
        let mut bytes = whole.clone();
        bytes[place] ^= change;
        if let Ok(monitor) = ciborium::from_reader::<Monitor, _>(&bytes[..]) {
            (50..56).for_each(|step| drop(monitor.push("y", step, 1e4)));
            drop(monitor.forecast("y", 3));
        }
    }
}

#[test]
fn the_rate_can_change_under_way_but_not_the_seasons() -> Result<()> {
    let (mut monitor, values) = (hourly(0.001), metric(10, 900));
    feed(&monitor, "y", 0, &values[..700]);
    assert!(monitor.configure(monitor.settings().clone().seasons([7])).is_err());
    assert!(monitor.configure(monitor.settings().clone().rate(f64::NAN)).is_err());
    monitor.configure(monitor.settings().clone().rate(0.1))?;
    assert!((8..35).contains(&alarms(&feed(&monitor, "y", 700, &values[700..]))));
    Ok(())
}
