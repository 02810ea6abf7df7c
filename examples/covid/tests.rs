use super::*;

#[test]
fn both_methods_beat_the_simple_rule_on_the_test_days() {
    let competition = generate::covid(6).unwrap();
    let history = files::read_history(&competition.train).unwrap();
    let submission = Submission::read(&competition.test, &history).unwrap();
    let truth = competition.truth().unwrap().unwrap();

    let [rule, write_up, improved] = [
        recent_quantiles(&history),
        write_up(&Models::thinned(10), &history, None),
        improved::forecast(&history),
    ]
    .map(|forecast| submission.loss(&forecast.unwrap(), &truth).unwrap());
    assert!(write_up < rule && improved < write_up, "{rule} {write_up} {improved}");
}

#[test]
fn a_day_gets_one_guess_from_each_model_that_reaches_it() {
    let history = files::read_history(&generate::covid(1).unwrap().train).unwrap();
    // Three lookbacks, and the steps 1, 4, ..., 31.
    let guesses = Models::thinned(3).settings(Gbm::default().trees(1)).guess(&history).unwrap();
    assert_eq!([0, 1, 3, 4, 30].map(|day| guesses.days[day].len()), [33, 30, 30, 27, 3]);
}

#[test]
fn the_submission_has_three_rows_a_question_and_repeats_known_days() {
    let competition = generate::covid(1).unwrap();
    let history = files::read_history(&competition.train).unwrap();
    let forecast = recent_quantiles(&history).unwrap();
    let table = Submission::read(&competition.test, &history).unwrap().table(&forecast).unwrap();

    let (names, values) =
        (table.text("ForecastId_Quantile").unwrap(), table.numbers("TargetValue").unwrap());
    assert_eq!(table.len(), 3 * competition.test.len());
    assert_eq!(names.iter().take(4).collect::<Vec<_>>(), ["1_0.05", "1_0.5", "1_0.95", "2_0.05"]);
    let id = "Country 1, Province 1, ConfirmedCases";
    assert_eq!(values[..3], [history.get(id).unwrap().values()[95]; 3]);
    // Two targets and three levels a day, and the first forecast is for the fifteenth day.
    assert_eq!(values[6 * 14..][..3], *forecast.get(id).unwrap().quantiles_at(0));
}
