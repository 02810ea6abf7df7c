//! Tables to and from Python, through Arrow's C stream interface.

use std::ffi::CStr;
use std::path::PathBuf;

use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{RecordBatch, RecordBatchIterator};
use lagwise::internal::Digest;
use lagwise::io::{Frame, Input};
use lagwise::workflow::{Pipeline, Request};
use lagwise::{Error, Forecast, Note, Result};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::run::run;

const STREAM: &CStr = c"arrow_array_stream";

/// A table from Python.
pub(crate) enum Source {
    File(PathBuf),
    Batches(Vec<RecordBatch>),
}

impl Source {
    pub(crate) fn into_input(self) -> Input {
        match self {
            Self::File(path) => path.into(),
            Self::Batches(batches) => Input::arrow(batches),
        }
    }
}

impl FromPyObject<'_, '_> for Source {
    type Error = PyErr;

    fn extract(table: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let Some(export) = table.getattr_opt("__arrow_c_stream__")? else {
            return table.extract().map(Self::File);
        };
        let capsule = export.call0()?.cast_into::<PyCapsule>()?;
        let pointer = capsule.pointer_checked(Some(STREAM))?.cast();
        #[expect(unsafe_code, reason = "a C interface has no safe form")]
        // SAFETY: by Arrow's PyCapsule protocol a capsule of this name holds a valid stream, which
        // its consumer moves out. The capsule is alive until the end of this function.
        let stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.as_ptr()) };
        let batches = table.py().detach(|| RecordBatchStreamReader::try_new(stream)?.collect());
        Result::map(batches, Self::Batches).map_err(
            |error: lagwise::io::arrow_schema::ArrowError| PyValueError::new_err(error.to_string()),
        )
    }
}

/// The keywords `cumulative`, `paths` and `parts`.
#[derive(Clone, Copy, FromPyObject)]
pub(crate) struct Shape(pub(crate) bool, pub(crate) Option<usize>, pub(crate) bool);

impl Shape {
    pub(crate) fn checked(self) -> Result<Self> {
        let given = [("`cumulative`", self.0), ("`paths`", self.1.is_some()), ("`parts`", self.2)];
        match given
            .into_iter()
            .filter_map(|(name, is_given)| is_given.then_some(name))
            .collect::<Vec<_>>()[..]
        {
            [one, other, ..] => Err(Error::Config(format!("give {one} or {other}, not both"))),
            _ => Ok(self),
        }
    }
}

/// The id that each row of a table of id columns has in a result.
#[pyfunction]
pub(crate) fn spell_ids(py: Python<'_>, columns: Source) -> PyResult<Vec<String>> {
    let Source::Batches(batches) = columns else { return Ok(Vec::new()) };
    run(py, Some(1), |_| Ok(Frame::from_arrow(batches)?.ids()?.iter().map(str::to_owned).collect()))
}

/// A table for Python, with what there is to say about its series.
#[pyclass(frozen, module = "lagwise._native")]
pub(crate) struct Table {
    /// At least one.
    batches: Vec<RecordBatch>,
    #[pyo3(get)]
    notes: Vec<String>,
    /// The notes on what is routine, which are no cause for a warning.
    #[pyo3(get)]
    remarks: Vec<String>,
}

/// The notes of one partition after another.
#[derive(Default)]
pub(crate) struct Notes {
    warnings: Digest,
    routine: Digest,
}

impl Notes {
    pub(crate) fn add<'a>(&mut self, notes: impl IntoIterator<Item = &'a Note>) {
        use lagwise::NoteKind::{Bounded, Covariates, SpecialDay, Trend};
        let is_routine =
            |note: &&Note| matches!(note.kind, Bounded | Covariates | SpecialDay | Trend);
        let (routine, warnings): (Vec<_>, Vec<_>) = notes.into_iter().partition(is_routine);
        self.routine.add(routine);
        self.warnings.add(warnings);
    }
}

impl Table {
    pub(crate) fn new<'a>(frame: Frame, notes: impl IntoIterator<Item = &'a Note>) -> Result<Self> {
        let mut own = Notes::default();
        own.add(notes);
        Self::of_batches(vec![frame.to_arrow()?], &own)
    }

    pub(crate) fn of_batches(batches: Vec<RecordBatch>, notes: &Notes) -> Result<Self> {
        /// The causes that are named.
        const MOST: usize = 5;
        if batches.is_empty() {
            return Err(Error::Data("there is no row to forecast".into()));
        }
        Ok(Self { batches, notes: notes.warnings.lines(MOST), remarks: notes.routine.lines(MOST) })
    }

    /// A model's steps, their totals, so many paths, or the parts of its steps.
    pub(crate) fn predicted(pipeline: &Pipeline, request: &Request, shape: Shape) -> Result<Self> {
        match shape.checked()? {
            Shape(_, Some(count), _) => {
                Self::new(Frame::from_paths(&pipeline.predict_paths(request, count)?)?, [])
            }
            Shape(true, ..) => Self::of_forecast(&pipeline.predict_totals(request)?),
            Shape(.., true) => {
                let parts = pipeline.parts(request)?;
                Self::new(Frame::from_parts(&parts)?, parts.forecast().notes())
            }
            _ => Self::of_forecast(&pipeline.predict(request)?),
        }
    }

    pub(crate) fn of_forecast(forecast: &Forecast) -> Result<Self> {
        Self::new(Frame::from_forecast(forecast)?, forecast.notes())
    }
}

#[pymethods]
impl Table {
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        // The protocol lets a producer keep its own schema.
        drop(requested_schema);
        let batches = RecordBatchIterator::new(
            self.batches.clone().into_iter().map(Ok),
            self.batches[0].schema(),
        );
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(batches)), STREAM)
    }
}
