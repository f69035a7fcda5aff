//! A host that uses the whole public API of release 0.1. Never edit it: if it stops compiling, so do users' programs.
//!
//! Most of it is checked by the compiler alone. Each function calls the one that it is named for.
#![allow(dead_code, unused_imports, clippy::all, reason = "it is frozen, and most of it is never run")]

/// Requires that a type has these traits.
macro_rules! is {
    ($name:ty: $($traits:tt)+) => {
        const _: fn() = || {
            fn has<T: $($traits)+>() {}
            has::<$name>();
        };
    };
}

/// Requires that a struct has these public fields.
macro_rules! fields {
    ($name:ident $(<$life:lifetime>)? { $($field:ident: $kind:ty),* $(,)? }) => {
        const _: () = {
            fn read $(<$life>)? (it: &$name $(<$life>)?) {
                $(let _: &$kind = &it.$field;)*
            }
        };
    };
}

mod conversation;
mod headers;
mod programs;
mod racks;
mod sdk;
mod serve;
mod sessions;

/// The types of other crates that appear in the API.
mod outside {
    pub use std::borrow::Cow;
    pub use std::collections::BTreeMap;
    pub use std::convert::Infallible;
    pub use std::ffi::{OsStr, OsString};
    pub use std::fmt::{Debug, Display};
    pub use std::hash::Hash;
    pub use std::io;
    pub use std::net::SocketAddr;
    pub use std::path::{Path, PathBuf};
    pub use std::str::FromStr;
    pub use std::sync::Arc;
    pub use std::time::Duration;

    pub use serde::de::DeserializeOwned;
    pub use serde_json::{Map, Value};
    pub use tokio::io::{AsyncRead, AsyncWrite};
}
