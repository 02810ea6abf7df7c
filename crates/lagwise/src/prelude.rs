//! The names that most programs need. `Result` and `Error` are left out, so that yours stay as they are.

#[cfg(feature = "auto")]
pub use crate::auto::{Auto, Boosting, Effort};
#[cfg(feature = "classical")]
pub use crate::classical::{
    Arima, Ces, Croston, Drift, Ets, HoltWinters, Imapa, Mean, Mstl, Naive, SeasonalNaive, Theta,
    Tsb,
};
#[cfg(feature = "eval")]
pub use crate::eval::{Backtest, Conformal, Evaluation, Metric, Tuned};
#[cfg(feature = "io")]
pub use crate::io::{Reader, read_frame, read_panel, write_forecast};
#[cfg(feature = "reconcile")]
pub use crate::reconcile::{Hierarchy, Reconciled, Reconciler};
#[cfg(feature = "regress")]
pub use crate::regress::{Linear, Predictor, Regressor, Table, Targets};
#[cfg(feature = "report")]
pub use crate::report::{Plot, Report};
#[cfg(feature = "strategies")]
pub use crate::strategies::{DirRec, Direct, Ensemble, MultiOutput, Pooled, Recursive, Scope};
#[cfg(feature = "trees")]
pub use crate::trees::{ExtraTrees, Gbm, Loss, RandomForest};
#[cfg(feature = "window")]
pub use crate::window::{LagTable, Scale, Stat, Transform, features::*};
#[cfg(feature = "workflow")]
pub use crate::workflow::ModelFile;
pub use crate::{Clock, Fitted, Forecast, Forecaster, Model, NewSeries, Panel, Point, Role, Task};
