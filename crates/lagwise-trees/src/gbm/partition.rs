//! Which rows are in which leaf.
//!
//! Each row has its leaf's number, and a split renumbers 64 neighbouring rows with a few vector
//! instructions. Only the rows that are needed for a histogram are ever listed one by one.

use super::groups::{Group, Ones};
use crate::data::Codes;
use crate::simd::{GROUP, Level};

/// With this many rows of a leaf in a group, looking up all its rows beats finding those.
const MANY_MEMBERS: u32 = 16;

/// Which bins go left.
#[derive(Debug, Clone)]
pub(super) enum Route {
    /// Those from 1 to `last`, and perhaps the missing values' bin 0.
    UpTo { last: u16, missing_left: bool },
    /// These, rising.
    Among(Box<[u16]>),
}

/// A leaf's number, or a bin.
trait Small: Copy + Default + Ord + Into<u32> {
    fn from(number: u32) -> Self;
}

macro_rules! small {
    ($($type:ty),*) => {$(
        impl Small for $type {
            #[inline(always)]
            fn from(number: u32) -> Self {
                number as Self
            }
        }
    )*};
}
small!(u8, u16, u32);

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Aligned<N>([N; GROUP]);

/// Each row's leaf, in the narrowest type that holds it.
enum Numbers {
    Narrow(Vec<Aligned<u8>>),
    Wide(Vec<Aligned<u32>>),
}

/// Evaluates `$body` for whichever type `$numbers` has.
macro_rules! with_numbers {
    ($numbers:expr, |$name:ident| $body:expr) => {
        match $numbers {
            Numbers::Narrow($name) => $body,
            Numbers::Wide($name) => $body,
        }
    };
}

pub(super) struct Partition {
    rows: usize,
    numbers: Numbers,
    /// For each leaf, a bit for each group that has rows in it, so that small leaves cost little.
    occupied: Vec<u64>,
    /// The leaf that the last split noted, and a bit for each of its rows in the groups it occupies.
    noted_leaf: usize,
    noted: Vec<u64>,
}

impl Partition {
    /// For so many `rows`, and at most so many `leaves`.
    pub(super) fn new(rows: usize, leaves: usize) -> Self {
        let groups = rows.div_ceil(GROUP);
        let numbers = match leaves {
            ..256 => Numbers::Narrow(vec![Aligned([0; GROUP]); groups]),
            _ => Numbers::Wide(vec![Aligned([0; GROUP]); groups]),
        };
        Self { rows, numbers, occupied: Vec::new(), noted_leaf: 0, noted: vec![0; groups] }
    }

    /// Puts every row in leaf 0.
    pub(super) fn reset(&mut self) {
        // The places after the last row are in no leaf.
        with_numbers!(&mut self.numbers, |numbers| {
            numbers.fill(Aligned([0; GROUP]));
            if let Some(Aligned(last)) = numbers.get_mut(self.rows / GROUP) {
                last[self.rows % GROUP..].fill(!0);
            }
        });
        let groups = self.noted.len();
        let word = |first: usize| u64::MAX >> 64_usize.saturating_sub(groups - first);
        self.occupied.clear();
        self.occupied.extend((0..groups).step_by(64).map(word));
    }

    /// The rows that the last [`split`](Self::split) noted, and the number of their groups.
    pub(super) fn noted(&self) -> (impl Iterator<Item = Group>, usize) {
        let (words, noted) = (self.noted.len().div_ceil(64), &self.noted[..]);
        let occupied = &self.occupied[self.noted_leaf * words..][..words];
        let count = occupied.iter().map(|word| word.count_ones() as usize).sum();
        (Ones::new(occupied).map(move |index| Group { index, members: noted[index] }), count)
    }

    /// Moves the rows of `leaf` that go right to a new leaf, and notes one side's. Row 0 is at
    /// `first` in `codes`.
    pub(super) fn split(
        &mut self,
        leaf: usize,
        codes: &Codes,
        first: usize,
        route: &Route,
        note_left: bool,
    ) {
        let words = self.rows.div_ceil(GROUP * 64);
        let (used, new_leaf) = (self.occupied.len(), self.occupied.len() / words);
        self.occupied.resize(used + words, 0);
        let (older, right) = self.occupied.split_at_mut(used);
        let left = &mut older[leaf * words..][..words];
        self.noted_leaf = if note_left { leaf } else { new_leaf };
        let sides = Sides {
            leaves: [leaf as u32, new_leaf as u32],
            left,
            right,
            noted: &mut self.noted,
            note_left,
        };
        with_numbers!(&mut self.numbers, |numbers| match codes {
            Codes::Narrow(codes) => sides.follow(route, numbers, &codes[first..]),
            Codes::Wide(codes) => sides.follow(route, numbers, &codes[first..]),
        });
    }

    /// Passes `visit` the first row of each group, and the leaf of each of its rows.
    #[inline(always)]
    pub(super) fn visit_leaves(&self, mut visit: impl FnMut(usize, &[u32])) {
        for first in (0..self.rows).step_by(GROUP) {
            let mut leaves = [0; GROUP];
            match &self.numbers {
                Numbers::Narrow(numbers) => leaves
                    .iter_mut()
                    .zip(numbers[first / GROUP].0)
                    .for_each(|(leaf, number)| *leaf = number.into()),
                Numbers::Wide(numbers) => leaves = numbers[first / GROUP].0,
            }
            visit(first, &leaves[..GROUP.min(self.rows - first)]);
        }
    }
}

/// What a split writes, beside the rows' numbers.
struct Sides<'a> {
    leaves: [u32; 2],
    /// The groups that each side occupies; at first, `left` has the parent's.
    left: &'a mut [u64],
    right: &'a mut [u64],
    noted: &'a mut [u64],
    note_left: bool,
}

impl Sides<'_> {
    fn follow<N: Small, B: Small>(self, route: &Route, numbers: &mut [Aligned<N>], codes: &[B]) {
        let bin = |number: u16| <B as Small>::from(number.into());
        let [leaf, new_leaf] = self.leaves.map(<N as Small>::from);
        let level = Level::best();
        match *route {
            Route::UpTo { last, missing_left } => {
                let (least, last) = (bin((!missing_left).into()), bin(last));
                self.divide(
                    numbers,
                    codes,
                    #[inline(always)]
                    move |level, leaves, bins| {
                        let goes_left = |row: usize| (bins[row] >= least) & (bins[row] <= last);
                        renumber(level, leaves, [leaf, new_leaf], goes_left)
                    },
                );
            }
            // Comparing whole groups with each level in turn beats looking rows up, if it takes few vectors.
            Route::Among(ref set) if set.len() * size_of::<B>() <= level.vector_bytes() / 2 => {
                self.divide(
                    numbers,
                    codes,
                    #[inline(always)]
                    move |level, leaves, bins| {
                        let mut found = [B::default(); GROUP];
                        for &code in set {
                            for row in 0..GROUP {
                                found[row] =
                                    if bins[row] == bin(code) { bin(1) } else { found[row] };
                            }
                        }
                        renumber(level, leaves, [leaf, new_leaf], |row| found[row] != B::default())
                    },
                );
            }
            Route::Among(ref set) => {
                let beyond = set.last().map_or(0, |&last| usize::from(last) + 1);
                let destinations = &mut vec![new_leaf; beyond + 1][..=beyond];
                set.iter().for_each(|&code| destinations[usize::from(code)] = leaf);
                let destinations = &*destinations;
                self.divide(
                    numbers,
                    codes,
                    #[inline(always)]
                    move |level, leaves, bins| {
                        let members = level.bits(&flags(|row| leaves[row] == leaf));
                        let destination =
                            |row: usize| destinations[(bins[row].into() as usize).min(beyond)];
                        if members.count_ones() >= MANY_MEMBERS {
                            let mut found = [leaf; GROUP];
                            (0..GROUP).for_each(|row| found[row] = destination(row));
                            return renumber(level, leaves, [leaf, new_leaf], |row| {
                                found[row] == leaf
                            });
                        }
                        let (mut waiting, mut moved) = (members, 0);
                        while waiting != 0 {
                            let row = waiting.trailing_zeros() as usize;
                            leaves[row] = destination(row);
                            moved |= u64::from(leaves[row] != leaf) << row;
                            waiting &= waiting - 1;
                        }
                        [members, moved]
                    },
                );
            }
        }
    }

    /// `apply` is given a group's leaves and bins. It renumbers the rows that go right, and returns a
    /// bit for each row of the parent, and for each that moved.
    #[inline(always)]
    fn divide<N: Small, B: Small>(
        self,
        numbers: &mut [Aligned<N>],
        codes: &[B],
        apply: impl Fn(Level, &mut [N; GROUP], &[B; GROUP]) -> [u64; 2],
    ) {
        let (whole, rest) = codes.as_chunks::<GROUP>();
        let mut padded = [B::default(); GROUP];
        padded[..rest.len()].copy_from_slice(rest);
        Level::best().run(
            #[inline(always)]
            move |level| {
                let (apply, numbers, whole) = (apply, numbers, whole);
                let noted = &mut self.noted[..numbers.len()];
                let flip = u64::from(self.note_left).wrapping_neg();
                for (word, (left, right)) in self.left.iter_mut().zip(self.right).enumerate() {
                    let (mut waiting, mut occupied) = (*left, [0; 2]);
                    while waiting != 0 {
                        let index = 64 * word + waiting.trailing_zeros() as usize;
                        let bit = waiting & waiting.wrapping_neg();
                        waiting ^= bit;
                        let bins = whole.get(index).unwrap_or(&padded);
                        let [members, moved] = apply(level, &mut numbers[index].0, bins);
                        occupied[0] |= std::hint::select_unpredictable(moved != members, bit, 0);
                        occupied[1] |= std::hint::select_unpredictable(moved != 0, bit, 0);
                        noted[index] = moved ^ (members & flip);
                    }
                    [*left, *right] = occupied;
                }
            },
        );
    }
}

/// Moves a group's rows from `leaf` to `new_leaf`, unless they go left. Returns a bit for each row
/// that was in `leaf`, and for each that moved.
#[inline(always)]
fn renumber<N: Small>(
    level: Level,
    leaves: &mut [N; GROUP],
    [leaf, new_leaf]: [N; 2],
    goes_left: impl Fn(usize) -> bool,
) -> [u64; 2] {
    let mut numbers = *leaves;
    let members = flags(|row| numbers[row] == leaf);
    let moves = flags(|row| members[row] & !goes_left(row));
    for row in 0..GROUP {
        numbers[row] = if moves[row] { new_leaf } else { numbers[row] };
    }
    *leaves = numbers;
    [level.bits(&members), level.bits(&moves)]
}

#[inline(always)]
fn flags(of: impl Fn(usize) -> bool) -> [bool; GROUP] {
    let mut flags = [false; GROUP];
    for (row, flag) in flags.iter_mut().enumerate() {
        *flag = of(row);
    }
    flags
}
