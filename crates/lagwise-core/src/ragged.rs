//! Many slices in one buffer.

use std::ops::{Index, Range};

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// A list of slices of different lengths, stored as one buffer and offsets.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked<T>")]
pub struct Ragged<T> {
    values: Vec<T>,
    offsets: Vec<usize>,
}

#[derive(Deserialize)]
struct Unchecked<T> {
    values: Vec<T>,
    offsets: Vec<usize>,
}

impl<T> TryFrom<Unchecked<T>> for Ragged<T> {
    type Error = Error;

    fn try_from(parts: Unchecked<T>) -> Result<Self> {
        Self::new(parts.values, parts.offsets)
    }
}

impl<T> Ragged<T> {
    /// Slice `i` is `values[offsets[i]..offsets[i + 1]]`.
    pub fn new(values: Vec<T>, offsets: Vec<usize>) -> Result<Self> {
        if offsets.first() != Some(&0)
            || offsets.last() != Some(&values.len())
            || !offsets.is_sorted()
        {
            return Err(Error::Data("offsets must rise from 0 to the number of values".into()));
        }
        Ok(Self { values, offsets })
    }

    /// An empty list with room for `values` values in all.
    #[doc(hidden)]
    pub fn with_capacity(values: usize) -> Self {
        Self { values: Vec::with_capacity(values), offsets: vec![0] }
    }

    /// Slices of these lengths, filled with the default value.
    #[doc(hidden)]
    pub fn blank(lengths: impl IntoIterator<Item = usize>) -> Self
    where
        T: Clone + Default,
    {
        let mut total = 0;
        let ends = lengths.into_iter().map(|length| {
            total += length;
            total
        });
        let offsets = [0].into_iter().chain(ends).collect();
        Self { values: vec![T::default(); total], offsets }
    }

    /// Other values, of which there must be as many, cut into the same slices.
    #[doc(hidden)]
    pub fn with_values<U>(&self, values: Vec<U>) -> Result<Ragged<U>> {
        Ragged::new(values, self.offsets.clone())
    }

    /// Appends a slice.
    pub fn push(&mut self, slice: impl IntoIterator<Item = T>) {
        self.values.extend(slice);
        self.offsets.push(self.values.len());
    }

    /// Replaces the last slice's values from `from` on.
    pub(crate) fn rewrite_end(&mut self, from: usize, values: &[T])
    where
        T: Clone,
    {
        self.offsets.pop();
        self.values.truncate(self.offsets[self.offsets.len() - 1] + from);
        self.push(values.iter().cloned());
    }

    /// The number of slices.
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Whether there is no slice.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Where slice `index` lies in [`values`](Self::values).
    #[doc(hidden)]
    pub fn range(&self, index: usize) -> Range<usize> {
        self.offsets[index]..self.offsets[index + 1]
    }

    /// Every slice's values, end to end.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// The buffer of all values.
    #[doc(hidden)]
    pub fn into_values(self) -> Vec<T> {
        self.values
    }

    /// Every slice's values, to change in place.
    #[doc(hidden)]
    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.values
    }

    /// The slices in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[T]> {
        (0..self.len()).map(|index| &self[index])
    }

    /// The slices in order, to change in place.
    #[doc(hidden)]
    pub fn iter_mut(&mut self) -> impl ExactSizeIterator<Item = &mut [T]> {
        let mut rest = &mut self.values[..];
        self.offsets.windows(2).map(move |ends| {
            let (slice, later) = std::mem::take(&mut rest).split_at_mut(ends[1] - ends[0]);
            rest = later;
            slice
        })
    }
}

impl<T> Default for Ragged<T> {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl<T> Index<usize> for Ragged<T> {
    type Output = [T];

    #[inline]
    fn index(&self, index: usize) -> &[T] {
        &self.values[self.range(index)]
    }
}

impl<T, S: IntoIterator<Item = T>> FromIterator<S> for Ragged<T> {
    fn from_iter<I: IntoIterator<Item = S>>(slices: I) -> Self {
        let mut ragged = Self::default();
        slices.into_iter().for_each(|slice| ragged.push(slice));
        ragged.values.shrink_to_fit();
        ragged
    }
}
