//! A general plot of lines, bands and bars.

mod axis;
mod calendar;
mod draw;
mod grid;
mod mark;

use lagwise_core::Clock;

pub use grid::Grid;

use axis::Scale;
use mark::Mark;

/// Middle tones, which show on both light and dark pages.
const PALETTE: [&str; 8] =
    ["#2f7fe8", "#e5822d", "#27a376", "#c65bb4", "#dc5555", "#2aa7bd", "#a6922a", "#8873e6"];

/// The colour of the text.
const NEUTRAL: &str = "currentColor";

/// A plot, which displays as SVG. It reads on light and dark pages alike.
///
/// Values that are not finite, or not above zero on a log scale, are left out, and break a line.
///
/// ```
/// use lagwise_report::Plot;
///
/// let plot = Plot::new("Error by model")
///     .categories(["trees", "linear"])
///     .bars("1 day", [0.21, 0.30])
///     .bars("7 days", [0.52, 0.55]);
/// assert!(plot.to_string().contains(">linear</text>"));
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Plot {
    title: String,
    width: f64,
    height: f64,
    x_scale: Scale,
    y_scale: Scale,
    x_label: String,
    y_label: String,
    is_horizontal: bool,
    layers: Vec<Layer>,
}

#[derive(Debug, Clone)]
struct Layer {
    name: String,
    colour: &'static str,
    mark: Mark,
}

impl Plot {
    /// An empty plot. What is added under one name shares a colour and an entry in the legend.
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            width: 720.0,
            height: 340.0,
            x_scale: Scale::Linear,
            y_scale: Scale::Linear,
            x_label: String::new(),
            y_label: String::new(),
            is_horizontal: false,
            layers: Vec::new(),
        }
    }

    /// Sets the title.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// Sets the size in pixels: 720 by 340 by default, and at least 160 by 120.
    pub fn size(self, width: u16, height: u16) -> Self {
        Self { width: width.max(160).into(), height: height.max(120).into(), ..self }
    }

    /// Names the axes.
    pub fn labels(self, x_label: impl Into<String>, y_label: impl Into<String>) -> Self {
        Self { x_label: x_label.into(), y_label: y_label.into(), ..self }
    }

    /// Puts x on a log scale.
    pub fn log_x(self) -> Self {
        Self { x_scale: Scale::Log, ..self }
    }

    /// Puts y on a log scale.
    pub fn log_y(self) -> Self {
        Self { y_scale: Scale::Log, ..self }
    }

    /// Reads x as ticks of a clock, and labels it with times.
    pub fn clock(self, clock: &Clock) -> Self {
        Self { x_scale: Scale::Time(clock.clone()), ..self }
    }

    /// Labels x = 0, 1, 2 and so on with these names.
    pub fn categories(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { x_scale: Scale::Categories(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Swaps the axes, so that bars lie flat beside long names, and writes each bar's value.
    pub fn horizontal(self) -> Self {
        Self { is_horizontal: true, ..self }
    }

    /// Adds a line through (x, y) points.
    pub fn line(self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.coloured(name, Mark::Line(points.into_iter().collect()))
    }

    /// Adds a dot at each (x, y) point.
    pub fn dots(self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.coloured(name, Mark::Dots(points.into_iter().collect()))
    }

    /// Adds a thin grey line, for what the others are compared with.
    pub fn reference(self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.layer(name, NEUTRAL, Mark::Line(points.into_iter().collect()))
    }

    /// Adds a band of (x, lower, upper) points in the latest colour. Nested bands make a fan.
    pub fn band(self, name: &str, points: impl IntoIterator<Item = (f64, f64, f64)>) -> Self {
        let colour = self.colours().last().unwrap_or(PALETTE[0]);
        let (lower, upper) =
            points.into_iter().map(|(x, lower, upper)| ((x, lower), (x, upper))).unzip();
        self.layer(name, colour, Mark::Band(lower, upper))
    }

    /// Adds a dashed line across the plot at one x.
    pub fn rule(self, x: f64) -> Self {
        self.layer("", NEUTRAL, Mark::Rule(x))
    }

    /// Adds a bar for each [category](Self::categories). Further calls group their bars beside these.
    pub fn bars(self, name: &str, values: impl IntoIterator<Item = f64>) -> Self {
        self.coloured(name, Mark::Bars(values.into_iter().collect()))
    }

    /// Adds the counts of `values` in so many bins, which are equally wide on the x scale.
    pub fn histogram(self, name: &str, values: impl IntoIterator<Item = f64>, bins: u16) -> Self {
        self.coloured(name, Mark::Histogram(values.into_iter().collect(), bins.max(1).into()))
    }

    /// The height that gives each of its flat bars a line of text, if it has such bars.
    pub(crate) fn height_for_bars(&self) -> Option<u16> {
        let Scale::Categories(names) = &self.x_scale else { return None };
        u16::try_from(70 + 24 * names.len()).ok().filter(|_| self.is_horizontal)
    }

    fn colours(&self) -> impl Iterator<Item = &'static str> {
        self.layers.iter().map(|layer| layer.colour).filter(|&colour| colour != NEUTRAL)
    }

    fn coloured(self, name: &str, mark: Mark) -> Self {
        let namesake =
            self.layers.iter().find(|layer| layer.name == name).map(|layer| layer.colour);
        let uses = |colour: &&str| self.colours().filter(|used| used == colour).count();
        let colour = namesake.or(PALETTE.into_iter().min_by_key(uses)).unwrap_or(NEUTRAL);
        self.layer(name, colour, mark)
    }

    fn layer(mut self, name: &str, colour: &'static str, mark: Mark) -> Self {
        self.layers.push(Layer { name: name.to_owned(), colour, mark });
        self
    }
}
