//! Saving values whose type is hidden behind a trait.

use std::any::{Any, TypeId};
use std::sync::{Arc, PoisonError, RwLock};

use serde::de::{DeserializeOwned, Error as _};
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The names under which the implementations of the trait object `T` are saved and found again.
pub struct Registry<T: ?Sized> {
    /// The function with which users register a type, for messages.
    register_with: &'static str,
    entries: RwLock<Vec<Arc<Entry<T>>>>,
}

type Load<T> = dyn Fn(&[u8]) -> Result<Arc<T>, String> + Send + Sync;

struct Entry<T: ?Sized> {
    name: String,
    type_id: TypeId,
    save: fn(&dyn Any) -> Result<Vec<u8>, String>,
    load: Box<Load<T>>,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    kind: String,
    #[serde(with = "serde_bytes")]
    state: Vec<u8>,
}

impl<T: ?Sized + 'static> Registry<T> {
    /// An empty registry, which users add to by calling the function named `register_with`.
    pub const fn new(register_with: &'static str) -> Self {
        Self { register_with, entries: RwLock::new(Vec::new()) }
    }

    /// Names the type `C`. Doing so again changes nothing.
    ///
    /// # Panics
    /// If another type has this name, since a file would then load as the wrong type.
    pub fn register<C: Any + Serialize + DeserializeOwned>(
        &self,
        name: &str,
        erase: fn(C) -> Arc<T>,
    ) {
        let mut entries = self.entries.write().unwrap_or_else(PoisonError::into_inner);
        if let Some(entry) = entries.iter().find(|entry| entry.name == name) {
            assert!(entry.type_id == TypeId::of::<C>(), "another type is registered as {name:?}");
            return;
        }
        let save = |value: &dyn Any| {
            let mut state = Vec::new();
            let value: &C =
                value.downcast_ref().ok_or("the value is not of its registered type")?;
            ciborium::into_writer(value, &mut state).map_err(|error| match error {
                ciborium::ser::Error::Value(message) => message,
                ciborium::ser::Error::Io(error) => error.to_string(),
            })?;
            Ok(state)
        };
        let load = move |state: &[u8]| {
            ciborium::from_reader(state).map(erase).map_err(|error| match error {
                ciborium::de::Error::Semantic(_, message) => message,
                _ => "the saved state is damaged".to_owned(),
            })
        };
        entries.push(Arc::new(Entry {
            name: name.to_owned(),
            type_id: TypeId::of::<C>(),
            save,
            load: Box::new(load),
        }));
    }

    /// Writes `value` under its registered name; an error that shows `type_name` if it has none.
    pub fn save<S: Serializer>(
        &self,
        value: &dyn Any,
        type_name: &str,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        let entry = self.find(|entry| entry.type_id == value.type_id()).ok_or_else(|| {
            S::Error::custom(format!(
                "{type_name} has no name to be saved under: give it one with `{}`",
                self.register_with
            ))
        })?;
        Saved { kind: entry.name.clone(), state: (entry.save)(value).map_err(S::Error::custom)? }
            .serialize(serializer)
    }

    /// Reads what [`save`](Self::save) wrote.
    pub fn load<'de, D: Deserializer<'de>>(&self, deserializer: D) -> Result<Arc<T>, D::Error> {
        let Saved { kind, state } = Saved::deserialize(deserializer)?;
        let entry = self.find(|entry| entry.name == kind).ok_or_else(|| {
            D::Error::custom(format!(
                "no type is registered as {kind:?}: call `{}` before loading",
                self.register_with
            ))
        })?;
        (entry.load)(&state).map_err(D::Error::custom)
    }

    /// The lock is released before the entry is used, since values nest.
    fn find(&self, matches: impl Fn(&Entry<T>) -> bool) -> Option<Arc<Entry<T>>> {
        self.entries
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .iter()
            .find(|entry| matches(entry))
            .cloned()
    }
}
