//! The model files of pipelines and named trees, and what the machines of a job in partitions send each other.

use serde::{Deserialize, Serialize};

use super::{Findings, Partitioned, Pipeline, Scores, TreeModel};
use crate::save::{FileError, Kind, Load, Save, decode, encode};

#[derive(Serialize, Deserialize)]
struct Body<F, R> {
    fitted: F,
    /// A bare [`Fitted`](crate::Fitted) is saved without one.
    #[serde(default)]
    reader: R,
}

impl Save for Pipeline {
    fn to_bytes(&self) -> Result<Vec<u8>, FileError> {
        Ok(encode(Kind::Forecaster, &Body { fitted: &self.fitted, reader: &self.reader })?)
    }
}

impl Load for Pipeline {
    fn from_bytes(bytes: &[u8]) -> Result<Self, FileError> {
        let Body { fitted, reader } = decode(Kind::Forecaster, bytes)?;
        Ok(Self { fitted, reader })
    }
}

impl Save for TreeModel {
    fn to_bytes(&self) -> Result<Vec<u8>, FileError> {
        Ok(encode(Kind::Trees, self)?)
    }
}

impl Load for TreeModel {
    fn from_bytes(bytes: &[u8]) -> Result<Self, FileError> {
        let model: Self = decode(Kind::Trees, bytes)?;
        let is_bare = model.columns().next().is_none();
        Ok(if is_bare { Self::unnamed(model.trees) } else { model })
    }
}

macro_rules! messages {
    ($($message:ty),*) => {$(
        impl Save for $message {
            fn to_bytes(&self) -> Result<Vec<u8>, FileError> {
                Ok(encode(Kind::Message, self)?)
            }
        }

        impl Load for $message {
            fn from_bytes(bytes: &[u8]) -> Result<Self, FileError> {
                Ok(decode(Kind::Message, bytes)?)
            }
        }
    )*};
}
messages!(Partitioned, Findings, Scores);
