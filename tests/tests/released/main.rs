//! What users wrote against earlier releases, and what they stored with them.
#![cfg(test)]

#[path = "api-0.1/mod.rs"]
mod api_0_1;
mod saved_session;
