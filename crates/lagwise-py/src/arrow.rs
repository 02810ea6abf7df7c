//! Tables to and from Python, through Arrow's C stream interface.

use std::ffi::CStr;
use std::path::PathBuf;

use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{RecordBatch, RecordBatchIterator};
use lagwise::io::{Frame, Input};

use lagwise::workflow::{Pipeline, Request};
use lagwise::{Forecast, Note, Result};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

const STREAM: &CStr = c"arrow_array_stream";

/// A table from Python.
pub(crate) enum Source {
    File(PathBuf),
    Batches(Vec<RecordBatch>),
}

impl Source {
    pub(crate) fn into_input(self) -> Result<Input> {
        Ok(match self {
            Self::File(path) => path.into(),
            Self::Batches(batches) => Frame::from_arrow(batches)?.into(),
        })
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

/// A table for Python, with what there is to say about its series.
#[pyclass(frozen, module = "lagwise._native")]
pub(crate) struct Table {
    batch: RecordBatch,
    #[pyo3(get)]
    notes: Vec<String>,
    /// The notes on what is routine, which are no cause for a warning.
    #[pyo3(get)]
    remarks: Vec<String>,
}

impl Table {
    pub(crate) fn new<'a>(frame: Frame, notes: impl IntoIterator<Item = &'a Note>) -> Result<Self> {
        use lagwise::NoteKind::{Bounded, Covariates, SpecialDay, Trend};
        let is_routine =
            |note: &&Note| matches!(note.kind, Bounded | Covariates | SpecialDay | Trend);
        let (remarks, notes): (Vec<_>, Vec<_>) = notes.into_iter().partition(is_routine);
        let [notes, remarks] = [notes, remarks].map(|notes| Note::summarise(notes, 5));
        Ok(Self { batch: frame.to_arrow()?, notes, remarks })
    }

    /// A model's steps, their totals, or so many paths.
    pub(crate) fn predicted(
        pipeline: &Pipeline,
        request: &Request,
        cumulative: bool,
        paths: Option<usize>,
    ) -> Result<Self> {
        match (paths, cumulative) {
            (Some(_), true) => {
                Err(lagwise::Error::Config("give `paths` or `cumulative`, not both".into()))
            }
            (Some(count), false) => {
                Self::new(Frame::from_paths(&pipeline.predict_paths(request, count)?)?, [])
            }
            (None, true) => Self::of_forecast(&pipeline.predict_totals(request)?),
            (None, false) => Self::of_forecast(&pipeline.predict(request)?),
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
        let batches = RecordBatchIterator::new([Ok(self.batch.clone())], self.batch.schema());
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(batches)), STREAM)
    }
}
