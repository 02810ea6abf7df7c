use std::sync::Mutex;

use lagwise_core::{Error, Forecast, Forecaster, Model, Panel, Result, Task, register_model};
use lagwise_eval::properties::{self, Properties, Property};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Fault {
    None,
    RemembersLaterFits,
    CountsThreads,
    KeepsItsFirstHistory,
    ForgetsOnSaving,
    HasAnEpsilon,
    ReadsTheHorizon,
    ClaimsToBeSeparable,
    PanicsOnOneValue,
    RefusesShortSeries,
    RefusesWithoutAName,
}

/// Forecasts each series' peak, with one fault.
struct Peak {
    fault: Fault,
    highest_seen: Mutex<f64>,
}

#[derive(Serialize, Deserialize)]
struct PeakModel {
    fault: Fault,
    shift: f64,
    history: Panel,
    #[serde(skip)]
    is_fresh: bool,
}

fn peak(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::NAN, f64::max)
}

fn faulty(fault: Fault) -> Peak {
    register_model::<PeakModel>("test-peak");
    Peak { fault, highest_seen: Mutex::new(0.0) }
}

impl Forecaster for Peak {
    type Model = PeakModel;

    fn name(&self) -> String {
        "peak".into()
    }

    fn learn(&self, history: &Panel, _: &Task) -> Result<PeakModel> {
        let mut highest = self.highest_seen.lock().unwrap();
        *highest = highest.max(peak(history.target().values()));
        let shift = match self.fault {
            Fault::RemembersLaterFits => *highest,
            Fault::CountsThreads => rayon::current_num_threads() as f64 * 1e-9,
            Fault::HasAnEpsilon => 1e-12,
            Fault::RefusesWithoutAName if history.len() == 1 => {
                return Err(Error::Data("too little data".into()));
            }
            _ => 0.0,
        };
        Ok(PeakModel { fault: self.fault, shift, history: history.clone(), is_fresh: true })
    }
}

impl Model for PeakModel {
    fn forecast(&self, history: &Panel, task: &Task) -> Result<Forecast> {
        let is_stale =
            self.fault == Fault::KeepsItsFirstHistory && history.ids() == self.history.ids();
        Forecast::per_series(
            if is_stale { &self.history } else { history },
            task,
            |series, slots| {
                let factor = match self.fault {
                    Fault::ForgetsOnSaving if !self.is_fresh => 2.0,
                    Fault::ReadsTheHorizon => task.horizon as f64,
                    Fault::ClaimsToBeSeparable => history.len() as f64,
                    Fault::PanicsOnOneValue if history.len() == 1 => series.values()[1],
                    Fault::RefusesShortSeries if series.len() < 3 => f64::NAN,
                    _ => 1.0,
                };
                slots.point.fill(factor * peak(series.values()) + self.shift);
                Ok(())
            },
        )
    }

    fn is_separable(&self) -> bool {
        true
    }
}

#[test]
fn a_sound_forecaster_passes() {
    properties::check(&faulty(Fault::None)).unwrap();
    Properties::default().positive().seed(3).check(&faulty(Fault::None)).unwrap();
}

#[test]
fn each_fault_breaks_its_property() {
    for (fault, property, detail) in [
        (Fault::RemembersLaterFits, Property::NoLeak, "series \"constant\" at 2024-04-01"),
        (Fault::CountsThreads, Property::Determinism, "on 3 threads"),
        (Fault::KeepsItsFirstHistory, Property::Replay, "does not start after its origin"),
        (Fault::ForgetsOnSaving, Property::Saving, "is 14 and not 7"),
        (Fault::HasAnEpsilon, Property::Scale, "times 2^"),
        (Fault::ReadsTheHorizon, Property::Prefix, "asked for 1 steps"),
        (Fault::ClaimsToBeSeparable, Property::Prefix, "half of the series"),
        (Fault::PanicsOnOneValue, Property::Finite, "of one value, it panicked"),
        (Fault::RefusesShortSeries, Property::Finite, "series \"short\""),
        (Fault::RefusesWithoutAName, Property::Finite, "does not name the series"),
    ] {
        let failure = properties::check(&faulty(fault)).unwrap_err();
        assert_eq!(failure.property, property, "{fault:?}: {failure}");
        assert!(failure.detail.contains(detail), "{fault:?}: {failure}");
    }
}

#[test]
fn a_skipped_property_is_not_checked() {
    Properties::default().skip(Property::Scale).check(&faulty(Fault::HasAnEpsilon)).unwrap();
}
