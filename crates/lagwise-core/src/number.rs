//! Rust's types of numbers, as values.

/// A float, an integer, a `bool`, or an `Option` of or a reference to one. `None` is missing.
pub trait Number: Copy {
    /// The nearest float, or NaN for a missing number.
    fn into_f64(self) -> f64;

    /// The exact value of an integer, which a float may not hold.
    fn into_integer(self) -> Option<i128> {
        None
    }
}

macro_rules! integers {
    ($($kind:ty),*) => {$(
        impl Number for $kind {
            #[inline]
            fn into_f64(self) -> f64 {
                self as f64
            }

            #[inline]
            fn into_integer(self) -> Option<i128> {
                Some(self as i128)
            }
        }
    )*};
}

integers!(i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, usize);

macro_rules! exact {
    ($($kind:ty),*) => {$(
        impl Number for $kind {
            #[inline]
            fn into_f64(self) -> f64 {
                self.into()
            }
        }
    )*};
}

exact!(f32, f64, bool);

impl<T: Number> Number for Option<T> {
    fn into_f64(self) -> f64 {
        self.map_or(f64::NAN, T::into_f64)
    }

    fn into_integer(self) -> Option<i128> {
        self?.into_integer()
    }
}

impl<T: Number> Number for &T {
    fn into_f64(self) -> f64 {
        (*self).into_f64()
    }

    fn into_integer(self) -> Option<i128> {
        (*self).into_integer()
    }
}
