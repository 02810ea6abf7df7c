//! What can go wrong between a panel and its forecast.

/// A result whose error is lagwise's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a panel could not be built, a model fitted or a forecast made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is outside its range.
    #[error("`{name}` is {value}, but must be {rule}")]
    Setting {
        /// The setting.
        name: &'static str,
        /// Its value.
        value: String,
        /// What is allowed.
        rule: String,
    },
    /// Settings contradict each other, or cannot be read.
    #[error("{0}")]
    Config(String),
    /// There is too little history for the job.
    #[error("{}{cause}", id.as_ref().map(|id| format!("series {id:?}: ")).unwrap_or_default())]
    TooShort {
        /// The series, unless it is the panel as a whole.
        id: Option<String>,
        /// What it is too short for.
        cause: String,
    },
    /// A table or a model file cannot be read or written.
    #[error("{message}")]
    File {
        /// The whole message, with the place.
        message: String,
        /// The line or row at fault, counted from 1.
        line: Option<usize>,
        /// The system's reason, if the content is not at fault.
        system: Option<std::io::ErrorKind>,
    },
    /// The data as a whole does not suit the job.
    #[error("{0}")]
    Data(String),
    /// One series does not suit the job.
    #[error("series {id:?}: {cause}")]
    Series {
        /// The series.
        id: String,
        /// What is wrong with it.
        cause: String,
    },
    /// A time does not lie on the clock.
    #[error("the time {time} is not on the clock ({clock})")]
    OffClock {
        /// The time.
        time: String,
        /// The clock, in words.
        clock: String,
    },
    /// A time is so far from the others of its series that it is taken for a mistake.
    #[error(
        "series {id:?}: {time} is {steps} steps from any other value; correct it, or raise `max_gap` from {limit}"
    )]
    StrayTime {
        /// The series.
        id: String,
        /// The time.
        time: String,
        /// Its distance from the nearest value.
        steps: u64,
        /// The most steps that may be skipped.
        limit: usize,
    },
    /// No covariate has this name.
    #[error("there is no covariate named {0:?}")]
    UnknownCovariate(String),
    /// A known covariate has no value at a time that is to be forecast.
    #[error("series {id:?} has no value of the known covariate {column:?} at {time}")]
    MissingFuture {
        /// The series.
        id: String,
        /// The time.
        time: String,
        /// The covariate.
        column: String,
    },
    /// A feature would read a value that is not yet known at the origin.
    #[error("the feature {feature} would see the future: {cause}")]
    Leak {
        /// The feature.
        feature: String,
        /// How it would.
        cause: String,
    },
    /// More steps were asked for than the model was fitted for.
    #[error("{asked} steps were asked for, but the model was fitted for {fitted}")]
    Horizon {
        /// The steps asked for.
        asked: usize,
        /// The most that the model can give.
        fitted: usize,
    },
    /// The job is past one of the [`limits`](crate::limits).
    #[error("{what} would be {size}, over the limit of {limit}")]
    Limit {
        /// What is too large.
        what: String,
        /// Its size.
        size: usize,
        /// The most allowed.
        limit: usize,
    },
    /// The task's monitor stopped the work.
    #[error("cancelled")]
    Cancelled,
    /// An error of another crate, such as your own learner. It can be downcast.
    #[error(transparent)]
    Other(Box<dyn std::error::Error + Send + Sync>),
}

/// What to do about an [`Error`]: change a setting, wait for more data, mend a file, and so on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting is wrong.
    Setting,
    /// There is too little history.
    TooShort,
    /// The values or times do not suit the job.
    Data,
    /// A file cannot be read or written.
    File,
    /// The job is too large.
    Limit,
    /// The task's monitor stopped the work.
    Cancelled,
    /// Another crate failed.
    Other,
}

impl Error {
    /// Its kind.
    pub fn kind(&self) -> ErrorKind {
        use Error::*;
        match self {
            Setting { .. } | Config(_) | UnknownCovariate(_) | Leak { .. } | Horizon { .. } => {
                ErrorKind::Setting
            }
            TooShort { .. } => ErrorKind::TooShort,
            Data(_) | Series { .. } | OffClock { .. } | StrayTime { .. } | MissingFuture { .. } => {
                ErrorKind::Data
            }
            File { .. } => ErrorKind::File,
            Limit { .. } => ErrorKind::Limit,
            Cancelled => ErrorKind::Cancelled,
            Other(_) => ErrorKind::Other,
        }
    }

    /// An [`Error::TooShort`] of a whole panel. Calibration then holds out less, or nothing.
    pub fn too_short(cause: impl ToString) -> Self {
        Self::TooShort { id: None, cause: cause.to_string() }
    }

    /// An [`Error::Setting`] unless `holds`. State the rule positively, so that NaN breaks it.
    pub fn require(
        holds: bool,
        name: &'static str,
        value: impl ToString,
        rule: &str,
    ) -> Result<()> {
        if holds {
            return Ok(());
        }
        Err(Self::Setting { name, value: value.to_string(), rule: rule.to_owned() })
    }

    /// An [`Error::Series`].
    pub fn series(id: &str, cause: impl ToString) -> Self {
        Self::Series { id: id.to_owned(), cause: cause.to_string() }
    }

    /// An [`Error::Other`].
    pub fn other(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Other(error.into())
    }
}
