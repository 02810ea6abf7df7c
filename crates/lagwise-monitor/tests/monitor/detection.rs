//! What is found, and what is not.

use crate::*;

#[test]
fn the_false_alarm_rate_is_the_setting() {
    type Kind = fn(&mut Noise, usize, &mut f64) -> f64;
    let kinds: [(&str, Kind); 7] = [
        ("in proportion", |noise, hour, _| course(hour) * (1.0 + 0.04 * noise.normal())),
        ("even", |noise, hour, _| course(hour) - 200.0 + 5.0 * noise.normal()),
        ("skewed", |noise, hour, _| course(hour) * (0.2 * noise.normal()).exp()),
        ("heavy", |noise, hour, _| {
            course(hour) + 5.0 * noise.normal() * noise.exponential().sqrt()
        }),
        ("counts", |noise, hour, _| noise.poisson(course(hour) / 20.0)),
        ("by day", |noise, hour, _| 100.0 + noise.normal() * if hour % 24 < 8 { 5.0 } else { 1.0 }),
        ("a walk", |noise, _, level| {
            *level += noise.normal();
            *level
        }),
    ];
    for (name, kind) in kinds {
        for (rate, right) in [(0.01, 0.007..0.014), (0.001, 0.0003..0.0022)] {
            let of_seed = |seed| {
                let (mut noise, mut level) = (Noise::new(seed), 0.0);
                let values: Vec<f64> =
                    (0..2000).map(|hour| kind(&mut noise, hour, &mut level)).collect();
                feed(&hourly(rate), "y", 0, &values)
            };
            let verdicts: Vec<_> = (0..12).flat_map(of_seed).collect();
            let found = alarms(&verdicts) as f64 / judged(&verdicts) as f64;
            assert!(right.contains(&found), "{name}: {found} at {rate}");
        }
    }
}

#[test]
fn nothing_is_judged_for_two_of_the_longest_season() {
    let verdicts = feed(&hourly(0.001), "y", 0, &metric(1, 340));
    assert_eq!((count(&verdicts[..336], Status::WarmingUp), judged(&verdicts[336..])), (336, 4));
}

#[test]
fn a_spike_neither_enters_the_state_nor_widens_the_band() {
    let clean = metric(2, 1000);
    let mut spiked = clean.clone();
    spiked[700] *= 1e6;
    spiked[705] *= 0.7;
    let [clean, spiked] = [clean, spiked].map(|values| feed(&hourly(0.001), "y", 0, &values));
    assert!([700, 705].iter().all(|&hour| spiked[hour].status == Status::Spike));
    assert!(spiked[700].score > 1e5 && spiked[705].score < -1.0);
    for (clean, spiked) in clean.iter().zip(&spiked).skip(706) {
        let widening = (spiked.high - spiked.low) / (clean.high - clean.low);
        assert!(
            widening < 1.15 && (spiked.expected / clean.expected - 1.0).abs() < 0.04,
            "{spiked:?}"
        );
    }
}

#[test]
fn a_burst_is_spikes_and_no_shift() {
    for seed in 0..20 {
        let mut values = metric(seed, 800);
        values[700..703].iter_mut().for_each(|value| *value *= 2.0);
        let verdicts = feed(&hourly(0.001), "y", 0, &values);
        assert_eq!(
            (count(&verdicts[700..703], Status::Spike), count(&verdicts, Status::Shift)),
            (3, 0)
        );
    }
}

#[test]
fn what_happens_in_the_warm_up_does_not_blind_it() {
    type Mishap = fn(&mut [f64]);
    let mishaps: [Mishap; 4] = [
        |values| values[100] *= 5.0,
        |values| values[250] *= 1000.0,
        |values| values[200..].iter_mut().for_each(|value| *value *= 1.5),
        |values| values[60..].iter_mut().for_each(|value| *value *= 2.0),
    ];
    for (index, mishap) in mishaps.into_iter().enumerate() {
        let (mut found, mut others) = (0, 0);
        for seed in 0..10 {
            let mut values = metric(seed, 800);
            mishap(&mut values);
            values[420] *= 1.4;
            let verdicts = feed(&hourly(0.001), "y", 0, &values);
            found += alarms(&verdicts[420..=420]);
            others += alarms(&verdicts[..420]) + alarms(&verdicts[421..]);
        }
        assert!(found >= 9 && others <= 15, "mishap {index}: {found} found, and {others} others");
    }
}

#[test]
fn a_shift_is_reported_once_and_then_followed() {
    let shifts: [fn(f64) -> f64; 4] = [|y| y * 1.5, |y| y * 0.2, |y| y + 150.0, |y| y - 1000.0];
    for (index, shift) in shifts.into_iter().enumerate() {
        let mut later = 0;
        for seed in 0..10 {
            let (mut values, monitor, start) =
                (metric(seed, 1000), hourly(0.001), 680 + 5 * seed as usize);
            values[start..].iter_mut().for_each(|value| *value = shift(*value));
            let verdicts = feed(&monitor, "y", 0, &values);
            assert_eq!(
                (verdicts[start + 3].status, count(&verdicts, Status::Shift)),
                (Status::Shift, 1),
                "shift {index}"
            );
            later += alarms(&verdicts[start + 4..]);
            let forecast = monitor.forecast("y", 24).unwrap();
            let errors = forecast
                .points()
                .iter()
                .zip(1000..)
                .map(|(point, hour)| (point - shift(course(hour))).abs());
            assert!(errors.sum::<f64>() / 24.0 < 10.0, "shift {index}");
        }
        assert!(later <= 10, "shift {index}: {later}");
    }
}

#[test]
fn a_shift_within_the_band_adds_up() {
    let found = (0..20).filter(|&seed| {
        let mut noise = Noise::new(seed);
        let values: Vec<f64> =
            (0..730).map(|hour| 100.0 + noise.normal() + 3.0 * f64::from(hour >= 700)).collect();
        count(&feed(&hourly(0.001), "y", 0, &values)[700..], Status::Shift) == 1
    });
    assert!(found.count() >= 17);
}

#[test]
fn an_outage_is_two_shifts() {
    let mut values = metric(3, 1000);
    values[700..760].fill(0.0);
    let verdicts = feed(&hourly(0.001), "y", 0, &values);
    let shifts: Vec<_> = (0..1000).filter(|&hour| verdicts[hour].status == Status::Shift).collect();
    assert_eq!(shifts, [703, 763]);
    assert!(alarms(&verdicts[700..]) <= 10);
}

#[test]
fn new_habits_stop_raising_alarms() {
    let (mut nightly, mut noisy, mut noise) = (metric(4, 1400), metric(4, 1400), Noise::new(5));
    nightly[700..].iter_mut().step_by(24).for_each(|value| *value += 300.0);
    noisy[700..].iter_mut().for_each(|value| *value *= (0.2 * noise.normal()).exp());
    let rare: Vec<f64> =
        (0..1400).map(|hour| f64::from(hour >= 700 && noise.normal() > 1.5)).collect();
    for values in [nightly, noisy, rare] {
        let verdicts = feed(&hourly(0.001), "y", 0, &values);
        assert!(alarms(&verdicts[700..780]) >= 2 && alarms(&verdicts[1100..]) <= 3);
    }
}

#[test]
fn any_move_of_an_exact_series_is_an_alarm() {
    let exact: [fn(usize) -> f64; 4] = [|_| 0.0, |_| 1.0, |hour| 1e12 + 1e3 * hour as f64, course];
    for course in exact {
        let mut values: Vec<f64> = (0..1200).map(course).collect();
        values[1100] += 1.0 + (values[1101] - values[1100]).abs();
        let verdicts = feed(&hourly(0.001), "y", 0, &values);
        assert_eq!((alarms(&verdicts), verdicts[1100].status), (1, Status::Spike));
    }
}

#[test]
fn a_series_of_step_numbers_finds_its_season() -> lagwise_core::Result<()> {
    let (monitor, mut noise) =
        (Monitor::builder().quantiles([0.1, 0.9]).build(Clock::steps())?, Noise::new(6));
    let wave = |step: usize| 50.0 + 4.0 * (step % 17) as f64;
    let values: Vec<f64> = (0..600).map(|step| wave(step) + noise.normal()).collect();
    monitor.push("y", 0, values[0])?;
    assert_eq!(monitor.forecast("y", 2)?.points(), [values[0]; 2]);
    assert!(alarms(&feed(&monitor, "y", 1, &values[1..])) <= 3);
    for (row, step) in monitor.forecast("y", 20)?.rows().zip(600..) {
        assert!((row.point - wave(step)).abs() < 1.0, "{row:?}");
        // An 80% interval of normal noise is 2.56 wide.
        assert!((2.2..3.2).contains(&(row.quantiles[1] - row.quantiles[0])), "{row:?}");
    }
    Ok(())
}

#[test]
fn wild_values_give_finite_bands() {
    let sizes = [0.0, 1e-300, 1e-20, 1.0, 1e20, 1e150];
    for seed in 0..30 {
        let mut random = Noise::new(seed).0;
        let monitor =
            Monitor::builder().seasons([5]).quantiles([0.01, 0.99]).build(Clock::steps()).unwrap();
        let (mut size, mut lowest) = (1.0, 0.5);
        for step in 0..400 {
            if random.random_range(0..40) == 0 {
                (size, lowest) =
                    (sizes[random.random_range(0..6)], [-1.0, 0.0, 0.5][random.random_range(0..3)]);
            }
            let verdict = monitor.push("y", step, size * random.random_range(lowest..1.0)).unwrap();
            let Verdict { low, expected, high, score, .. } = verdict;
            let is_sound = low <= expected
                && expected <= high
                && (high - low).is_finite()
                && score.is_finite();
            assert!(is_sound || !verdict.is_judged(), "seed {seed}: {verdict:?}");
        }
        let forecast = monitor.forecast("y", 50).unwrap();
        assert!(
            forecast.points().iter().chain(forecast.quantiles()).all(|value| value.is_finite()),
            "seed {seed}"
        );
    }
}
