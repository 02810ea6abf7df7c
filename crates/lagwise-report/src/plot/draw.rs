//! Laying a plot out, and writing it as SVG.

use std::fmt::{self, Formatter};

use super::axis::{Axis, Scale};
use super::mark::{Bar, Mark, Points, thinned};
use super::{Layer, NEUTRAL, Plot};
use crate::text::{clipped, escaped, rounded};

/// The usual width of a character, in pixels.
const CHARACTER: f64 = 7.0;
const LINE_HEIGHT: f64 = 18.0;
const MARGIN: f64 = 6.0;
const BAND_OPACITY: f64 = 0.2;
const LONGEST_LEGEND_NAME: usize = 28;

/// Opens an SVG document. A page's style sheet can override its grey.
pub(super) fn open(out: &mut Formatter<'_>, width: f64, height: f64, title: &str) -> fmt::Result {
    writeln!(
        out,
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img" aria-label="{}" font-family="system-ui,sans-serif" font-size="12" color="#737d8a" fill="currentColor">"##,
        escaped(title)
    )
}

/// Writes a heading at the top left, and gives the height that it takes.
pub(super) fn heading(out: &mut Formatter<'_>, title: &str, width: f64) -> Result<f64, fmt::Error> {
    if !title.is_empty() {
        let title = clipped(title, (width / (1.2 * CHARACTER)) as usize);
        writeln!(
            out,
            r#"<text class="title" x="{MARGIN}" y="17" font-size="14" font-weight="600">{title}</text>"#
        )?;
    }
    Ok(heading_height(title))
}

pub(super) fn heading_height(title: &str) -> f64 {
    if title.is_empty() { 0.0 } else { 24.0 }
}

impl fmt::Display for Plot {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        open(out, self.width, self.height, &self.title)?;
        let top = heading(out, &self.title, self.width)?;
        let top = self.legend(out, top)?;
        let bars = self.bars_by_layer();
        let frame = self.frame(out, &bars, top)?;
        let (bands, others): (Vec<_>, Vec<_>) = self
            .layers
            .iter()
            .zip(&bars)
            .partition(|(layer, _)| matches!(layer.mark, Mark::Band(..)));
        bands
            .into_iter()
            .chain(others)
            .try_for_each(|(layer, bars)| frame.draw(out, layer, bars))?;
        writeln!(out, "</svg>")
    }
}

impl Plot {
    fn bars_by_layer(&self) -> Vec<Vec<Bar>> {
        let groups = |layers: &[Layer]| {
            layers.iter().filter(|layer| matches!(layer.mark, Mark::Bars(_))).count()
        };
        let bars = |(index, layer): (usize, &Layer)| {
            layer.mark.bars(&self.x_scale, groups(&self.layers[..index]), groups(&self.layers))
        };
        self.layers.iter().enumerate().map(bars).collect()
    }

    /// Writes each name once, in rows from `top`, and gives where they end.
    fn legend(&self, out: &mut Formatter<'_>, top: f64) -> Result<f64, fmt::Error> {
        let (mut left, mut bottom, mut bands) = (f64::INFINITY, top, 0);
        for (index, Layer { name, colour, mark }) in self.layers.iter().enumerate() {
            if name.is_empty() || self.layers[..index].iter().any(|earlier| earlier.name == *name) {
                continue;
            }
            let width = 36.0 + CHARACTER * name.chars().count().min(LONGEST_LEGEND_NAME) as f64;
            if left + width > self.width {
                (left, bottom) = (MARGIN, bottom + LINE_HEIGHT);
            }
            let (thickness, opacity) = match mark {
                Mark::Line(_) => (2, 1.0),
                Mark::Band(..) => {
                    bands += 1;
                    (10, 1.0 - (1.0 - BAND_OPACITY).powi(bands))
                }
                _ => (10, 1.0),
            };
            let middle = bottom - LINE_HEIGHT / 2.0;
            writeln!(
                out,
                r#"<path d="M{left} {middle}h14" stroke="{colour}" stroke-width="{thickness}" opacity="{opacity:.2}"/>"#
            )?;
            text(out, (left + 19.0, middle), "start", clipped(name, LONGEST_LEGEND_NAME))?;
            left += width;
        }
        Ok(bottom)
    }

    /// The x and the y axis that reach all the data.
    fn axes(&self, bars: &[Vec<Bar>]) -> (Axis<'_>, Axis<'_>) {
        let foot =
            |bar: &Bar| if matches!(self.y_scale, Scale::Log) { bar.value / 2.0 } else { 0.0 };
        let corners =
            bars.iter().flatten().flat_map(|bar| [(bar.left, foot(bar)), (bar.right, bar.value)]);
        let points: Points =
            self.layers.iter().flat_map(|layer| layer.mark.points()).chain(corners).collect();
        let margin = if self.is_horizontal { 0.18 } else { 0.06 };
        (
            Axis::new(&self.x_scale, points.iter().map(|point| point.0), 0.0),
            Axis::new(&self.y_scale, points.iter().map(|point| point.1), margin),
        )
    }

    /// Fits the axes to the room below `top`, and writes them.
    fn frame(
        &self,
        out: &mut Formatter<'_>,
        bars: &[Vec<Bar>],
        top: f64,
    ) -> Result<Frame<'_>, fmt::Error> {
        let (x_axis, y_axis) = self.axes(bars);
        let mut sides = [(x_axis, &self.x_label), (y_axis, &self.y_label)];
        sides.rotate_left(self.is_horizontal.into());
        let [(mut across, across_name), (mut upright, upright_name)] = sides;
        let room_for = |name: &str| if name.is_empty() { 0.0 } else { LINE_HEIGHT };

        let bottom = self.height - 24.0 - room_for(across_name);
        let top = (top + 10.0).min(bottom - 20.0);
        upright.pixels = if self.is_horizontal { (top, bottom) } else { (bottom, top) };
        let spacing = if self.is_horizontal { 13.0 } else { 30.0 };
        let ticks = upright.ticks(((bottom - top) / spacing) as usize);
        let longest = ticks.iter().map(|(_, label)| label.chars().count()).max().unwrap_or(0);
        let longest = longest.min((0.4 * self.width / CHARACTER) as usize);
        let left = MARGIN + room_for(upright_name) + CHARACTER * longest as f64 + 8.0;
        let right = self.width - 12.0;
        across.pixels = (left, right);
        for (value, label) in ticks {
            let height = upright.pixel(value);
            text(out, (left - 7.0, height), "end", clipped(&label, longest))?;
            if !self.is_horizontal {
                stroke(out, format_args!("M{left} {height:.1}H{right}"), 0.18)?;
            }
        }
        self.lower_axis(out, &across, top, bottom)?;

        if !across_name.is_empty() {
            text(out, (left.midpoint(right), self.height - 10.0), "middle", escaped(across_name))?;
        }
        if !upright_name.is_empty() {
            write!(out, r#"<g transform="rotate(-90)">"#)?;
            text(out, (-top.midpoint(bottom), MARGIN + 5.0), "middle", escaped(upright_name))?;
            writeln!(out, "</g>")?;
        }
        let (x_axis, y_axis) =
            if self.is_horizontal { (upright, across) } else { (across, upright) };
        Ok(Frame { x_axis, y_axis, is_horizontal: self.is_horizontal })
    }

    /// Writes the axis along the bottom, with its labels.
    fn lower_axis(
        &self,
        out: &mut Formatter<'_>,
        axis: &Axis<'_>,
        top: f64,
        bottom: f64,
    ) -> fmt::Result {
        let (left, right) = axis.pixels;
        let has_names = matches!(self.x_scale, Scale::Categories(_)) && !self.is_horizontal;
        let ticks = axis.ticks(((right - left) / if has_names { 28.0 } else { 68.0 }) as usize);
        let room = if has_names { (right - left) / ticks.len() as f64 } else { self.width };
        let most = (room / CHARACTER) as usize;
        let (end, opacity) = if self.is_horizontal { (top, 0.18) } else { (bottom + 4.0, 0.5) };
        for (value, label) in ticks {
            let place = axis.pixel(value);
            let half = CHARACTER * label.chars().count().min(most) as f64 / 2.0;
            let centre = place.min(self.width - half).max(half);
            text(out, (centre, bottom + 14.0), "middle", clipped(&label, most))?;
            stroke(out, format_args!("M{place:.1} {bottom}V{end}"), opacity)?;
        }
        stroke(out, format_args!("M{left} {bottom}H{right}"), 0.5)
    }
}

/// The area in which the data is drawn.
struct Frame<'a> {
    x_axis: Axis<'a>,
    y_axis: Axis<'a>,
    is_horizontal: bool,
}

impl Frame<'_> {
    fn draw(&self, out: &mut Formatter<'_>, layer: &Layer, bars: &[Bar]) -> fmt::Result {
        let colour = layer.colour;
        write!(out, r#"<path d=""#)?;
        match &layer.mark {
            Mark::Line(points) => {
                let (points, width) =
                    (self.pixels(points), if colour == NEUTRAL { 1.2 } else { 1.8 });
                points.split(|point| !is_shown(point)).try_for_each(|run| self.trace(out, run))?;
                let width = if points.len() == 1 { 6.0 } else { width };
                writeln!(
                    out,
                    r#"" fill="none" stroke="{colour}" stroke-width="{width}" stroke-linejoin="round" stroke-linecap="round"/>"#
                )
            }
            Mark::Dots(points) => {
                let points = self.pixels(points).into_iter().filter(is_shown);
                points.into_iter().try_for_each(|point| self.trace(out, &[point]))?;
                writeln!(out, r#"" stroke="{colour}" stroke-width="6" stroke-linecap="round"/>"#)
            }
            Mark::Band(lower, upper) => {
                let edges =
                    self.pixels(lower).into_iter().chain(self.pixels(upper).into_iter().rev());
                self.trace(out, &edges.filter(is_shown).collect::<Points>())?;
                // A band at one x has no area.
                let width = if lower.len() == 1 { 12 } else { 0 };
                writeln!(
                    out,
                    r#"" fill="{colour}" stroke="{colour}" stroke-width="{width}" opacity="{BAND_OPACITY}"/>"#
                )
            }
            Mark::Rule(x) => {
                let (place, (from, to)) = (self.x_axis.pixel(*x), self.y_axis.pixels);
                self.trace(out, &[(place, from), (place, to)])?;
                writeln!(out, r#"" stroke="{colour}" stroke-dasharray="3 4" opacity="0.6"/>"#)
            }
            Mark::Bars(_) | Mark::Histogram(..) => self.draw_bars(out, colour, bars),
        }
    }

    /// Finishes an open path.
    fn draw_bars(&self, out: &mut Formatter<'_>, colour: &str, bars: &[Bar]) -> fmt::Result {
        let foot = self.y_axis.foot();
        let placed = bars.iter().map(|bar| {
            let [left, right] = [bar.left, bar.right].map(|edge| self.x_axis.pixel(edge));
            (left, right - ((right - left) / 8.0).min(1.0), self.y_axis.pixel(bar.value), bar.value)
        });
        for (left, right, tip, _) in placed.clone() {
            self.trace(out, &[(left, foot), (left, tip), (right, tip), (right, foot)])?;
        }
        writeln!(out, r#"" fill="{colour}" opacity="0.88"/>"#)?;
        for (left, right, tip, value) in
            placed.filter(|bar| self.is_horizontal && bar.2.is_finite())
        {
            text(out, (tip.max(foot) + 5.0, left.midpoint(right)), "start", rounded(value))?;
        }
        Ok(())
    }

    fn pixels(&self, points: &[(f64, f64)]) -> Points {
        let pixels = points.iter().map(|&(x, y)| (self.x_axis.pixel(x), self.y_axis.pixel(y)));
        thinned(&pixels.collect::<Points>())
    }

    /// Writes path data through pixels along the x and the y axis, if all of them can be shown.
    fn trace(&self, out: &mut Formatter<'_>, pixels: &[(f64, f64)]) -> fmt::Result {
        if !pixels.iter().all(is_shown) {
            return Ok(());
        }
        for (index, &(x, y)) in pixels.iter().enumerate() {
            let (across, down) = if self.is_horizontal { (y, x) } else { (x, y) };
            write!(out, "{}{across:.1} {down:.1}", if index == 0 { 'M' } else { ' ' })?;
        }
        // A lone point is a line of no length, which round caps show as a dot.
        if pixels.len() == 1 { out.write_str("h0") } else { Ok(()) }
    }
}

fn is_shown(pixel: &(f64, f64)) -> bool {
    pixel.0.is_finite() && pixel.1.is_finite()
}

/// `markup` must be escaped. The place is the middle of its height.
fn text(
    out: &mut Formatter<'_>,
    (x, y): (f64, f64),
    anchor: &str,
    markup: impl fmt::Display,
) -> fmt::Result {
    writeln!(out, r#"<text x="{x:.1}" y="{:.1}" text-anchor="{anchor}">{markup}</text>"#, y + 4.0)
}

fn stroke(out: &mut Formatter<'_>, path: fmt::Arguments<'_>, opacity: f64) -> fmt::Result {
    writeln!(out, r#"<path d="{path}" stroke="{NEUTRAL}" opacity="{opacity}"/>"#)
}
