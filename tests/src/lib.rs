//! What the end-to-end tests share.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a failure here is a failed test")]

mod agents;
mod guide;
mod http;
mod lifeline;
mod model;
mod opencode;
mod sandbox;
#[cfg(unix)]
mod unruly;

pub use agents::CodingAgent;
pub use guide::run_guide;
pub use http::{HttpRequest, HttpServer};
pub use lifeline::{Lifeline, patiently};
pub use model::{DUMMY_KEY, ModelServer, Reply};
pub use opencode::{OwnNetwork, in_own_network, peer};
pub use sandbox::{Finished, Sandbox, dist, skill_text};
#[cfg(unix)]
pub use unruly::{Unruly, UnrulyAnswer, eventually};

#[cfg(doctest)]
#[doc = include_str!("../../docs/isolation.md")]
struct IsolationManual;

#[cfg(doctest)]
#[doc = include_str!("../../docs/embedding.md")]
struct EmbeddingManual;

#[cfg(doctest)]
#[doc = include_str!("../../docs/guides/agent.md")]
struct AgentGuide;

#[cfg(doctest)]
#[doc = include_str!("../../docs/forks.md")]
struct ForksManual;

#[cfg(doctest)]
#[doc = include_str!("../../docs/sandbox.md")]
struct SandboxManual;

#[cfg(doctest)]
#[allow(rustdoc::invalid_codeblock_attributes, reason = "other tests read a block's `file=`")]
#[doc = include_str!("../../README.md")]
struct Readme;
