//! Tests that cross crates.

mod model_files;
mod updates;

use lagwise::prelude::*;
use lagwise_tests::{in_repository, sample};

#[test]
fn the_samples_are_what_their_generators_make() {
    for (name, generate) in sample::ALL {
        let kept = std::fs::read_to_string(in_repository(sample::FOLDER).join(name)).unwrap();
        assert!(kept.lines().eq(generate().lines()), "{name}");
    }
}

#[test]
fn the_prelude_is_enough_for_the_main_job() -> lagwise::Result<()> {
    let sales = read_panel(in_repository(sample::PATH))?;
    let model = Direct::new(Gbm::default().loss(Loss::Tweedie(1.2)).trees(30))
        .features([lookback(7), rolling_mean(7), day_of_week()])
        .transform(Scale::recent_mean(28));
    let task = Task::horizon(7).quantiles([0.1, 0.9]);
    let scores = Backtest::rolling(2).run(&model, &sales, &task)?;
    let forecast = model.fit(&sales, &task)?.predict()?;

    let [naive, _] = scores.benchmarks();
    assert!(scores.score(Metric::Mase).value < naive.score(Metric::Mase).value);
    assert_eq!((forecast.points().len(), forecast.quantiles().len()), (28, 56));
    Ok(())
}

#[test]
fn errors_are_told_apart_by_their_kind() {
    use lagwise::{Error, ErrorKind};
    let (panel, task) = (Panel::from_values([1.0, 2.0, 3.0]).unwrap(), Task::horizon(2));
    let stopped = task.clone().monitor(|_| std::ops::ControlFlow::Break(()));
    let errors: [Error; 6] = [
        Backtest::rolling(3).run(&Naive, &panel, &task).unwrap_err(),
        Pooled::new(Gbm::default().leaves(0)).fit(&panel, &task).unwrap_err(),
        lagwise::workflow::ModelSpec::from_toml("model = 3").unwrap_err(),
        read_panel("absent.csv").unwrap_err().into(),
        Fitted::from_bytes(b"text").unwrap_err().into(),
        Auto::default().fit(&panel, &stopped).unwrap_err(),
    ];
    use ErrorKind::*;
    assert_eq!(
        errors.map(|error| error.kind()),
        [TooShort, Setting, Setting, File, File, Cancelled]
    );
}
