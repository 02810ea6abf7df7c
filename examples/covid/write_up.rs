//! The write-up's 434 models: one for each lookback, day ahead and target.

use anyhow::Result;
use lagwise::ndarray::{Array2, ArrayView2, s};
use lagwise::regress::{Predictor, Regressor, Table, Targets};
use lagwise::trees::Gbm;
use lagwise::window::Stat::Max;
use lagwise::{Covariate, Panel, Series};
use rayon::prelude::*;

use crate::HORIZON;
use crate::files::{OTHER, TARGET, TARGETS};

const LONGEST_LOOKBACK: usize = 35;
/// A frame's weight falls by this factor with each day of its age.
const DECAY: f64 = 0.9;
/// Without this cap, places whose peak is a case or two give ratios that swamp the rest.
const HIGHEST_RATIO: f64 = 2.0;

#[derive(Clone)]
pub(crate) struct Models {
    lookbacks: Vec<usize>,
    steps: Vec<usize>,
    /// The curves that are inputs, besides the series' own.
    inputs: Vec<&'static str>,
    settings: Gbm,
}

/// Every prediction that reaches each of the days after a history.
pub(crate) struct Guesses<'a> {
    pub(crate) history: &'a Panel,
    /// By series and then by day ahead.
    pub(crate) days: Vec<Vec<f64>>,
}

/// A series as it stood on one day.
struct Frame<'a> {
    series: Series<'a>,
    /// The days known.
    seen: usize,
    /// The highest count so far.
    peak: f64,
}

impl Models {
    /// Every `nth` lookback and day ahead, counted from the longest.
    pub(crate) fn thinned(nth: usize) -> Self {
        Self {
            lookbacks: (5..LONGEST_LOOKBACK + 1).step_by(5).rev().step_by(nth).collect(),
            steps: (1..=HORIZON).rev().step_by(nth).collect(),
            inputs: vec![OTHER],
            settings: Gbm::default(),
        }
    }

    pub(crate) fn input(mut self, covariate: &'static str) -> Self {
        self.inputs.push(covariate);
        self
    }

    pub(crate) fn settings(self, settings: Gbm) -> Self {
        Self { settings, ..self }
    }

    /// Fits the models. The one for `step` days ahead then predicts from each of the last `step` days.
    pub(crate) fn guess<'a>(&self, history: &'a Panel) -> Result<Guesses<'a>> {
        let inputs = self.inputs.iter().map(|name| history.covariate(name));
        let inputs = inputs.collect::<Result<Vec<_>, _>>()?;
        let mut days = vec![Vec::new(); history.len() * HORIZON];
        for target in TARGETS {
            let frames = frames(history, target)?;
            let widest = table(&frames, &inputs)?;
            for lookback in &self.lookbacks {
                eprintln!("{target}: {} models on the last {lookback} days", self.steps.len());
                let table = widest.slice(s![.., ..lookback * (1 + inputs.len())]);
                for (day, count) in self.fit_and_predict(&frames, table)?.into_iter().flatten() {
                    days[day].push(count);
                }
            }
        }
        Ok(Guesses { history, days })
    }

    /// Each step's predictions, with their places in [`Guesses::days`].
    fn fit_and_predict(
        &self,
        frames: &[Frame],
        table: ArrayView2<f32>,
    ) -> Result<Vec<Vec<(usize, f64)>>> {
        if frames.is_empty() {
            return Ok(Vec::new());
        }
        // The table is binned once for all steps. A weight of 0 hides the frames with no answer yet.
        let prepared = self.settings.prepare(Table::new(table))?;
        let one_step = |&step: &usize| {
            let answered = frames.partition_point(|frame| frame.age() >= step);
            if answered == 0 {
                return Ok(Vec::new());
            }
            let (mut ratios, mut weights) = (vec![0.0; frames.len()], vec![0.0; frames.len()]);
            for (row, frame) in frames[..answered].iter().enumerate() {
                ratios[row] =
                    (frame.series.values()[frame.seen + step - 1] / frame.peak).min(HIGHEST_RATIO);
                weights[row] = DECAY.powi((frame.age() - step) as i32);
            }
            let model = prepared.fit(&Targets::new(&ratios).weights(&weights))?;
            let ratios = model.predict(table.slice(s![answered.., ..]))?;
            let counts = frames[answered..].iter().zip(ratios).map(|(frame, ratio)| {
                (
                    frame.series.index() * HORIZON + step - frame.age() - 1,
                    ratio.max(0.0) * frame.peak,
                )
            });
            Ok(counts.collect())
        };
        self.steps.par_iter().map(one_step).collect()
    }
}

impl Frame<'_> {
    /// The days that the history has gone on since.
    fn age(&self) -> usize {
        self.series.len() - self.seen
    }
}

/// The frames of one target that have had a count above 0, oldest first.
fn frames<'a>(history: &'a Panel, target: &str) -> Result<Vec<Frame<'a>>> {
    let (kind, mut frames) = (history.covariate(TARGET)?, Vec::new());
    for series in history.iter().filter(|series| series.label(kind).as_deref() == Some(target)) {
        let frame = |seen| Frame { series, seen, peak: Max.of(&series.values()[..seen]) };
        frames.extend((1..=series.len()).map(frame).filter(|frame| frame.peak > 0.0));
    }
    frames.sort_by_key(|frame| frame.seen);
    Ok(frames)
}

/// Each curve's last days over its peak, the latest first, so that a shorter lookback is the first
/// columns. Days before the history count as 0.
fn table<'a>(frames: &[Frame<'a>], inputs: &[&'a Covariate]) -> Result<Array2<f32>> {
    let curves = 1 + inputs.len();
    let mut cells = vec![0.0; frames.len() * LONGEST_LOOKBACK * curves];
    cells.par_chunks_mut(LONGEST_LOOKBACK * curves).zip(frames).for_each(|(row, frame)| {
        let others = inputs.iter().map(|input| frame.series.covariate(input));
        for (first, curve) in [frame.series.values()].into_iter().chain(others).enumerate() {
            let known = &curve[..frame.seen];
            let peak = Max.of(known).max(1.0);
            for (cell, count) in row[first..].iter_mut().step_by(curves).zip(known.iter().rev()) {
                *cell = (count / peak) as f32;
            }
        }
    });
    Ok(Array2::from_shape_vec((frames.len(), LONGEST_LOOKBACK * curves), cells)?)
}
