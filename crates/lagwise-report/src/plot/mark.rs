//! What a layer of a plot holds, in the data's units.

use super::axis::Scale;

pub(super) type Points = Vec<(f64, f64)>;

#[derive(Debug, Clone)]
pub(super) enum Mark {
    Line(Points),
    Dots(Points),
    /// The lower and the upper edge.
    Band(Points, Points),
    Rule(f64),
    Bars(Vec<f64>),
    /// The values, and the number of bins.
    Histogram(Vec<f64>, usize),
}

/// A bar that rises from zero, or from the foot of a log scale.
pub(super) struct Bar {
    pub(super) left: f64,
    pub(super) right: f64,
    pub(super) value: f64,
}

impl Mark {
    /// Its bars, if it is the `rank`th of `groups` layers that share each category.
    pub(super) fn bars(&self, x_scale: &Scale, rank: usize, groups: usize) -> Vec<Bar> {
        match self {
            Self::Bars(values) => {
                let width = 0.76 / groups as f64;
                let bar = |(category, &value): (usize, &f64)| {
                    let left = category as f64 - 0.38 + rank as f64 * width;
                    Bar { left, right: left + width, value }
                };
                values.iter().enumerate().map(bar).collect()
            }
            Self::Histogram(values, bins) => {
                let spots = values.iter().map(|&value| x_scale.transform(value));
                let spots = spots.filter(|spot| spot.is_finite());
                let (low, high) = super::axis::extent(spots.clone());
                let width = (high - low) / *bins as f64;
                let mut counts = vec![0.0; *bins];
                spots.for_each(|spot| {
                    counts[(((spot - low) / width) as usize).min(bins - 1)] += 1.0
                });
                let edge = |bin: usize| x_scale.invert(low + bin as f64 * width);
                let bar = |(bin, value)| Bar { left: edge(bin), right: edge(bin + 1), value };
                counts.into_iter().enumerate().map(bar).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The points that the axes must reach, bars aside.
    pub(super) fn points(&self) -> impl Iterator<Item = (f64, f64)> {
        let (edges, rule): ([&[(f64, f64)]; 2], _) = match self {
            Self::Line(points) | Self::Dots(points) => ([points, &[]], None),
            Self::Band(lower, upper) => ([lower, upper], None),
            Self::Rule(x) => ([&[], &[]], Some((*x, f64::NAN))),
            Self::Bars(_) | Self::Histogram(..) => ([&[], &[]], None),
        };
        edges.into_iter().flatten().copied().chain(rule)
    }
}

/// Of the points in each unit of x, keeps only the lowest and the highest, which draw the same.
pub(super) fn thinned(points: &[(f64, f64)]) -> Points {
    let extremes = |column: &[(f64, f64)]| {
        let shown = || (0..column.len()).filter(|&at| column[at].1.is_finite());
        let by_y = |left: &usize, right: &usize| column[*left].1.total_cmp(&column[*right].1);
        let (low, high) = (shown().min_by(by_y).unwrap_or(0), shown().max_by(by_y).unwrap_or(0));
        [column[low.min(high)], column[low.max(high)]]
            .into_iter()
            .take(1 + usize::from(low != high))
    };
    points.chunk_by(|left, right| left.0.floor() == right.0.floor()).flat_map(extremes).collect()
}
