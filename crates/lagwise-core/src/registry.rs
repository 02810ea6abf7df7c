//! Saving values whose type is hidden behind a trait.

use std::any::{Any, TypeId};
use std::sync::{Arc, PoisonError, RwLock};

use serde::de::{DeserializeOwned, Error as _};
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The names under which models, learners, stages or features are saved and found again.
pub struct Registry<V> {
    /// The function with which users register a type, for messages.
    register_with: &'static str,
    entries: RwLock<Vec<(String, TypeId, Arc<V>)>>,
}

impl<V> Registry<V> {
    /// An empty registry, which users add to by calling the function named `register_with`.
    pub const fn new(register_with: &'static str) -> Self {
        Self { register_with, entries: RwLock::new(Vec::new()) }
    }

    /// Gives a name to a type. Doing so again replaces the value.
    ///
    /// # Panics
    /// If another type has this name, since a file would then load as the wrong type.
    pub fn insert(&self, name: &str, type_id: TypeId, value: V) {
        let mut entries = self.entries.write().unwrap_or_else(PoisonError::into_inner);
        let Some(entry) = entries.iter_mut().find(|entry| entry.0 == name) else {
            return entries.push((name.to_owned(), type_id, Arc::new(value)));
        };
        assert!(entry.1 == type_id, "another type is registered as {name:?}");
        entry.2 = Arc::new(value);
    }

    /// The value of a name, or a message that says how to register it.
    pub fn get(&self, name: &str) -> Result<Arc<V>, String> {
        let found = self.find(|entry, _| entry == name).map(|(_, value)| value);
        found.ok_or_else(|| {
            format!("nothing is registered as {name:?}: call `{}` first", self.register_with)
        })
    }

    /// The lock is released before the entry is used, since values nest.
    fn find(&self, matches: impl Fn(&str, TypeId) -> bool) -> Option<(String, Arc<V>)> {
        let entries = self.entries.read().unwrap_or_else(PoisonError::into_inner);
        let (name, _, value) = entries.iter().find(|entry| matches(&entry.0, entry.1))?;
        Some((name.clone(), value.clone()))
    }
}

type Save = fn(&dyn Any) -> Result<Vec<u8>, String>;
type Load<T> = dyn Fn(&[u8]) -> Result<Arc<T>, String> + Send + Sync;

/// How one implementation of the trait object `T` becomes CBOR, and comes back.
pub struct Codec<T: ?Sized> {
    save: Save,
    load: Box<Load<T>>,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    kind: String,
    #[serde(with = "serde_bytes")]
    state: Vec<u8>,
}

impl<T: ?Sized + 'static> Registry<Codec<T>> {
    /// Names the type `C`, as [`insert`](Self::insert) does.
    pub fn register<C: Any + Serialize + DeserializeOwned>(
        &self,
        name: &str,
        erase: fn(C) -> Arc<T>,
    ) {
        let save = |value: &dyn Any| {
            let mut state = Vec::new();
            ciborium::into_writer(&value.downcast_ref::<C>(), &mut state).map_err(|error| {
                match error {
                    ciborium::ser::Error::Value(message) => message,
                    ciborium::ser::Error::Io(error) => error.to_string(),
                }
            })?;
            Ok(state)
        };
        self.insert(name, TypeId::of::<C>(), Codec { save, load: loader(erase) });
    }

    /// Names a type that is loaded, but never saved.
    pub(crate) fn register_retired<C: Any + DeserializeOwned>(
        &self,
        name: &str,
        migrate: impl Fn(C) -> Arc<T> + Send + Sync + 'static,
    ) {
        let save = |_: &dyn Any| Err("its type is retired".to_owned());
        self.insert(name, TypeId::of::<C>(), Codec { save, load: loader(migrate) });
    }

    /// Writes `value` under its registered name; an error that shows `type_name` if it has none.
    pub fn save<S: Serializer>(
        &self,
        value: &dyn Any,
        type_name: &str,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        let (kind, codec) =
            self.find(|_, type_id| type_id == value.type_id()).ok_or_else(|| {
                S::Error::custom(format!(
                    "{type_name} has no name to be saved under: give it one with `{}`",
                    self.register_with
                ))
            })?;
        Saved { kind, state: (codec.save)(value).map_err(S::Error::custom)? }.serialize(serializer)
    }

    /// Reads what [`save`](Self::save) wrote.
    pub fn load<'de, D: Deserializer<'de>>(&self, deserializer: D) -> Result<Arc<T>, D::Error> {
        let Saved { kind, state } = Saved::deserialize(deserializer)?;
        self.get(&kind).and_then(|codec| (codec.load)(&state)).map_err(D::Error::custom)
    }
}

fn loader<T: ?Sized, C: DeserializeOwned>(
    erase: impl Fn(C) -> Arc<T> + Send + Sync + 'static,
) -> Box<Load<T>> {
    Box::new(move |state| {
        ciborium::from_reader(state).map(&erase).map_err(|error| match error {
            ciborium::de::Error::Semantic(_, message) => message,
            _ => "the saved state is damaged".to_owned(),
        })
    })
}
