//! A column of text, with each distinct value stored once.

use indexmap::IndexSet;
use lagwise_core::Panel;
use lagwise_core::internal::Sort;

use crate::cell::number;

/// A column of text: its distinct values, and for each row the position of its own among them.
///
/// The values are in the order of [`Panel::compare_ids`], so codes do not depend on the order of rows.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Text {
    pub(crate) codes: Vec<u32>,
    pub(crate) levels: Vec<String>,
}

impl Text {
    /// The distinct values, with the empty text among them if a cell is empty.
    pub fn levels(&self) -> &[String] {
        &self.levels
    }

    /// For each row, a position in [`levels`](Self::levels).
    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    /// The text of a row.
    ///
    /// # Panics
    /// If there is no such row.
    pub fn get(&self, row: usize) -> &str {
        &self.levels[self.codes[row] as usize]
    }

    /// Each row's text.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.codes.len()).map(|row| self.get(row))
    }

    /// Numbers as text. Each distinct one is spelled once, since ids repeat.
    pub(crate) fn of_numbers(numbers: &[f64]) -> Self {
        let mut distinct: IndexSet<u64, foldhash::fast::RandomState> = IndexSet::default();
        let mut codes = Vec::with_capacity(numbers.len());
        for run in numbers.chunk_by(|left, right| left.to_bits() == right.to_bits()) {
            codes.extend(std::iter::repeat_n(
                distinct.insert_full(run[0].to_bits()).0 as u32,
                run.len(),
            ));
        }
        let spell =
            |&bits: &u64| number::format(&mut zmij::Buffer::new(), f64::from_bits(bits)).to_owned();
        let spelled: Self = distinct.iter().map(spell).collect();
        codes.iter_mut().for_each(|code| *code = spelled.codes[*code as usize]);
        Self { codes, levels: spelled.levels }
    }

    /// The rows of several columns, one after the other.
    pub(crate) fn concat<'a>(pieces: impl Iterator<Item = std::borrow::Cow<'a, Self>>) -> Self {
        let mut all = TextBuilder::default();
        for piece in pieces {
            let codes: Vec<u32> = piece.levels.iter().map(|level| all.intern(level)).collect();
            all.codes.extend(piece.spread(&codes));
        }
        all.finish()
    }

    /// The same rows, with each distinct value spelled anew.
    pub(crate) fn respelled(&self, spell: impl Fn(&str) -> &str) -> Self {
        let spelled: Self = self.levels.iter().map(|level| spell(level)).collect();
        Self { codes: self.spread(&spelled.codes), levels: spelled.levels }
    }

    /// One value a row, from one a level.
    pub(crate) fn spread<T: Copy>(&self, by_level: &[T]) -> Vec<T> {
        self.codes.iter().map(|&code| by_level[code as usize]).collect()
    }

    /// The first row whose level's position `accept` holds for.
    pub(crate) fn find(&self, accept: impl Fn(usize) -> bool) -> Option<usize> {
        self.codes.iter().position(|&code| accept(code as usize))
    }
}

impl<S: AsRef<str>> FromIterator<S> for Text {
    fn from_iter<I: IntoIterator<Item = S>>(cells: I) -> Self {
        let mut builder = TextBuilder::default();
        cells.into_iter().for_each(|cell| builder.push(cell.as_ref()));
        builder.finish()
    }
}

/// A [`Text`] that is still growing, with its levels in order of arrival.
#[derive(Default)]
pub(crate) struct TextBuilder {
    codes: Vec<u32>,
    levels: IndexSet<String, foldhash::fast::RandomState>,
    /// How many codes belong to the levels of the builder that this one continues.
    inherited: usize,
}

impl TextBuilder {
    /// An empty builder for later rows. It shares this one's levels, so that many can work at once.
    pub(crate) fn sequel(&self, rows: usize) -> Self {
        Self { codes: Vec::with_capacity(rows), inherited: self.levels.len(), ..Self::default() }
    }

    pub(crate) fn push(&mut self, cell: &str) {
        let repeated =
            self.codes.last().copied().filter(|&last| self.levels[last as usize] == cell);
        let code = repeated.unwrap_or_else(|| self.intern(cell));
        self.codes.push(code);
    }

    /// Adds so many rows of one text.
    pub(crate) fn push_run(&mut self, cell: &str, rows: usize) {
        let code = self.intern(cell);
        self.codes.resize(self.codes.len() + rows, code);
    }

    /// Adds a row to a [sequel](Self::sequel) of `earlier`.
    #[inline]
    pub(crate) fn push_after(&mut self, earlier: &Self, cell: &str) {
        let level = |code: u32| match (code as usize).checked_sub(self.inherited) {
            Some(own) => &self.levels[own],
            None => &earlier.levels[code as usize],
        };
        // Ids come in runs, and comparing is quicker than hashing.
        let code = match self.codes.last() {
            Some(&last) if level(last) == cell => last,
            _ => {
                earlier.levels.get_index_of(cell).map_or_else(|| self.intern(cell), |at| at as u32)
            }
        };
        self.codes.push(code);
    }

    /// Adds the rows of a [sequel](Self::sequel).
    pub(crate) fn append(&mut self, sequel: Self) {
        let recoded: Vec<u32> = sequel
            .levels
            .into_iter()
            .map(|level| self.levels.insert_full(level).0 as u32)
            .collect();
        let recode = |&code: &u32| {
            (code as usize).checked_sub(sequel.inherited).map_or(code, |own| recoded[own])
        };
        self.codes.extend(sequel.codes.iter().map(recode));
    }

    pub(crate) fn finish(mut self) -> Text {
        let mut levels: Vec<(String, usize)> = self.levels.into_iter().zip(0..).collect();
        levels.order_by(|left, right| Panel::compare_ids(&left.0, &right.0));
        let mut ranks = vec![0; levels.len()];
        levels.iter().zip(0..).for_each(|((_, code), rank)| ranks[*code] = rank);
        self.codes.iter_mut().for_each(|code| *code = ranks[*code as usize]);
        Text { codes: self.codes, levels: levels.into_iter().map(|(level, _)| level).collect() }
    }

    fn intern(&mut self, cell: &str) -> u32 {
        let known = self.levels.get_index_of(cell);
        (self.inherited + known.unwrap_or_else(|| self.levels.insert_full(cell.to_owned()).0))
            as u32
    }
}
