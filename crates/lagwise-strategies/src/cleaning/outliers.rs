//! Values so wild that they can only be mistakes or one-offs.

use super::Moves;

/// A value is wild if it stands out by this many times the usual move.
const WILDNESS: f64 = 12.0;
/// A shorter series cannot show that a value is rare.
const LEAST_VALUES: usize = 12;

/// The positions of single values that stand far out from both their neighbours, and do not recur.
pub(super) fn find(moves: &Moves<'_>) -> Vec<usize> {
    if moves.usual == 0.0 || moves.largest <= WILDNESS * moves.usual {
        return Vec::new();
    }
    let (values, present) = (moves.series.values(), &moves.present());
    // In sparse counts the spikes are the data.
    let zeros = values.iter().filter(|&&value| value == 0.0).count();
    if present.len() < LEAST_VALUES || 5 * zeros >= present.len() {
        return Vec::new();
    }
    let standing_out = |times: f64| {
        present.array_windows().filter_map(move |trio: &[usize; 3]| {
            let [before, value, after] = trio.map(|position| values[position]);
            let prominence = (value - before.max(after)).max(before.min(after) - value);
            (prominence > times * moves.usual).then_some(trio[1])
        })
    };
    let peaks: Vec<usize> = standing_out(WILDNESS / 3.0).collect();
    let wild: Vec<usize> = standing_out(WILDNESS).filter(|&at| !moves.recurs(at, &peaks)).collect();
    // Many wild values are a habit of the series, and belong in its mean and its intervals.
    if wild.len() <= 2 + present.len() / 100 { wild } else { Vec::new() }
}
