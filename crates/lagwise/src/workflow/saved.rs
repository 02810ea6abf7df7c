//! The model files of pipelines and named trees.

use serde::{Deserialize, Serialize};

use super::{Pipeline, TreeModel};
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
