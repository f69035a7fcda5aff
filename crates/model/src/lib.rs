//! What a skill is: header reading, hooks and diagnostics.
//!
//! Everything here is pure: bytes go in, and values come out with diagnostics. A header is read as its
//! author meant it wherever that is clear, and a restriction that cannot be read holds.
//!
//! ```
//! let file = skillrack_model::read_skill(b"---\ndescription: Use when: baking\nallowedTools: Read, Grep\n---\nBake.")?;
//! assert_eq!(file.header.description, "Use when: baking");
//! assert_eq!(file.header.allowed_tools, ["Read", "Grep"]);
//! assert_eq!(file.body, "Bake.");
//! assert_eq!(file.diagnostics[0].code, "repaired-yaml");
//! # Ok::<(), skillrack_model::Diagnostic>(())
//! ```

mod diagnostic;
mod fields;
mod header;
mod hooks;
mod json;
mod key;
mod layout;
pub mod limits;
mod lines;
mod openai_yaml;
mod pattern;
mod read;
pub mod runners;
#[cfg(feature = "serde")]
mod serialize;
mod spelling;
mod split;
mod standard;
pub mod text;
mod yaml;

pub use diagnostic::{Diagnostic, Severity};
pub use header::{Context, Effort, Header, Shell};
pub use hooks::{
    Hook, HookAction, HookEvent, HookFault, LostHooks, UnknownEvent, read_hooks, read_hooks_with_faults,
};
pub use json::read_json;
pub use key::{canonical_key, known_keys};
pub use openai_yaml::allows_implicit_invocation;
pub use pattern::Pattern;
pub use read::{Head, SkillFile, read_head, read_skill, readers_agree, takes_fast_path};
pub use standard::{normalised, standard_name_fault, strict_header_json};
