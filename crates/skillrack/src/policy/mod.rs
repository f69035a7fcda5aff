//! What a skill may do, and whether a call may go ahead. Everything here is pure: it reads no file, takes
//! no lock and asks nobody.

mod capabilities;
mod remote_gate;
mod skill_call;
#[cfg(test)]
mod tests;
mod tool_call;
mod tool_mapping;
mod unreadable_settings;

pub(crate) use capabilities::{Capabilities, Effects, SessionLimits, Standing};
pub(crate) use remote_gate::{RemoteGate, RemoteVersion};
pub(crate) use skill_call::SkillCall;
pub(crate) use tool_call::ToolFacts;
pub use tool_mapping::ToolMapping;
pub(crate) use unreadable_settings::ask_if_unreadable;
