//! Serves a skillrack catalog over the Model Context Protocol.
//!
//! A client gets the skills by three routes: the Skills extension, tools, and prompts. The first two
//! hold what the model may invoke, and prompts hold what the user may.
//!
//! ```
//! use skillrack::{HostSkill, Mount, Rack};
//! use skillrack_serve::{Http, Server};
//!
//! # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let greet = HostSkill::new("greet", "Say hello.");
//! let rack = Rack::builder(".").mount(Mount::skills("app", [greet])).open().await?;
//!
//! let listener = Http::new("127.0.0.1:0".parse()?).bind()?;
//! assert!(listener.url().ends_with("/mcp"));
//! tokio::spawn(Server::new(&rack).serve_http(listener));
//! # Ok(()) }
//! ```

mod agents;
mod error;
mod extension;
mod handler;
mod http;
mod line_transport;
mod listing;
mod notices;
mod owned_work;
mod page;
mod prompts;
mod served_skills;
mod server;
mod tools;
mod uri;

pub use error::Error;
pub use http::{Http, Listener};
pub use server::Server;

/// The largest request, on either transport.
const MAX_REQUEST_BYTES: usize = 1 << 20;

/// The provider of the skills that came over MCP themselves.
const MCP_SOURCE: &str = "mcp";
