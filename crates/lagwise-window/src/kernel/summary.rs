//! Summaries of runs of values that can be joined end to end.

/// What is known of a run of values.
pub(crate) trait Summary: Copy {
    /// The summary of no values.
    const EMPTY: Self;

    /// The summary of this run followed by a `later` one.
    fn then(self, later: Self) -> Self;
}

/// The count and sum of the values that are not missing.
#[derive(Clone, Copy)]
pub(crate) struct Total {
    count: f64,
    sum: f64,
}

impl Total {
    #[inline]
    pub(crate) fn of(value: f64) -> Self {
        if value.is_nan() { Self::EMPTY } else { Self { count: 1.0, sum: value } }
    }

    #[inline]
    pub(crate) fn of_zero(value: f64) -> Self {
        Self { sum: f64::from(value == 0.0), ..Self::of(value) }
    }

    #[inline]
    pub(crate) fn mean(self) -> f64 {
        self.sum / self.count
    }

    #[inline]
    pub(crate) fn sum(self) -> f64 {
        if self.count > 0.0 { self.sum } else { f64::NAN }
    }
}

impl Summary for Total {
    const EMPTY: Self = Self { count: 0.0, sum: 0.0 };

    #[inline]
    fn then(self, later: Self) -> Self {
        Self { count: self.count + later.count, sum: self.sum + later.sum }
    }
}

/// The largest value that is not missing.
#[derive(Clone, Copy)]
pub(crate) struct Highest(pub(crate) f64);

impl Summary for Highest {
    const EMPTY: Self = Self(f64::NAN);

    #[inline]
    fn then(self, later: Self) -> Self {
        Self(self.0.max(later.0))
    }
}

/// The last value that is not missing.
#[derive(Clone, Copy)]
pub(crate) struct Latest(pub(crate) f64);

impl Summary for Latest {
    const EMPTY: Self = Self(f64::NAN);

    #[inline]
    fn then(self, later: Self) -> Self {
        if later.0.is_nan() { self } else { later }
    }
}

/// The means and centred sums of products of complete (x, y) pairs.
#[derive(Clone, Copy)]
pub(crate) struct Pairs {
    count: f64,
    mean_x: f64,
    mean_y: f64,
    xx: f64,
    xy: f64,
    yy: f64,
}

impl Pairs {
    #[inline]
    pub(crate) fn of(x: f64, y: f64) -> Self {
        if x.is_nan() || y.is_nan() {
            Self::EMPTY
        } else {
            Self { count: 1.0, mean_x: x, mean_y: y, ..Self::EMPTY }
        }
    }

    /// The sample standard deviation of y.
    pub(crate) fn std(self) -> f64 {
        if self.count > 1.0 { (self.yy / (self.count - 1.0)).sqrt() } else { f64::NAN }
    }

    pub(crate) fn slope(self) -> f64 {
        self.xy / self.xx
    }

    pub(crate) fn correlation(self) -> f64 {
        self.xy / (self.xx.sqrt() * self.yy.sqrt())
    }
}

impl Summary for Pairs {
    const EMPTY: Self = Self { count: 0.0, mean_x: 0.0, mean_y: 0.0, xx: 0.0, xy: 0.0, yy: 0.0 };

    /// The pairwise update of Chan, Golub and LeVeque.
    #[inline]
    fn then(self, later: Self) -> Self {
        if self.count == 0.0 || later.count == 0.0 {
            return if self.count == 0.0 { later } else { self };
        }
        let count = self.count + later.count;
        let share = later.count / count;
        let (dx, dy, weight) =
            (later.mean_x - self.mean_x, later.mean_y - self.mean_y, self.count * share);
        Self {
            count,
            mean_x: self.mean_x + dx * share,
            mean_y: self.mean_y + dy * share,
            xx: self.xx + later.xx + dx * dx * weight,
            xy: self.xy + later.xy + dx * dy * weight,
            yy: self.yy + later.yy + dy * dy * weight,
        }
    }
}
