//! The inputs of a regression, borrowed from the caller.

use ndarray::{Array2, ArrayBase, ArrayView2, Ix2, ViewRepr};

/// [`ArrayView2`] with its element type spelled out, which lets a struct that holds one be lent
/// for a shorter lifetime.
pub(crate) type View<'a, T> = ArrayBase<ViewRepr<&'a T>, Ix2, T>;

/// A borrowed matrix of rows by features, in either float width and either memory order.
///
/// NaN is a missing value.
#[derive(Debug, Clone, Copy)]
pub enum Matrix<'a> {
    /// Single precision.
    F32(View<'a, f32>),
    /// Double precision.
    F64(View<'a, f64>),
}

impl Matrix<'_> {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.dim().0
    }

    /// The number of features.
    pub fn columns(&self) -> usize {
        self.dim().1
    }

    /// One value, widened.
    ///
    /// # Panics
    /// If the row or the column is out of bounds.
    #[inline]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        match self {
            Self::F32(view) => view[[row, column]].into(),
            Self::F64(view) => view[[row, column]],
        }
    }

    fn dim(&self) -> (usize, usize) {
        match self {
            Self::F32(view) => view.dim(),
            Self::F64(view) => view.dim(),
        }
    }
}

macro_rules! matrix_from {
    ($float:ty, $variant:ident) => {
        impl<'a> From<ArrayView2<'a, $float>> for Matrix<'a> {
            fn from(view: ArrayView2<'a, $float>) -> Self {
                Self::$variant(view)
            }
        }

        impl<'a> From<&'a Array2<$float>> for Matrix<'a> {
            fn from(array: &'a Array2<$float>) -> Self {
                Self::$variant(array.view())
            }
        }
    };
}
matrix_from!(f32, F32);
matrix_from!(f64, F64);

/// A training table: a [`Matrix`], and which of its columns are categories.
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct Table<'a> {
    /// The values.
    pub matrix: Matrix<'a>,
    /// The columns whose values are whole-number codes with no order.
    pub categorical: &'a [usize],
}

impl<'a> Table<'a> {
    /// A table of numeric columns.
    pub fn new(matrix: impl Into<Matrix<'a>>) -> Self {
        Self { matrix: matrix.into(), categorical: &[] }
    }

    /// Marks these columns as categories.
    pub fn categorical(self, columns: &'a [usize]) -> Self {
        Self { categorical: columns, ..self }
    }
}
