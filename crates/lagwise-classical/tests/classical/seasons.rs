//! The seasons that models find in series that declare none.

use std::f64::consts::TAU;

use lagwise_core::season::{of_panel, of_values};
use lagwise_core::{Clock, NewSeries, Panel, Result};

use crate::generate;

fn wave(time: usize, period: usize) -> f64 {
    (TAU * time as f64 / period as f64).sin()
}

fn walk(len: usize, seed: u64) -> Vec<f64> {
    let mut level = 0.0;
    generate(len, seed, |_, noise| {
        level += noise;
        level
    })
}

#[test]
fn periods_are_found_under_noise_trends_gaps_and_outliers() {
    let hourly = generate(1500, 1, |time, noise| {
        3.0 * wave(time, 24) + 2.0 * f64::from(time % 168 >= 120) + noise
    });
    assert_eq!(of_values(&hourly), [24, 168]);
    let daily = generate(1500, 2, |time, noise| {
        4.0 * wave(time, 365) + 2.0 * f64::from(time % 7 >= 5) + noise
    });
    assert_eq!(of_values(&daily), [7, 365]);
    let spikes = generate(300, 3, |time, noise| 20.0 * f64::from(time % 37 == 3) + noise);
    assert_eq!(of_values(&spikes), [37]);
    let mut monthly = generate(120, 4, |time, noise| {
        time as f64 + 5.0 * wave(time, 12) + 4.0 * wave(time, 4) + noise
    });
    (monthly[17], monthly[60], monthly[119]) = (f64::NAN, 1e6, f64::NAN);
    assert_eq!(of_values(&monthly), [12]);
}

#[test]
fn smooth_and_empty_series_have_none() {
    let curves: [fn(f64) -> f64; 5] =
        [|_| 3.0, |_| f64::NAN, |time| 0.1 * time, |time| time * time, |time| 1.03_f64.powf(time)];
    for (curve, len) in
        curves.into_iter().flat_map(|curve| [0, 1, 2, 3, 9, 200].map(|len| (curve, len)))
    {
        assert_eq!(of_values(&generate(len, 0, |time, _| curve(time as f64))), [0; 0]);
    }
}

#[test]
fn random_walks_seldom_have_one_and_a_panel_of_them_has_none() -> Result<()> {
    assert!((0..200).filter(|&seed| !of_values(&walk(150, seed)).is_empty()).count() < 12);
    for count in [3, 20, 300] {
        let series = (0..count).map(|seed| NewSeries::new(seed.to_string(), 1, walk(150, seed)));
        assert_eq!(of_panel(&Panel::new(Clock::steps(), series)?), [0; 0]);
    }
    Ok(())
}

#[test]
#[ignore = "needs LAGWISE_DATA"]
fn real_panels_have_their_known_periods() -> Result<(), Box<dyn std::error::Error>> {
    let data = std::path::PathBuf::from(std::env::var("LAGWISE_DATA")?);
    for (name, expected) in [
        ("m3_yearly", &[][..]),
        ("m3_quarterly", &[4]),
        ("m3_monthly", &[12]),
        ("m4_hourly", &[24, 168]),
        ("gefcom", &[24, 168]),
        ("nn5", &[7]),
    ] {
        let panel = lagwise_io::read_panel(data.join(name).join("train.csv.gz"))?;
        assert_eq!(of_panel(&panel), expected, "{name}");
    }
    Ok(())
}
