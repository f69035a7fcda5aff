//! Finds the faults in skills, by the runtime that will load them.
//!
//! Skills are loaded through a [`Rack`](skillrack::Rack), and their commands are filled in and judged
//! as in an invocation. No command or hook of a skill runs.
//!
//! ```
//! use skillrack::{HostSkill, Mount, Rack};
//!
//! # #[tokio::main(flavor = "current_thread")] async fn main() -> skillrack::Result<()> {
//! let ship = HostSkill::new("ship", "---\nname: ship\ndescription: Ship it.\n---\n!`git push`");
//! let rack = Rack::builder(".").mount(Mount::skills("app", [ship])).open().await?;
//!
//! let findings = skillrack_check::check_session(&rack.session()).await.findings;
//! assert_eq!(findings[0].diagnostic.code, "ungranted-command");
//! # Ok(()) }
//! ```

mod changed;
mod finding;
mod fix;
mod lints;
mod marketplace;
mod paths;
mod project;
mod report;
mod starter;
mod subject;

pub use changed::affected_by;
pub use finding::{Excerpt, Finding};
pub use fix::repaired;
pub use lints::{embedded_commands, is_script, second_looks};
pub use paths::{check_paths, untrusted_path};
pub use report::Checked;
use skillrack::Session;
pub use starter::{StarterError, starter};

/// Checks all that a session can reach: settings, sources and skills, shadowed ones included.
///
/// Of a remote skill with no file on this machine, only what its listing showed is reported.
pub async fn check_session(session: &Session) -> Checked {
    let mut report = report::Report::default();
    for skill in session.skills() {
        if skill.trust() != skillrack::Trust::Remote || skill.path().is_some() {
            report.check(session, &skill, lints::Names::Shared).await;
        }
    }
    report.add_loading(session.rack().diagnostics());
    report.finish()
}
