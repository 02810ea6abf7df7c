use lagwise_classical::{Drift, Naive, SeasonalNaive};
use lagwise_core::{Error, Forecaster, Panel, Task};
use lagwise_eval::{Backtest, Conformal, Metric, Pick, Tuned, properties};

fn season(pick: &mut Pick) -> SeasonalNaive {
    SeasonalNaive::default().season(pick.one_of("season", [2, 3]))
}

fn tried(tuned: &Tuned<impl Forecaster>, seed: u64) -> Vec<String> {
    let panel = Panel::from_values(crate::random_walk(0, 20)).unwrap();
    let model = tuned.learn(&panel, &Task::horizon(2).seed(seed)).unwrap();
    model.trials().iter().map(|trial| trial.settings.clone()).collect()
}

#[test]
fn a_grid_follows_picks_that_depend_on_others() {
    let tuned = Tuned::grid(|pick| {
        if pick.one_of("seasonal", [true, false]) {
            return season(pick).boxed();
        }
        pick.log_uniform("rate", 1.0..=16.0);
        Naive.boxed()
    });
    let expected = [
        "true, season = 2",
        "true, season = 3",
        "false, rate = 1.0",
        "false, rate = 4.0",
        "false, rate = 16.0",
    ];
    assert_eq!(tried(&tuned, 0), expected.map(|rest| format!("seasonal = {rest}")));
}

#[test]
fn a_random_search_follows_the_seed_and_repeats_no_candidate() {
    let tuned = Tuned::random(5, |pick| {
        assert!((2.0..=3.0).contains(&pick.uniform("share", 2.0..=3.0)));
        Naive
    });
    assert_eq!(tried(&tuned, 1).len(), 5);
    assert_eq!(tried(&tuned, 1), tried(&tuned, 1));
    assert_ne!(tried(&tuned, 1), tried(&tuned, 2));
    assert_eq!(tried(&Tuned::random(30, season), 0).len(), 2);
}

#[test]
fn each_fold_tunes_on_its_own_past() {
    let values = [[1.0, 9.0].repeat(15), [2.0, 5.0, 7.0].repeat(10)].concat();
    let (panel, task) = (Panel::from_values(values).unwrap(), Task::horizon(3));
    let scored =
        Backtest::rolling(2).step(27).evaluate(&Tuned::grid(season), &panel, &task).unwrap();
    assert_eq!(scored.folds()[0].forecast().points(), [1.0, 9.0, 1.0]);
    assert_eq!(scored.folds()[1].forecast().points(), [2.0, 5.0, 7.0]);
}

#[test]
fn a_history_too_short_to_tune_on_says_so() {
    let fitted =
        Tuned::grid(season).fit(&Panel::from_values([1.0, 2.0]).unwrap(), &Task::horizon(5));
    assert!(fitted.unwrap().predict().unwrap().notes()[0].message.contains("season = 2"));
}

#[test]
fn bad_settings_are_errors() {
    let (panel, task) = (Panel::from_values(crate::random_walk(0, 20)).unwrap(), Task::horizon(2));
    let zero = Tuned::grid(|pick| SeasonalNaive::default().season(pick.one_of("season", [2, 0])));
    for tuned in [zero, Tuned::random(0, season), Tuned::grid(season).metric(Metric::Crps)] {
        assert!(matches!(tuned.learn(&panel, &task), Err(Error::Setting { .. })));
    }
}

#[test]
fn the_wrappers_have_the_seven_properties() {
    lagwise_classical::register_models();
    lagwise_eval::register_models();
    properties::check(&Tuned::grid(season)).unwrap();
    properties::check(&Conformal::new(Drift)).unwrap();
}
