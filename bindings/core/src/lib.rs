//! What the Python and Node packages share: skillrack's API as JSON in, JSON out.
//!
//! A package starts an [`Engine`], and calls methods by name on its [root](Engine::root) and on the
//! [`Object`]s that come back. Arguments are one JSON object, in which `null` means "not given" and an
//! unknown key is an error. Whatever is written in the host's language is reached through a [`Host`].
//!
//! | Object | [At once](Object::call_now) | [Awaited](Object::call) |
//! |---|---|---|
//! | root | `pool`, `tools`, `version` | `open` |
//! | pool | | `open`, `close` |
//! | rack | `session`, `subscribe`, `cwd`, `sources`, `diagnostics`, `source_changed` | `restore`, `prepare_search`, `load_all`, `reload`, `add_source`, `replace_source`, `remove_source`, `set_priority`, `close` |
//! | events | `close` | `next` |
//! | session | `id`, `skills`, `skill`, `listing`, `system_prompt`, `begin_turn`, `end_turn`, `forget_prompts`, `open_requests`, `save` | `listing_for`, `search`, `suggest`, `touch`, `invoke`, `dry_run`, `call_tool`, `check_tool`, `after_tool`, `fire`, `answer`, `contents`, `files`, `read_file`, `before_step`, `after_step` |
//! | fork | `session`, `cancel` | `run`, and while that runs `permit`, `tool_finished`, `progress` |

mod adapter;
mod callbacks;
mod engine;
mod error;
mod fork;
mod json;
mod object;
mod options;
mod rack;
mod session;
mod source;

pub use callbacks::Host;
pub use engine::Engine;
pub use error::{Error, Result};
pub use object::{Canceller, Object, Reply};
pub use skillrack::BoxFuture;
