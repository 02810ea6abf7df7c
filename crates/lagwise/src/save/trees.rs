//! The model files of bare trees, whose columns have no names.

use serde::{Deserialize, Serialize};

use super::{FileError, FileFault, Kind, Load, Save, decode, encode};
use crate::trees::{ForestModel, GbmModel};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Trees {
    Gbm(GbmModel),
    Forest(ForestModel),
}

#[derive(Serialize, Deserialize)]
struct Body {
    trees: Trees,
}

macro_rules! bare_trees {
    ($($kind:ident: $model:ty),*) => {$(
        impl Save for $model {
            fn to_bytes(&self) -> Result<Vec<u8>, FileError> {
                Ok(encode(Kind::Trees, &Body { trees: Trees::$kind(self.clone()) })?)
            }
        }

        impl Load for $model {
            fn from_bytes(bytes: &[u8]) -> Result<Self, FileError> {
                match decode(Kind::Trees, bytes)? {
                    Body { trees: Trees::$kind(model) } => Ok(model),
                    _ => Err(FileFault::Invalid("its trees are of the other kind".into()).into()),
                }
            }
        }
    )*};
}
bare_trees!(Gbm: GbmModel, Forest: ForestModel);
