//! The series and times of a table's rows.

/// Where a row of a [`LagTable`](crate::LagTable) comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RowKey {
    /// The series' place in the panel.
    pub series: usize,
    /// The tick of the last step that its features may read.
    pub origin: i64,
    /// The tick of its target.
    pub tick: i64,
}

/// A [`RowKey`] for each row. Evenly spaced rows of a series take no more room than one.
#[derive(Debug, Clone, Default)]
pub struct RowKeys(Vec<Stretch>);

#[derive(Debug, Clone, Copy)]
struct Stretch {
    first: RowKey,
    /// The ticks from one row to the next.
    stride: i64,
    len: usize,
}

impl Stretch {
    fn key(&self, row: usize) -> RowKey {
        let RowKey { series, origin, tick } = self.first;
        let later = self.stride.wrapping_mul(row as i64);
        RowKey { series, origin: origin.wrapping_add(later), tick: tick.wrapping_add(later) }
    }

    /// Adds a row if it goes on from the others.
    fn takes(&mut self, key: RowKey) -> bool {
        if self.len == 1 {
            self.stride = key.tick.wrapping_sub(self.first.tick);
        }
        let follows = self.key(self.len) == key;
        self.len += usize::from(follows);
        follows
    }
}

impl RowKeys {
    /// The keys in the order of the rows.
    pub fn iter(&self) -> impl Iterator<Item = RowKey> {
        self.0.iter().flat_map(|stretch| (0..stretch.len).map(|row| stretch.key(row)))
    }

    pub(crate) fn concat(parts: Vec<Self>) -> Self {
        Self(parts.into_iter().flat_map(|part| part.0).collect())
    }
}

impl FromIterator<RowKey> for RowKeys {
    fn from_iter<I: IntoIterator<Item = RowKey>>(keys: I) -> Self {
        let mut stretches: Vec<Stretch> = Vec::new();
        for key in keys {
            if !stretches.last_mut().is_some_and(|last| last.takes(key)) {
                stretches.push(Stretch { first: key, stride: 0, len: 1 });
            }
        }
        Self(stretches)
    }
}

#[cfg(test)]
mod tests {
    use super::{RowKey, RowKeys};

    #[test]
    fn keys_come_back_as_they_were_given() {
        let rows = [
            (0, 1, 2),
            (0, 2, 3),
            (0, 3, 4),
            (0, 5, 6),
            (0, 5, 7),
            (1, 6, 8),
            (1, 4, 6),
            (1, 2, 4),
        ];
        let keys = rows.map(|(series, origin, tick)| RowKey { series, origin, tick });
        let packed: RowKeys = keys.into_iter().collect();
        assert_eq!((Vec::from_iter(packed.iter()), packed.0.len()), (keys.to_vec(), 4));
    }
}
