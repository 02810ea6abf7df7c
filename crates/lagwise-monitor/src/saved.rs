//! A monitor's whole state, for serde.

use lagwise_core::internal::Sort;
use lagwise_core::{Clock, Error, Fitted, Panel};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::monitor::lock;
use crate::settings::Rules;
use crate::track::Track;
use crate::{Monitor, Settings};

#[derive(Serialize, Deserialize)]
struct Saved<Id, T> {
    settings: Settings,
    clock: Clock,
    latest: Option<i64>,
    fitted: Option<Fitted>,
    series: Vec<(Id, T)>,
}

/// It holds every lock meanwhile, so what it writes is the state at one moment.
impl Serialize for Monitor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let shards: Vec<_> = self.shards.iter().map(lock).collect();
        let mut series: Vec<_> = shards.iter().flat_map(|shard| &shard.tracks).collect();
        series.order_by(|left, right| Panel::compare_ids(left.0, right.0));
        let parts: Vec<_> = shards.iter().flat_map(|shard| &shard.fitted).collect();
        let fitted = parts.first().map(|first| first.joined(&parts));
        let (settings, clock) = (self.settings().clone(), self.clock().clone());
        Saved { settings, clock, latest: self.latest(), fitted, series }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Monitor {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Saved { settings, clock, latest, fitted, series } =
            Saved::<Box<str>, Track>::deserialize(deserializer)?;
        if let Some((id, _)) = series.iter().find(|(_, track)| !track.is_sound(fitted.is_some())) {
            return Err(de::Error::custom(Error::series(id, "its state is damaged")));
        }
        let rules = Rules::new(settings, clock, fitted.as_ref());
        rules
            .and_then(|rules| Self::assemble(rules, fitted, series, latest))
            .map_err(de::Error::custom)
    }
}
