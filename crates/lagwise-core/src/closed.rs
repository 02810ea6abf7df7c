//! Phases of a season at which a series is always zero.

/// The fewest and the most cycles on which a phase is judged.
const FEWEST_CYCLES: usize = 3;
const CYCLES: usize = 8;

/// The chance that an intermittent series is taken to have a closed phase is below this.
const CHANCE: f64 = 0.02;

/// Whether each step of the next cycle is closed: its phase was zero in all of the last `k` cycles
/// (3 to 8), and `period · p^k < 0.02`, where `p` is the share of zeros at the other phases.
pub fn closed_phases(values: &[f64], period: usize) -> Option<Vec<bool>> {
    if period < 2 || values.len() / period < FEWEST_CYCLES {
        return None;
    }
    // The numbers of zeros and of values at each phase.
    let tally = |phase: usize| {
        let past = values.iter().rev().skip(period - 1 - phase).step_by(period).take(CYCLES);
        past.filter(|value| !value.is_nan())
            .fold((0, 0), |(zeros, count), &value| (zeros + usize::from(value == 0.0), count + 1))
    };
    let tallies: Vec<(usize, usize)> = (0..period).map(tally).collect();
    let open = tallies.iter().filter(|(zeros, count)| zeros < count);
    let (zeros, count) = open.fold((0, 0), |sum, tally| (sum.0 + tally.0, sum.1 + tally.1));
    let stray_share = (zeros + 1) as f64 / (count + 1) as f64;
    let is_closed = |&(zeros, count): &(usize, usize)| {
        zeros == count
            && count >= FEWEST_CYCLES
            && period as f64 * stray_share.powi(count as i32) < CHANCE
    };
    let closed: Vec<bool> = tallies.iter().map(is_closed).collect();
    closed.contains(&true).then_some(closed)
}
