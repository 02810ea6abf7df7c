use super::*;

/// Generated arrivals, with the test rows' delays filled in.
fn problem(stations: usize, days: usize) -> Problem {
    let competition = generate::delay(stations, days).unwrap();
    let mut problem = Problem::read(&competition).unwrap();
    let truth = competition.truth().unwrap().unwrap();
    for (arrival, &delay) in problem.asked.iter_mut().zip(&*truth.numbers("delay").unwrap()) {
        arrival.delay = delay;
    }
    problem
}

#[test]
fn rules_rank_as_in_the_write_up() {
    let scores = compare(&RULES, &problem(100, 56)).unwrap();
    assert!(scores.improve_in_order(&RULES.map(|(name, _)| name)), "{scores}");
}

#[test]
fn boosting_beats_the_best_rule_and_more_features_add_little() {
    let scores = compare(&[&RULES[7..], &MODELS].concat(), &problem(12, 70)).unwrap();
    let write_up = "clipped (the write-up)";
    for worse in ["mean by station and hour", "clipped, with nearby means"] {
        assert!(scores.improve_in_order(&[worse, write_up]), "{scores}");
    }
    for near_tie in ["boosting", "clipped, with target encodings"] {
        assert!((scores[near_tie] / scores[write_up] - 1.0).abs() < 0.03, "{scores}");
    }
}

#[test]
fn the_improved_method_never_reads_an_asked_delay() {
    let mut problem = problem(3, 20);
    let predicted = approaches::improved(&problem).unwrap();
    problem.asked.iter_mut().for_each(|arrival| arrival.delay = 1e6);
    assert_eq!(approaches::improved(&problem).unwrap(), predicted);
}

#[test]
fn points_run_from_an_error_of_90_to_one_of_80() {
    assert_eq!([95.0, 85.0, 70.0].map(points), [0.0, 50.0, 100.0]);
}
