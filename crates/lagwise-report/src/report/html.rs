//! The parts that a page is made of. All text passes through here, and is escaped.

use std::fmt::{self, Formatter};

use lagwise_eval::ScoreTable;

use crate::Plot;
use crate::text::escaped;

/// A page that is being written.
pub(super) struct Page<'a, 'b>(&'a mut Formatter<'b>);

impl<'a, 'b> Page<'a, 'b> {
    pub(super) fn open(out: &'a mut Formatter<'b>, title: &str) -> Result<Self, fmt::Error> {
        let (title, style) = (escaped(title), include_str!("style.css"));
        write!(
            out,
            r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<h1>{title}</h1>
"#
        )?;
        Ok(Self(out))
    }

    pub(super) fn close(self) -> fmt::Result {
        writeln!(self.0, "<footer>Made with lagwise</footer>\n</body>\n</html>")
    }

    pub(super) fn heading(&mut self, text: &str) -> fmt::Result {
        self.element("h2", text)
    }

    pub(super) fn paragraph(&mut self, text: &str) -> fmt::Result {
        self.element("p", text)
    }

    /// Large figures, each under its name.
    pub(super) fn tiles(&mut self, tiles: &[(String, String)]) -> fmt::Result {
        writeln!(self.0, r#"<dl class="tiles">"#)?;
        for (name, figure) in tiles {
            let (name, figure) = (escaped(name), escaped(figure));
            writeln!(self.0, r#"<div class="card"><dt>{name}</dt><dd>{figure}</dd></div>"#)?;
        }
        writeln!(self.0, "</dl>")
    }

    pub(super) fn list(&mut self, items: &[String]) -> fmt::Result {
        writeln!(self.0, r#"<ul class="card">"#)?;
        items.iter().try_for_each(|item| self.element("li", item))?;
        writeln!(self.0, "</ul>")
    }

    pub(super) fn table(&mut self, table: &ScoreTable) -> fmt::Result {
        writeln!(self.0, r#"<div class="card scroll"><table>"#)?;
        let rows = table.rows.iter().map(|row| ("td", row));
        for (tag, cells) in [("th", &table.header)].into_iter().chain(rows) {
            write!(self.0, "<tr>")?;
            cells.iter().try_for_each(|cell| self.element(tag, cell))?;
            writeln!(self.0, "</tr>")?;
        }
        writeln!(self.0, "</table></div>")?;
        table.notes.iter().try_for_each(|note| self.element("small", note))
    }

    /// Plots two to a row. An odd one out fills the first row, and is drawn a second time for
    /// narrow screens, where its text would shrink too far.
    pub(super) fn plots(&mut self, plots: Vec<Plot>) -> fmt::Result {
        writeln!(self.0, r#"<div class="plots">"#)?;
        let is_odd = plots.len() % 2 == 1;
        for (index, plot) in plots.into_iter().enumerate() {
            let is_wide = is_odd && index == 0;
            if is_wide {
                let wide = plot.clone().size(940, plot.height_for_bars().unwrap_or(360));
                writeln!(self.0, r#"<div class="card wide">{wide}</div>"#)?;
            }
            let class = if is_wide { "card narrow" } else { "card" };
            let height = plot.height_for_bars().unwrap_or(0).max(280);
            writeln!(self.0, r#"<div class="{class}">{}</div>"#, plot.size(440, height))?;
        }
        writeln!(self.0, "</div>")
    }

    fn element(&mut self, tag: &str, text: &str) -> fmt::Result {
        writeln!(self.0, "<{tag}>{}</{tag}>", escaped(text))
    }
}
