//! Tests over real processes.

#[cfg(all(unix, feature = "acp"))]
mod acp;
#[cfg(all(target_os = "linux", feature = "peer-tests"))]
mod bubblewrap;
mod hook;
#[cfg(unix)]
mod local;
#[cfg(all(unix, feature = "peer-tests"))]
mod powershell;
#[cfg(unix)]
mod support;
