//! The order in which a fit keeps its rows. It decides how much memory a leaf's rows are spread over.

use ndarray::ArrayView1;

use super::shard::TILE;
use crate::data::{Binned, Codes, gather};
use crate::parallel;

/// A table with fewer rows stays in the cache in any order.
const FEWEST_ROWS: usize = 1 << 17;
/// The columns that rows are ordered by, and the bits of the key that they share.
const COLUMNS: usize = 6;
const KEY_BITS: usize = 18;
/// The rows on which those columns are chosen.
const SAMPLE: usize = 2048;

/// Deals tiles of `rows` into piles. Every shard then holds rows from all over the table, and so
/// gets its share of every leaf even if the table is sorted.
pub(super) fn interleave(rows: &[u32]) -> Vec<u32> {
    const PILES: usize = 16;
    let piles = (0..PILES).flat_map(|pile| rows.chunks(TILE).skip(pile).step_by(PILES));
    piles.flatten().copied().collect()
}

/// Puts a large table in the Z-order of the columns that go most with the target. Trees split mostly
/// on those, so a leaf's rows then lie in runs.
pub(super) fn cluster(mut data: Binned, targets: ArrayView1<'_, f64>) -> Binned {
    if data.rows.len() < FEWEST_ROWS {
        return data;
    }
    let order = interleave(&sorted_places(&keys(&data, &leading_columns(&data, targets))));
    let cycles = 2 * order.len() * data.columns.len();
    parallel::for_each(&mut data.columns, cycles, |codes| *codes = codes.at(&order));
    Binned { rows: gather(&data.rows, &order), ..data }
}

/// The columns whose bins are most correlated with the target.
fn leading_columns(data: &Binned, targets: ArrayView1<'_, f64>) -> Vec<usize> {
    let places: Vec<u32> = (0..SAMPLE).map(|at| (at * (data.rows.len() / SAMPLE)) as u32).collect();
    let centred = |values: Vec<f64>| {
        let mean = values.iter().sum::<f64>() / SAMPLE as f64;
        values.into_iter().map(move |value| value - mean)
    };
    let targets = gather(&data.rows, &places).into_iter().map(|row| targets[row as usize]);
    let targets = centred(targets.collect());
    let strength = |codes: &Codes| {
        let mut bins = Vec::new();
        codes.at(&places).for_each(|bin| bins.push(bin as f64));
        let add = |(cross, squares): (f64, f64), (bin, target): (f64, f64)| {
            (cross + bin * target, squares + bin * bin)
        };
        let (cross, squares) = centred(bins).zip(targets.clone()).fold((0.0, 0.0), add);
        (cross.abs() / squares.sqrt()).max(0.0)
    };
    let mut ranked: Vec<(usize, f64)> = data.columns.iter().map(strength).enumerate().collect();
    ranked.sort_by(|left, right| right.1.total_cmp(&left.1));
    ranked.into_iter().take(COLUMNS).map(|(column, _)| column).collect()
}

/// Each row's leading bits in the columns, interleaved with the first column's foremost.
fn keys(data: &Binned, columns: &[usize]) -> Vec<u32> {
    let (mut keys, count) = (vec![0; data.rows.len()], columns.len());
    for (rank, &column) in columns.iter().enumerate() {
        let (bins, bits) = (data.codings[column].bins(), (KEY_BITS - rank).div_ceil(count));
        let spread = |bin: usize| {
            let part = ((bin as u64) << bits) / bins as u64;
            let place = |bit: usize| KEY_BITS - 1 - rank - bit * count;
            (0..bits).map(|bit| (part >> (bits - 1 - bit) & 1) << place(bit)).sum::<u64>() as u32
        };
        let (table, mut keys) = ((0..bins).map(spread).collect::<Vec<_>>(), keys.iter_mut());
        data.columns[column]
            .for_each(|bin| keys.next().into_iter().for_each(|key| *key |= table[bin]));
    }
    keys
}

/// A stable counting sort.
fn sorted_places(keys: &[u32]) -> Vec<u32> {
    let mut starts = vec![0_u32; 1 << KEY_BITS];
    keys.iter().for_each(|&key| starts[key as usize] += 1);
    starts.iter_mut().fold(0, |total, start| total + std::mem::replace(start, total));
    let mut places = vec![0; keys.len()];
    for (place, &key) in (0..).zip(keys) {
        places[starts[key as usize] as usize] = place;
        starts[key as usize] += 1;
    }
    places
}

#[cfg(test)]
mod tests {
    use lagwise_regress::Table;
    use ndarray::Array2;

    use super::*;
    use crate::data::Binning;
    use crate::random::Random;

    #[test]
    fn rows_keep_their_bins_and_a_cut_of_the_leading_column_leaves_long_runs() {
        let (mut random, rows) = (Random::new(0), FEWEST_ROWS + 7);
        let cells = Array2::from_shape_simple_fn((rows, 8), || random.below(15) as f64);
        let binning = Binning { max_bins: 255, min_level_rows: 1 };
        let data = Binned::learn(Table::new(&cells), (0..rows as u32).collect(), binning).unwrap();
        let data = cluster(data, cells.column(7));

        let mut seen = data.rows.clone();
        seen.sort_unstable();
        assert!(seen.into_iter().eq(0..rows as u32));
        let mut bins = Vec::new();
        data.columns[7].for_each(|bin| bins.push(bin));
        let is_own = |(&bin, &row): (&usize, &u32)| bin == 1 + cells[[row as usize, 7]] as usize;
        assert!(bins.iter().zip(&data.rows).all(is_own));
        assert!(bins.chunk_by(|left, right| left / 8 == right / 8).count() <= 32);
    }
}
