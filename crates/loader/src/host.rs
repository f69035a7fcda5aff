//! The host's ends of a library's callbacks. No panic leaves them, since it would unwind into the library.

use std::sync::OnceLock;

use skillrack_abi::level;
use skillrack_sdk::__boundary::contain;
use skillrack_sdk::{Context, Error, Listing, Problem, Result};
use tracing::Level;

use crate::isolated::host_link;

/// The `tracing` target of everything that a loaded library logs.
const TARGET: &str = "skillrack::source";

/// A level must be a constant where `tracing` takes it.
macro_rules! at_level {
    ($number:expr, $macro:ident $(, $($rest:tt)*)?) => {
        match $number {
            level::ERROR => tracing::$macro!(target: TARGET, Level::ERROR $(, $($rest)*)?),
            level::WARN => tracing::$macro!(target: TARGET, Level::WARN $(, $($rest)*)?),
            level::INFO => tracing::$macro!(target: TARGET, Level::INFO $(, $($rest)*)?),
            level::DEBUG => tracing::$macro!(target: TARGET, Level::DEBUG $(, $($rest)*)?),
            _ => tracing::$macro!(target: TARGET, Level::TRACE $(, $($rest)*)?),
        }
    };
}

/// Serves `log` and `changed`.
#[derive(Clone)]
pub(crate) struct Host {
    source: String,
    /// Absent for a library as a whole, which only logs.
    context: Option<Context>,
}

impl Host {
    pub(crate) fn new(source: &str, context: Option<Context>) -> Self {
        Self { source: source.to_owned(), context }
    }

    pub(crate) fn logs(&self, level: u32) -> bool {
        if let Some(link) = host_link() {
            return link.logs(level);
        }
        contain("the log", || Ok(at_level!(level, event_enabled))).unwrap_or(false)
    }

    pub(crate) fn log(&self, level: u32, module: &str, message: &str) {
        if let Some(link) = host_link() {
            return link.log(level, module, message);
        }
        // A log that panics leaves nowhere to say so.
        let _ = contain("the log", || {
            at_level!(level, event, source = self.source, module, "{message}");
            Ok(())
        });
    }

    pub(crate) fn changed(&self) {
        self.guard("the host's change callback", || self.context.iter().for_each(Context::changed));
    }

    /// For the outcome of a call that has nobody to return it to.
    pub(crate) fn log_failure(&self, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.log(level::ERROR, module_path!(), &error.to_string());
        }
    }

    fn guard(&self, what: &str, call: impl FnOnce()) {
        self.log_failure(contain(what, || {
            call();
            Ok(())
        }));
    }
}

impl Drop for Host {
    // A Rust library drops its `Host`, and with it whatever the change callback owns.
    fn drop(&mut self) {
        let context = self.context.take();
        self.guard("dropping the host's change callback", || drop(context));
    }
}

/// Serves one listing, and keeps a panic of the host's sink until the library has returned.
pub(crate) struct Receiver<'a> {
    listing: Listing<'a>,
    panic: OnceLock<Error>,
}

impl<'a> Receiver<'a> {
    pub(crate) fn new(listing: &Listing<'a>) -> Self {
        Self { listing: *listing, panic: OnceLock::new() }
    }

    pub(crate) fn deliver(&self, deliver: impl FnOnce(&Listing<'a>)) {
        let outcome = contain("the host's listing", || {
            deliver(&self.listing);
            Ok(())
        });
        if let Err(error) = outcome {
            self.panic.get_or_init(|| error);
        }
    }

    pub(crate) fn finish(&self) -> Result<()> {
        self.panic.get().cloned().map_or(Ok(()), Err)
    }
}

/// Reports an entry of a kind that a later version added.
pub(crate) fn unknown_kind(name: &str, kind: u32) -> Problem {
    Problem::warning(
        "unknown-entry-kind",
        format!("{name:?} is skipped: this host does not know its kind ({kind})"),
    )
    .with_hint("a newer skillrack may load it")
}
