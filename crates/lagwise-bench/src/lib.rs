//! What the benchmark programs share. The scripts in `suites/` run them beside the peers.

use std::time::Instant;

/// Runs `work`, and returns its result with the seconds that it took.
///
/// ```
/// let (sum, seconds) = lagwise_bench::timed(|| (1..=100).sum::<u32>());
/// assert_eq!(sum, 5050);
/// println!("{seconds:.6} s");
/// ```
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    let result = work();
    (result, start.elapsed().as_secs_f64())
}
