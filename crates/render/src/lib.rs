//! Turns a skill's body into a prompt, and a catalog into a listing.
//!
//! A body is parsed once into a [`Template`]. Filling it gives the final command lines; the caller
//! permits and runs them, and hands their output back. Arguments, variables and output are never
//! scanned, so none of them can add a placeholder or a command. Nothing here does any I/O.
//!
//! ```
//! use skillrack_render::{Arguments, Dialect, Syntax, Template, tidy_output};
//!
//! let syntax = Syntax::new().shell(Some(Dialect::Bash));
//! let template = Template::parse("Review $0: !`git log $0`", &syntax)?;
//! let filled = template.fill(&Arguments::parse("'a; b'"), &|_| None)?;
//! assert_eq!(filled.commands(), ["git log 'a; b'"]);
//! assert_eq!(filled.finish(&[tidy_output("fix typo\n", false)]), "Review a; b: fix typo");
//! # Ok::<(), skillrack_render::RenderError>(())
//! ```

mod arguments;
mod error;
mod fill;
mod limits;
mod listing;
mod markers;
mod markup;
mod output;
mod placeholder;
mod quote;
mod template;

pub use arguments::Arguments;
pub use error::{Hazard, RenderError};
pub use fill::{Filled, expand_in_command, expand_variables};
pub use limits::{
    MAX_ARGUMENT_BYTES, MAX_COMMAND_BYTES, MAX_COMMANDS, MAX_PLACEHOLDERS, MAX_SHELL_NESTING, MAX_TEXT_BYTES,
};
pub use listing::{Format, ListEntry, ListOptions, Listed, Listing, list, list_favouring};
pub use markers::Enclosure;
pub use markup::escape_markup;
pub use output::{NO_OUTPUT, OUTPUT_CUT, SHELL_DISABLED, tidy_output};
pub use placeholder::{Placeholder, PlaceholderKind};
pub use quote::Dialect;
pub use template::{Command, Syntax, Template};
