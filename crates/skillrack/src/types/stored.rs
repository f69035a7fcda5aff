//! How a saved session writes the values that have no form of their own.

use std::path::{Path, PathBuf};

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Saving must not fail on a path that is not Unicode.
pub(crate) mod path {
    use super::*;

    pub(crate) fn serialize<S: Serializer>(path: &Option<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
        path.as_deref().map(Path::to_string_lossy).serialize(serializer)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Option<PathBuf>, D::Error> {
        Option::deserialize(deserializer)
    }
}

pub(crate) mod effort {
    use skillrack_model::Effort;

    use super::*;

    pub(crate) fn serialize<S: Serializer>(
        effort: &Option<Effort>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        effort.map(Effort::as_str).serialize(serializer)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Option<Effort>, D::Error> {
        let read = |word: String| Effort::named(&word).ok_or_else(|| D::Error::custom("no such effort"));
        Option::deserialize(deserializer)?.map(read).transpose()
    }
}

/// Reads a value that may be null, but not missing: a lost key may have held a restriction.
pub(crate) fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    Option::deserialize(deserializer)
}
