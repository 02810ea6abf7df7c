//! Small statistics that several crates need.

/// The mean of the finite values; NaN if there is none.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let finite = values.into_iter().filter(|value| value.is_finite());
    let (sum, count) = finite.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// The mean of sorted values with their weights, less the share `trim` of the weight at each end.
pub fn trimmed_mean(sorted: &[(f64, f64)], trim: f64) -> f64 {
    let total: f64 = sorted.iter().map(|(_, weight)| weight).sum();
    let (low, high, mut passed) = (trim * total, (1.0 - trim) * total, 0.0);
    let kept = |&(value, weight): &(f64, f64)| {
        passed += weight;
        value * (passed.min(high) - (passed - weight).max(low)).max(0.0)
    };
    sorted.iter().map(kept).sum::<f64>() / (high - low)
}

/// The slope of a least-squares line through `centre`; zero if there is none.
pub fn slope(points: impl Iterator<Item = (f64, f64)>, centre: (f64, f64)) -> f64 {
    let add = |(cross, squares): (f64, f64), (x, y): (f64, f64)| {
        (cross + (x - centre.0) * (y - centre.1), squares + (x - centre.0) * (x - centre.0))
    };
    let (cross, squares) = points.fold((0.0, 0.0), add);
    Some(cross / squares).filter(|slope| slope.is_finite()).unwrap_or(0.0)
}
