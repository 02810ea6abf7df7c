//! Spreads that follow what is known, tails, counts, paths and totals, against known answers.

use approx::assert_relative_eq;
use lagwise_classical::{Drift, Ets, Mean, Mstl, Naive};
use lagwise_core::{
    Clock, ErrorKind, Fitted, Forecast, Forecaster, Model, NewSeries, Panel, Point, Role, Task,
};
use lagwise_eval::{Backtest, Conformal, Evaluation, Metric, Row};
use statrs::distribution::{ContinuousCDF, DiscreteCDF, Normal, Poisson, StudentsT};

use crate::{noise, random_walk};

fn band(horizon: usize, size: f64) -> Task {
    Task::horizon(horizon).quantiles([0.5 - size / 2.0, 0.5 + size / 2.0])
}

fn panel(count: u64, values: impl Fn(u64) -> Vec<f64>) -> Panel {
    Panel::from_series((0..count).map(|seed| (seed.to_string(), values(seed))))
        .unwrap()
        .with_seasons([])
}

fn uniform(seed: u64) -> impl Iterator<Item = f64> {
    use rand::{RngExt, SeedableRng};
    let mut random = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(seed);
    std::iter::repeat_with(move || random.random_range(1e-9..1.0))
}

fn poisson(seed: u64, rate: f64) -> impl Iterator<Item = f64> {
    let law = Poisson::new(rate).unwrap();
    uniform(seed).map(move |level| (0..).find(|&count| law.cdf(count) >= level).unwrap() as f64)
}

fn scored(model: impl Forecaster, panel: &Panel, task: &Task) -> Evaluation {
    Backtest::rolling(1).evaluate(&Conformal::new(model), panel, task).unwrap()
}

/// The share of the chosen rows that lie between their outermost quantiles.
fn covered(scored: &Evaluation, is_chosen: impl Fn(&Row<'_>) -> bool) -> f64 {
    let rows = || scored.rows().filter(&is_chosen);
    let is_inside = |row: &Row<'_>| {
        (row.quantiles[0]..=row.quantiles[row.levels.len() - 1]).contains(&row.actual)
    };
    rows().filter(is_inside).count() as f64 / rows().count() as f64
}

fn paths(fitted: &Fitted<impl Model>, count: usize) -> Vec<Forecast> {
    fitted.predict_paths(fitted.task().horizon, count).unwrap().iter().collect()
}

fn deviation(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let count = values.clone().count() as f64;
    let mean = values.clone().sum::<f64>() / count;
    (values.map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt()
}

#[test]
fn each_phase_gets_its_own_spread_in_many_series_and_in_one() {
    let is_loud = |tick: i64| tick % 12 < 4;
    for (count, len, folds) in [(80, 240, 1), (1, 3600, 200)] {
        let loud = panel(count, |seed| {
            let value = |(noise, tick)| 100.0 + noise * if is_loud(tick) { 9.0 } else { 1.0 };
            noise(seed).zip(1..=len).map(value).collect()
        });
        let (loud, backtest) = (loud.with_seasons([12]), Backtest::rolling(folds).refit_every(20));
        let scored = backtest.evaluate(&Conformal::new(Mean), &loud, &band(12, 0.8)).unwrap();
        let start = loud.series(0).tick(0) - 1;
        for kind in [true, false] {
            assert_relative_eq!(
                covered(&scored, |row| is_loud(row.tick - start) == kind),
                0.8,
                epsilon = 0.07
            );
        }
    }
}

#[test]
fn a_known_covariate_sets_the_spread_even_where_it_leaves_the_point_alone() {
    let is_stormy =
        |seed: u64| uniform(seed + 999).take(150).map(|lot| lot < 0.25).collect::<Vec<_>>();
    let series = (0..200).map(|seed| {
        let values = noise(seed)
            .zip(is_stormy(seed))
            .map(|(noise, is)| 100.0 + noise * if is { 8.0 } else { 1.0 });
        let flags: Vec<f64> = is_stormy(seed).into_iter().map(f64::from).collect();
        NewSeries::new(seed.to_string(), 0, values.collect::<Vec<_>>()).numbers(
            "storm",
            Role::Known,
            flags,
        )
    });
    let scored =
        scored(Mean, &Panel::new(Clock::steps(), series).unwrap().with_seasons([]), &band(10, 0.8));
    for kind in [true, false] {
        let is_kind = |row: &Row<'_>| is_stormy(row.id.parse().unwrap())[row.tick as usize] == kind;
        assert_relative_eq!(covered(&scored, is_kind), 0.8, epsilon = 0.05);
    }
}

#[test]
fn skewed_noise_gets_skewed_quantiles() {
    let skewed = panel(150, |seed| noise(seed).take(200).map(f64::exp).collect());
    let task = Task::horizon(6).quantiles([0.2, 0.5, 0.95]);
    let forecast = Conformal::new(Mean).fit(&skewed, &task).unwrap().predict().unwrap();
    for level in task.levels {
        let mean = forecast.rows().map(|row| row.quantile(level).unwrap()).sum::<f64>() / 900.0;
        assert_relative_eq!(
            mean,
            Normal::standard().inverse_cdf(level).exp(),
            epsilon = 0.1,
            max_relative = 0.12
        );
    }
    assert_eq!(forecast.rows().next().unwrap().quantile(0.9), None);
}

#[test]
fn far_tails_hold_under_heavy_tailed_noise() {
    let student = |seed: u64| {
        let mut normals = noise(seed);
        std::iter::repeat_with(move || {
            let [top, rest @ ..]: [f64; 4] = std::array::from_fn(|_| normals.next().unwrap());
            100.0 + top / (rest.iter().map(|normal| normal * normal).sum::<f64>() / 3.0).sqrt()
        })
    };
    let heavy = panel(600, |seed| student(seed).take(120).collect());
    let forecast = Conformal::new(Mean).fit(&heavy, &band(10, 0.999)).unwrap().predict().unwrap();
    let law = StudentsT::new(100.0, 1.0, 3.0).unwrap();
    let outside = forecast.rows().map(|row| law.cdf(row.quantiles[0]) + law.sf(row.quantiles[1]));
    let outside = outside.sum::<f64>() / 6000.0;
    assert!((0.0005..0.002).contains(&outside), "{outside}");
}

#[test]
fn counts_get_the_whole_quantiles_of_their_distribution() {
    for (rate, levels, exact) in [(0.02, [0.9, 0.995], [0.0, 1.0]), (3.0, [0.12, 0.87], [1.0, 5.0])]
    {
        let sales = panel(100, |seed| poisson(seed, rate).take(700).collect());
        let forecast = Conformal::new(Mean)
            .fit(&sales, &Task::horizon(12).quantiles(levels))
            .unwrap()
            .predict()
            .unwrap();
        assert!(forecast.quantiles().iter().all(|quantile| quantile.fract() == 0.0));
        let right = forecast.rows().filter(|row| row.quantiles == exact).count();
        assert!(right > 1000, "{right} of 1200 at the rate {rate}");
    }
}

#[test]
fn a_wandering_slope_is_covered_and_bands_widen_past_the_tested_steps() {
    let wandering = |seed| {
        let slopes = random_walk(seed, 78).into_iter().map(|slope| slope - 1000.0);
        let levels = slopes.scan(1e4, |level, slope| {
            *level += slope;
            Some(*level)
        });
        panel(1, |_| levels.clone().collect())
    };
    let share =
        (0..60).map(|seed| covered(&scored(Drift, &wandering(seed), &band(18, 0.95)), |_| true));
    assert_relative_eq!(share.sum::<f64>() / 60.0, 0.95, epsilon = 0.1);

    let steady = panel(50, |seed| noise(seed).take(200).map(|noise| 50.0 + noise).collect());
    let forecast =
        Conformal::new(Mean).fit(&steady, &band(4, 0.8)).unwrap().predict_steps(64).unwrap();
    let width = |step: usize| {
        forecast
            .iter()
            .map(|rows| rows.quantiles_at(step))
            .map(|ends| ends[1] - ends[0])
            .sum::<f64>()
    };
    assert!(width(3) < width(15) && width(15) < width(63));
}

#[test]
fn a_new_series_does_not_borrow_a_smooth_panels_narrow_band() {
    let smooth = (0..60).map(|seed| (seed.to_string(), random_walk(seed, 100)));
    let new = ("new".to_owned(), vec![1000.0, 1001.0, 1000.5]);
    let history = Panel::from_series(smooth.chain([new]))
        .unwrap()
        .with_alignment(lagwise_core::Alignment::FromEnd);
    let forecast = Conformal::new(Naive).fit(&history, &band(3, 0.8)).unwrap().predict().unwrap();
    let width =
        |id: &str| forecast.get(id).map(|rows| rows.quantiles[1] - rows.quantiles[0]).unwrap();
    assert!(width("new") > 3.0 * width("0"), "{} beside {}", width("new"), width("0"));
}

#[test]
fn mstl_covers_one_step_ahead() {
    let cycles = panel(150, |seed| {
        noise(seed).zip(0..120).map(|(noise, at)| 50.0 + f64::from(at % 24) + noise).collect()
    });
    let scored =
        Backtest::rolling(2).evaluate(&Mstl::default(), &cycles.with_seasons([24]), &band(1, 0.95));
    assert_relative_eq!(covered(&scored.unwrap(), |_| true), 0.95, epsilon = 0.04);
}

#[test]
fn paths_agree_with_the_quantiles_and_move_as_the_series_do() {
    let walks = panel(60, |seed| random_walk(seed, 200));
    for model in [Conformal::new(Naive).boxed(), Naive.boxed()] {
        let fitted = model.fit(&walks, &band(16, 0.8)).unwrap();
        let (forecast, paths) = (fitted.predict().unwrap(), paths(&fitted, 200));
        let pairs = || {
            paths.iter().flat_map(|path| path.points().iter().zip(forecast.quantiles().chunks(2)))
        };
        let below = pairs().filter(|(value, ends)| **value <= ends[1]).count();
        assert_relative_eq!(below as f64 / pairs().count() as f64, 0.9, epsilon = 0.01);
        let changes = paths
            .iter()
            .flat_map(|path| path.points().chunks(16).flat_map(|steps| steps.windows(2)));
        assert_relative_eq!(deviation(changes.map(|pair| pair[1] - pair[0])), 1.0, epsilon = 0.2);
    }
}

#[test]
fn paths_share_shocks_as_the_series_did_and_a_new_series_shares_them_too() {
    let shocked = |seed: u64, shared: f64| -> Vec<f64> {
        noise(seed)
            .zip(noise(999))
            .take(400)
            .map(|(own, common)| 50.0 + own + shared * common)
            .collect()
    };
    for shared in [0.0, 1.0] {
        let mut fitted = Conformal::new(Mean)
            .fit(&panel(20, |seed| shocked(seed, shared)), &band(40, 0.8))
            .unwrap();
        let newer =
            Panel::from_series((20..40).map(|seed| (seed.to_string(), shocked(seed, shared))));
        fitted.update(&newer.unwrap()).unwrap();
        let paths = paths(&fitted, 600);
        let sums = paths.iter().map(|path| path.iter().map(|rows| rows.point[5]).sum::<f64>());
        assert_relative_eq!(deviation(sums), (40.0 + 1600.0 * shared).sqrt(), max_relative = 0.25);
    }
}

#[test]
fn paths_follow_the_seed_and_not_the_threads() {
    let walks = panel(30, |seed| random_walk(seed, 60));
    let draw = |threads: usize, seed: u64| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            let fitted = Conformal::new(Naive).fit(&walks, &band(5, 0.8).seed(seed)).unwrap();
            (paths(&fitted, 3), fitted.predict_totals(5).unwrap())
        })
    };
    assert_eq!(draw(1, 0), draw(3, 0));
    assert_ne!(draw(1, 0).0, draw(1, 1).0);
}

#[test]
fn paths_are_refused_past_the_limit_or_with_no_distribution() {
    let walks = panel(2, |seed| random_walk(seed, 30));
    let refusal = |task: Task, count| {
        Naive.fit(&walks, &task).unwrap().predict_paths(5, count).unwrap_err().kind()
    };
    assert_eq!(refusal(Task::horizon(5).with_paths(), usize::MAX), ErrorKind::Limit);
    assert_eq!(refusal(Task::horizon(5).with_paths(), 0), ErrorKind::Setting);
    assert_eq!(refusal(Task::horizon(5), 1), ErrorKind::Setting);
}

#[test]
fn totals_allow_for_errors_that_last_in_each_kind_of_series() {
    let steady = |seed| noise(seed).take(200).map(|noise| 50.0 + noise).collect();
    let mixed =
        panel(300, |seed| if seed % 2 == 0 { steady(seed) } else { random_walk(seed, 200) });
    let backtest = Backtest::rolling(3).refit_every(3).cumulative();
    for model in [Ets::default().boxed(), Conformal::new(Ets::default()).boxed()] {
        let scored = backtest.evaluate(&model, &mixed, &band(9, 0.8)).unwrap();
        for kind in 0..2 {
            let is_chosen =
                |row: &Row<'_>| row.step == 9 && row.id.parse::<u64>().unwrap() % 2 == kind;
            assert_relative_eq!(covered(&scored, is_chosen), 0.8, epsilon = 0.07);
        }
    }
}

#[test]
fn the_median_total_of_rare_sales_is_not_the_sum_of_their_medians() {
    let sales = panel(60, |seed| poisson(seed, 0.3).take(400).collect());
    let task = Task::horizon(20).point(Point::Median).with_paths();
    let totals = Conformal::new(Mean).fit(&sales, &task).unwrap().predict_totals(20).unwrap();
    assert_relative_eq!(
        totals.iter().map(|rows| rows.point[19]).sum::<f64>() / 60.0,
        6.0,
        epsilon = 0.6
    );
}

#[test]
fn a_cumulative_backtest_scores_totals_from_the_origin() {
    let history = Panel::from_values([1.0, 2.0, 3.0, 5.0, 8.0, 13.0]).unwrap();
    let scored = Backtest::rolling(1)
        .gap(1)
        .cumulative()
        .evaluate(&Naive, &history, &Task::horizon(2))
        .unwrap();
    let rows: Vec<_> = scored.rows().map(|row| (row.forecast, row.actual)).collect();
    assert_eq!(rows, [(6.0, 13.0), (9.0, 26.0)]);
}

#[test]
fn coverage_is_told_by_step_by_weekday_and_by_the_size_of_the_forecast() {
    let monday = lagwise_core::jiff::civil::date(2024, 1, 1);
    let values = [vec![5.0; 7], vec![1.0, 2.0, 3.0, 4.0, 5.0, 60.0, 70.0]].concat();
    let whole = Panel::new(Clock::daily(), [NewSeries::new("y", monday, values)]).unwrap();
    let points = Forecast::from_points(&whole.cut(7), 7, (1..8).map(f64::from).collect()).unwrap();
    let forecast = points.with_quantiles(&[0.1, 0.9], [0.0, 10.0].repeat(7)).unwrap();
    let scored = Evaluation::new(forecast, &whole, &whole).unwrap();
    let [steps, phases, levels] = &scored.coverage()[..] else { panic!("three tables") };
    assert_eq!(steps.header[2], Metric::Coverage(0.8).to_string());
    assert_eq!(steps.rows[2], ["4 to 7", "4", "0.500", "0.000", "0.500"]);
    assert_eq!(phases.rows[4], ["Fri", "1", "1.000", "0.000", "1.000"]);
    assert_eq!(phases.rows[5], ["Sat", "1", "0.000", "0.000", "0.000"]);
    assert_eq!(levels.rows[4], ["5.000 to 7.000", "2", "0.000", "0.000", "0.000"]);
}
