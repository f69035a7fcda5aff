//! `skillrack serve`, as clients on standard input and on HTTP meet it.
#![cfg(test)]

mod agents;
mod changes;
mod client;
mod extension;
mod hidden;
mod http;
mod own_source;
#[cfg(feature = "peer-tests")]
mod peers;
mod shortcut;
mod tools;
