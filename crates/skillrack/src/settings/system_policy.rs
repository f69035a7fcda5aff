//! Managed settings that the system keeps: in a configuration profile on macOS, and in the registry on Windows.
//!
//! A change in the registry is not watched.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use skillrack_json::is_absent;

const PROFILES_FOLDER: &str = "/Library/Managed Preferences";
const PROFILE: &str = "com.anthropic.claudecode.plist";
const REGISTRY_KEY: &str = r"SOFTWARE\Policies\ClaudeCode";
const REGISTRY_VALUE: &str = "Settings";

/// One place where the system may keep managed settings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum SystemPolicy {
    Profile(PathBuf),
    MachineRegistry,
    /// The user can write to this one.
    UserRegistry,
}

impl SystemPolicy {
    /// Returns this system's places, weakest first.
    pub(super) fn places(user: Option<&str>) -> Vec<Self> {
        if cfg!(target_os = "macos") {
            let folder = Path::new(PROFILES_FOLDER);
            let folders = [folder.to_owned()].into_iter().chain(user.map(|user| folder.join(user)));
            folders.map(|folder| Self::Profile(folder.join(PROFILE))).collect()
        } else if cfg!(windows) {
            vec![Self::MachineRegistry, Self::UserRegistry]
        } else {
            Vec::new()
        }
    }

    /// Returns what messages call it. That of a registry value is not absolute, and is no file.
    pub(super) fn path(&self) -> PathBuf {
        match self {
            Self::Profile(path) => path.clone(),
            Self::MachineRegistry => format!(r"HKLM\{REGISTRY_KEY}\{REGISTRY_VALUE}").into(),
            Self::UserRegistry => format!(r"HKCU\{REGISTRY_KEY}\{REGISTRY_VALUE}").into(),
        }
    }

    /// Returns its settings as JSON, or `None` if it has none.
    pub(super) fn read(&self) -> io::Result<Option<Vec<u8>>> {
        let json = match self {
            Self::Profile(path) => match path.symlink_metadata() {
                Ok(_) => return profile_as_json(path).map(Some),
                Err(cause) => Err(cause),
            },
            Self::MachineRegistry | Self::UserRegistry => self.registry_value().map(String::into_bytes),
        };
        json.map(Some).or_else(|cause| if is_absent(&cause) { Ok(None) } else { Err(cause) })
    }

    #[cfg(windows)]
    fn registry_value(&self) -> io::Result<String> {
        let hive = if *self == Self::UserRegistry { winreg::HKCU } else { winreg::HKLM };
        hive.open_subkey(REGISTRY_KEY)?.get_value(REGISTRY_VALUE)
    }

    #[cfg(not(windows))]
    fn registry_value(&self) -> io::Result<String> {
        Err(io::ErrorKind::NotFound.into())
    }
}

/// A property list may be binary, and `plutil` is part of macOS.
fn profile_as_json(path: &Path) -> io::Result<Vec<u8>> {
    let mut plutil = Command::new("/usr/bin/plutil");
    let output = plutil.args(["-convert", "json", "-o", "-"]).arg(path).stdin(Stdio::null()).output()?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    Err(io::Error::other(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim().to_owned()))
}
