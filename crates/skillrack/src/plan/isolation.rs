//! Decides which libraries run in a process of their own, and which program runs them.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

use super::standard::IDS;
use crate::settings::{Environment, Places};
use crate::source::{Mount, ProviderCode};

/// What the host has said about isolation as a whole.
#[derive(Clone, Debug, Default)]
pub(crate) struct IsolationDefaults {
    /// Whether a library that is not skillrack's own is isolated, unless its mount says otherwise.
    pub(crate) is_on: bool,
    pub(crate) program: Option<PathBuf>,
}

impl IsolationDefaults {
    /// Fills in what a library's mount leaves open. It looks at files, so it blocks.
    pub(crate) fn apply(&self, mount: &mut Mount, places: &Places) {
        let Some(file) = mount.code.file() else { return };
        let environment = &places.environment;
        mount.isolated = mount.isolated.or_else(|| Some(self.is_on && !is_of_release(file, environment)));
        let of_release =
            || Some(environment.release_dir.as_ref()?.join(format!("bin/skillrack{EXE_SUFFIX}")));
        let named = self.program.as_ref().map(|program| places.cwd.join(program));
        mount.isolation_program = named.or_else(|| of_release().filter(|program| program.is_file()));
    }
}

fn is_of_release(file: &Path, environment: &Environment) -> bool {
    let named_alike =
        IDS.into_iter().chain(["git"]).filter(|id| file.ends_with(crate::source::file_name(id)));
    named_alike.filter_map(|id| ProviderCode::release_file(id, environment)).any(|own| {
        own == file
            || dunce::canonicalize(own).is_ok_and(|own| dunce::canonicalize(file).is_ok_and(|it| it == own))
    })
}
