//! The tables that the strategies are made of.

use std::ops::RangeInclusive;

use lagwise_window::internal::{Layout, RowId, Scaling, Walker};

use crate::Strategy;

/// One table, and the learner or learners fitted to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Job {
    /// A row an origin, for this step.
    Step(usize),
    /// The same, with the values of the steps before it as further inputs.
    Chain(usize),
    /// A row an origin and step, up to this horizon.
    Pooled(usize),
    /// A row an origin, with an output for each step up to this horizon.
    Wide(usize),
}

impl Job {
    pub(crate) fn list(strategy: Strategy, horizon: usize, layout: &Layout) -> Vec<Self> {
        match strategy {
            Strategy::Recursive => vec![Self::Step(1)],
            Strategy::Pooled => vec![Self::Pooled(horizon)],
            Strategy::DirRec => (1..=horizon).map(Self::Chain).collect(),
            Strategy::Direct if layout.depends_on_step() => (1..=horizon).map(Self::Step).collect(),
            // Where every step has the same inputs, one table is built and prepared for them all.
            _ => vec![Self::Wide(horizon)],
        }
    }

    /// The steps that its rows have.
    pub(crate) fn steps(self) -> RangeInclusive<usize> {
        match self {
            Self::Step(step) | Self::Chain(step) => step..=step,
            Self::Pooled(horizon) => 1..=horizon,
            Self::Wide(_) => 1..=1,
        }
    }

    /// The targets of a row: its own step's, and those right after it.
    pub(crate) fn outputs(self) -> usize {
        if let Self::Wide(horizon) = self { horizon } else { 1 }
    }

    pub(crate) fn width(self, layout: &Layout) -> usize {
        match self {
            Self::Step(_) | Self::Pooled(_) => layout.width(),
            Self::Chain(step) => layout.width() + step - 1,
            Self::Wide(horizon) => layout.width() + layout.foresight().len() * (horizon - 1),
        }
    }

    /// The layout's column behind each of the table's; nothing for the value of an earlier step.
    pub(crate) fn columns(self, layout: &Layout) -> Vec<Option<usize>> {
        let repeated = if let Self::Wide(_) = self { layout.foresight() } else { Vec::new() };
        let from_layout = (0..layout.width()).chain(repeated.into_iter().cycle()).map(Some);
        from_layout.chain(std::iter::repeat(None)).take(self.width(layout)).collect()
    }

    /// Writes the inputs of `rows`, and one scaling for each of their outputs. `earlier` gives the
    /// actual or forecast value at a position after the origin.
    pub(crate) fn fill(
        self,
        layout: &Layout,
        walker: &mut Walker<'_>,
        rows: &[RowId],
        earlier: impl Fn(usize) -> f64,
        cells: &mut [f32],
        scalings: &mut [Scaling],
    ) {
        let width = self.width(layout);
        match self {
            Self::Step(_) | Self::Pooled(_) => walker.fill(rows, cells, width, scalings),
            Self::Chain(_) => {
                walker.fill(rows, cells, width, scalings);
                for ((row, cells), scaling) in
                    rows.iter().zip(cells.chunks_mut(width)).zip(scalings)
                {
                    let inputs = cells[layout.width()..].iter_mut().zip(row.seen..);
                    inputs.for_each(|(cell, position)| {
                        *cell = scaling.apply(earlier(position)) as f32
                    });
                }
            }
            Self::Wide(horizon) if width == layout.width() && !layout.has_baseline() => {
                let mut shared = vec![Scaling::IDENTITY; rows.len()];
                walker.fill(rows, cells, width, &mut shared);
                scalings
                    .chunks_mut(horizon)
                    .zip(shared)
                    .for_each(|(scalings, scaling)| scalings.fill(scaling));
            }
            Self::Wide(horizon) => {
                let (foresight, narrow) = (layout.foresight(), layout.width());
                let mut by_step = vec![0.0; horizon * narrow];
                for ((row, cells), scalings) in
                    rows.iter().zip(cells.chunks_mut(width)).zip(scalings.chunks_mut(horizon))
                {
                    let steps: Vec<RowId> =
                        (1..=horizon).map(|step| RowId { step, ..*row }).collect();
                    walker.fill(&steps, &mut by_step, narrow, scalings);
                    let later = by_step
                        .chunks(narrow)
                        .skip(1)
                        .flat_map(|cells| foresight.iter().map(|&column| &cells[column]));
                    cells
                        .iter_mut()
                        .zip(by_step[..narrow].iter().chain(later))
                        .for_each(|(cell, value)| *cell = *value);
                }
            }
        }
    }
}
