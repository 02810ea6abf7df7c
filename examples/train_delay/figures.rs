//! What the delays look like.

use anyhow::Result;
use lagwise::Clock;
use lagwise::report::Plot;
use lagwise::window::Stat::Mean;
use lagwise_examples::Output;

use crate::arrivals::Arrival;

pub(crate) fn draw(output: &Output, arrivals: &[Arrival]) -> Result<()> {
    let delays = Arrival::delays(arrivals);
    let histogram = Plot::new("Delays").labels("minutes", "arrivals").log_y();
    output.write("delay-histogram.svg", histogram.histogram("", delays.iter().copied(), 120))?;

    let mean = Mean.of(&delays);
    let mut squares: Vec<f64> = delays.iter().map(|delay| (delay - mean).powi(2)).collect();
    squares.sort_by(|left, right| right.total_cmp(left));
    let percent = |worst: usize| {
        let share = squares[..worst].iter().sum::<f64>() / squares.iter().sum::<f64>();
        (100.0 * worst as f64 / squares.len() as f64, 100.0 * share)
    };
    let counts = (0..=60).map(|step| (squares.len() as f64).powf(f64::from(step) / 60.0) as usize);
    let tail = Plot::new("The tail's share of the mean's squared error")
        .labels("% of arrivals, worst first", "% of squared error")
        .log_x();
    output.write("delay-tail.svg", tail.line("", counts.map(percent)))?;

    let mut in_time = arrivals.to_vec();
    in_time.sort_by_key(Arrival::day);
    let days = in_time.chunk_by(|left, right| left.day() == right.day());
    let means = days.map(|day| (day[0].day() as f64, Mean.of(&Arrival::delays(day))));
    let by_day = Plot::new("Mean delay by day").labels("", "minutes").clock(&Clock::daily());
    output.write("delay-by-day.svg", by_day.line("", means))
}
