//! Stages whose type is chosen at run time, and their form in files.

use std::any::{Any, type_name};
use std::ops::Deref;
use std::sync::Arc;

use lagwise_core::internal::{Codec, Registry};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{
    Clamp, ColdStart, Directions, ExtraSeason, FittedTransform, Floor, Interventions, Limits, Mask,
    NetOfKnown, ObservedLimits, ResponseCurves, SpecialDays, Stage, Trend,
};

static STAGES: Registry<Codec<dyn Stage>> = Registry::new("register_stage");

/// Lets a stage of your own be saved and loaded, under a name that stays the same between versions.
///
/// # Panics
/// If another type has this name.
pub fn register_stage<S: Stage + Serialize + DeserializeOwned>(name: &str) {
    STAGES.register::<S>(name, |stage| Arc::new(stage));
}

/// Any [`Stage`], made with `into`. Cloning shares it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct AnyStage(Kind);

macro_rules! kinds {
    ($($name:literal $stage:ident),* ; $($unit_name:literal $unit:ident),*) => {
        /// A stage with no settings has braces, so that a key beside it is refused.
        #[derive(Debug, Clone, Serialize, Deserialize)]
        #[serde(tag = "kind", deny_unknown_fields)]
        enum Kind {
            $(#[serde(rename = $name)] $stage(Arc<$stage>),)*
            $(#[serde(rename = $unit_name)] $unit {},)*
            #[serde(rename = "custom")]
            Custom { stage: Custom },
        }

        impl<S: Stage> From<S> for AnyStage {
            fn from(stage: S) -> Self {
                let stage = Arc::new(stage);
                let any = || stage.clone() as Arc<dyn Any + Send + Sync>;
                $(if let Ok(stage) = any().downcast() {
                    return Self(Kind::$stage(stage));
                })*
                $(if any().is::<$unit>() {
                    return Self(Kind::$unit {});
                })*
                Self(Kind::Custom { stage: Custom(stage, type_name::<S>()) })
            }
        }

        impl Deref for AnyStage {
            type Target = dyn Stage;

            fn deref(&self) -> &dyn Stage {
                match &self.0 {
                    $(Kind::$stage(stage) => &**stage,)*
                    $(Kind::$unit {} => &$unit,)*
                    Kind::Custom { stage } => &*stage.0,
                }
            }
        }
    };
}

kinds! {
    "mask" Mask, "limits" Limits, "directions" Directions, "special-days" SpecialDays,
    "response-curves" ResponseCurves, "extra-season" ExtraSeason,
    "interventions" Interventions, "transform" FittedTransform;
    "cold-start" ColdStart, "observed-limits" ObservedLimits, "floor" Floor, "clamp" Clamp,
    "net-of-known" NetOfKnown, "trend" Trend
}

impl AnyStage {
    /// The stage, if it is an `S`.
    pub fn downcast_ref<S: Stage>(&self) -> Option<&S> {
        (&**self as &dyn Any).downcast_ref()
    }

    /// Its place in a chain, from the outside in. Limits must see the finished forecast, and each
    /// search for effects needs those before it out of the way.
    pub(crate) fn place(&self) -> usize {
        match self.0 {
            Kind::Limits(_) => 0,
            Kind::Mask(_) | Kind::Custom { .. } => 1,
            Kind::ColdStart {} => 2,
            Kind::ObservedLimits {} => 3,
            Kind::Floor {} => 4,
            Kind::Directions(_) => 5,
            Kind::SpecialDays(_) => 6,
            Kind::NetOfKnown {} => 7,
            Kind::ResponseCurves(_) => 8,
            Kind::ExtraSeason(_) => 9,
            Kind::Interventions(_) => 10,
            Kind::Trend {} => 11,
            Kind::FittedTransform(_) | Kind::Clamp {} => 12,
        }
    }

    /// Whether both are of one kind that a chain needs only once.
    pub(crate) fn replaces(&self, other: &Self) -> bool {
        !matches!(self.0, Kind::Mask(_) | Kind::FittedTransform(_) | Kind::Custom { .. })
            && std::mem::discriminant(&self.0) == std::mem::discriminant(&other.0)
    }
}

#[derive(Debug, Clone)]
struct Custom(Arc<dyn Stage>, &'static str);

impl Serialize for Custom {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        STAGES.save(&*self.0, self.1, serializer)
    }
}

impl<'de> Deserialize<'de> for Custom {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(STAGES.load(deserializer)?, "a loaded stage"))
    }
}
