//! `skillrack check` on a source library.

use std::io;
use std::path::Path;
use std::time::Duration;

use skillrack::Diagnostic;
use skillrack::sdk::Context;

use crate::options::Options;
use crate::own_program;

/// Returns the library's faults, among them that it crashed or took longer than `deadline`.
pub async fn faults(
    library: &Path,
    library_options: &str,
    deadline: Duration,
    options: &Options,
) -> io::Result<Vec<Diagnostic>> {
    let scratch = tempfile::tempdir()?;
    let context = Context::new(library_options)
        .with_working_dir(options.cwd())
        .with_cache_dir(scratch.path().join("cache"));
    let (library, program) = (library.to_owned(), own_program::path()?);
    let check = move || skillrack::check_library_isolated(&library, context, &program, deadline);
    Ok(tokio::task::spawn_blocking(check).await?)
}
