//! The names that most programs need. `Result`, `Error` and `Future` are left out, so that yours stay as they are.

#[cfg(feature = "auto")]
pub use crate::auto::{Auto, Boosting, Effort, ProfileAr};
#[cfg(feature = "classical")]
pub use crate::classical::{
    Arima, Ces, Croston, Drift, Ets, HoltWinters, Imapa, Mean, Mstl, Naive, SeasonalNaive, Theta,
    Tsb,
};
#[cfg(feature = "eval")]
pub use crate::eval::{Backtest, Conformal, Evaluation, Metric, Tuned};
#[cfg(feature = "io")]
pub use crate::io::{Frame, Reader, read_frame, read_panel, write_forecast};
#[cfg(feature = "monitor")]
pub use crate::monitor::Monitor;
#[cfg(feature = "prepare")]
pub use crate::prepare::{Directions, Interventions, Limits, SpecialDays, Transform, WithStage};
#[cfg(feature = "reconcile")]
pub use crate::reconcile::{Hierarchy, Reconciled, Reconciler};
#[cfg(feature = "regress")]
pub use crate::regress::{Linear, Matrix, Predictor, Regressor, Table, Targets};
#[cfg(feature = "report")]
pub use crate::report::{Plot, Report};
#[cfg(feature = "save")]
pub use crate::save::{Load, Save};
#[cfg(feature = "strategies")]
pub use crate::strategies::{
    DirRec, Direct, Ensemble, MultiOutput, Pooled, Recursive, Scope, register_predictor,
};
#[cfg(feature = "trees")]
pub use crate::trees::{ExtraTrees, Gbm, Loss, Objective, RandomForest};
#[cfg(feature = "window")]
pub use crate::window::{Feature, History, LagTable, Scale, Stat, features::*, register_feature};

pub use crate::{
    Clock, Fitted, Forecast, Forecaster, Model, NewSeries, Panel, Point, Role, Task, register_model,
};
