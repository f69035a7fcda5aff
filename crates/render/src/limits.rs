//! Bounds on a body and on what it grows into.

/// The most bytes in a body, and in its text once arguments and variables are filled in.
pub const MAX_TEXT_BYTES: usize = 16 * 1024 * 1024;

/// The most bytes in the argument string.
pub const MAX_ARGUMENT_BYTES: usize = 2 * 1024 * 1024;

/// The most placeholders in one body.
pub const MAX_PLACEHOLDERS: usize = 100_000;

/// The most embedded commands in one body.
pub const MAX_COMMANDS: usize = 256;

/// The most bytes in one final command. Linux takes no argument over 128 KiB.
pub const MAX_COMMAND_BYTES: usize = 128_000;

/// The deepest nesting of quotes and substitutions in a command that takes a value.
pub const MAX_SHELL_NESTING: usize = 32;
