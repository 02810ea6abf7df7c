//! Sorting that is compiled once.
//!
//! The standard sorts add about 8 kB of code for each closure and crate, which took a tenth of the
//! build. They are still the right choice where sorting is an inner loop.

use std::cmp::Ordering;

/// The methods of slices that stand in for the standard sorts.
pub trait Sort<T> {
    /// Sorts numbers, rising. Floats follow [`f64::total_cmp`].
    fn order(&mut self)
    where
        T: Number;

    /// As [`slice::select_nth_unstable`], in the same order.
    fn select(&mut self, rank: usize) -> (&mut [T], &mut T, &mut [T])
    where
        T: Number;

    /// As [`slice::sort_by`], which is stable.
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    /// As [`slice::sort_by_key`], which is stable.
    fn order_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.order_by(|left, right| key(left).cmp(&key(right)));
    }
}

impl<T> Sort<T> for [T] {
    fn order(&mut self)
    where
        T: Number,
    {
        T::sort(self);
    }

    fn select(&mut self, rank: usize) -> (&mut [T], &mut T, &mut [T])
    where
        T: Number,
    {
        T::select(self, rank)
    }

    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        let swaps = swaps_that_sort(self.len(), &|left, right| compare(&self[left], &self[right]));
        for (place, other) in swaps.into_iter().enumerate() {
            self.swap(place, other);
        }
    }
}

/// For each place in turn, the place to swap it with.
fn swaps_that_sort(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut sources: Vec<usize> = (0..len).collect();
    sources.sort_by(|&left, &right| compare(left, right));
    for place in 0..len {
        // What stood at an earlier place has been swapped away, perhaps more than once.
        while sources[place] < place {
            sources[place] = sources[sources[place]];
        }
    }
    sources
}

/// A type whose sort is compiled here.
pub trait Number: Sized {
    /// See [`Sort::order`].
    fn sort(values: &mut [Self]);
    /// See [`Sort::select`].
    fn select(values: &mut [Self], rank: usize) -> (&mut [Self], &mut Self, &mut [Self]);
}

macro_rules! numbers {
    ($($type:ty: $compare:path),*) => {$(
        impl Number for $type {
            fn sort(values: &mut [Self]) {
                values.sort_unstable_by($compare);
            }

            fn select(values: &mut [Self], rank: usize) -> (&mut [Self], &mut Self, &mut [Self]) {
                values.select_nth_unstable_by(rank, $compare)
            }
        }
    )*};
}
numbers!(f64: f64::total_cmp, i64: i64::cmp, usize: usize::cmp);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hash::mix;

    #[test]
    fn it_agrees_with_the_standard_stable_sort() {
        for (len, kinds) in [(0, 1), (1, 1), (7, 2), (500, 9), (500, 1000)] {
            let mut ours: Vec<(u64, u64)> = (0..len).map(|at| (mix(at) % kinds, at)).collect();
            let mut standard = ours.clone();
            ours.order_by_key(|pair| pair.0);
            standard.sort_by_key(|pair| pair.0);
            assert_eq!(ours, standard);
        }
    }
}
