//! Several plots in one picture.

use std::fmt;

use super::{Plot, draw};

/// Small plots in rows, which display as one SVG.
#[derive(Debug, Clone)]
#[must_use]
pub struct Grid {
    title: String,
    columns: usize,
    plots: Vec<Plot>,
    cell: (u16, u16),
}

impl Grid {
    /// The plots in order, so many to a row.
    pub fn new(
        title: impl Into<String>,
        columns: usize,
        plots: impl IntoIterator<Item = Plot>,
    ) -> Self {
        let plots = plots.into_iter().collect();
        Self { title: title.into(), columns: columns.max(1), plots, cell: (360, 220) }
    }

    /// Sets the [size](Plot::size) of each plot; 360 by 220 by default.
    pub fn cell_size(self, width: u16, height: u16) -> Self {
        Self { cell: (width, height), ..self }
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sized = |plot: Plot| plot.size(self.cell.0, self.cell.1);
        let Plot { width, height, .. } = sized(Plot::new(""));
        let whole_width = width * self.columns.min(self.plots.len()).max(1) as f64;
        let rows = self.plots.len().div_ceil(self.columns) as f64;
        draw::open(
            out,
            whole_width,
            draw::heading_height(&self.title) + rows * height,
            &self.title,
        )?;
        let start = draw::heading(out, &self.title, whole_width)?;
        for (index, plot) in self.plots.iter().enumerate() {
            let (column, row) = ((index % self.columns) as f64, (index / self.columns) as f64);
            let (left, top) = (column * width, start + row * height);
            writeln!(out, r#"<g transform="translate({left} {top})">{}</g>"#, sized(plot.clone()))?;
        }
        writeln!(out, "</svg>")
    }
}
