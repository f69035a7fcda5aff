//! JSON as people type it: keys in any case, and booleans in quotes.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, IntoDeserializer, MapAccess, Visitor};
use serde::{Deserialize, forward_to_deserialize_any};
use serde_json::Value;

use crate::Object;

/// Returns a key without its case and separators.
pub fn letters(key: &str) -> String {
    key.replace(['-', '_'], "").to_ascii_lowercase()
}

/// Compares two keys across case, `-` and `_`.
pub fn same_key(left: &str, right: &str) -> bool {
    letter_bytes(left).eq(letter_bytes(right))
}

/// Finds a key whatever its case and separators. The exact spelling wins, and null is as if absent.
pub fn find<'v>(object: &'v Object, key: &str) -> Option<&'v Value> {
    let spelt_otherwise = || object.keys().filter(|name| same_key(name, key)).min();
    object.get(key).or_else(|| object.get(spelt_otherwise()?)).filter(|value| !value.is_null())
}

/// Reads `true` or `"true"`.
pub fn boolean(value: &Value) -> Option<bool> {
    value.as_bool().or_else(|| value.as_str()?.trim().to_lowercase().parse().ok())
}

/// A struct whose own keys match whatever their case and separators. The keys of a map stay as written.
#[derive(Clone, Debug, Default)]
pub struct AnyCase<T>(pub T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for AnyCase<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::deserialize(Respelling { inner: deserializer, fields: &[] }).map(Self)
    }
}

/// Reads a struct's field as [`boolean`] does. Null is as if absent.
pub fn deserialize_boolean<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<bool>, D::Error> {
    let Some(value) = Option::<Value>::deserialize(deserializer)? else { return Ok(None) };
    boolean(&value).map(Some).ok_or_else(|| Error::custom("expected true or false"))
}

/// Stands in for a deserializer, its visitor and its map in turn. Going by a `Value` would lose the lines.
struct Respelling<T> {
    inner: T,
    fields: &'static [&'static str],
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Respelling<D> {
    type Error = D::Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.inner.deserialize_any(visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.inner.deserialize_struct(name, fields, Respelling { inner: visitor, fields })
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Respelling<V> {
    type Value = V::Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.expecting(formatter)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<V::Value, A::Error> {
        self.inner.visit_map(Respelling { inner: map, fields: self.fields })
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Respelling<A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, A::Error> {
        let Some(key) = self.inner.next_key::<String>()? else { return Ok(None) };
        let field = self.fields.iter().copied().find(|field| same_key(field, &key));
        seed.deserialize(field.unwrap_or(&key).into_deserializer()).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.inner.next_value_seed(seed)
    }
}

fn letter_bytes(key: &str) -> impl Iterator<Item = u8> {
    key.bytes().filter(|byte| !matches!(byte, b'-' | b'_')).map(|byte| byte.to_ascii_lowercase())
}
