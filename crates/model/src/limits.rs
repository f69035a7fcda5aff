//! The limits on what is read. Each is far above what real files need.

/// The largest header, in bytes of UTF-8. A skill with a larger one does not load.
pub const MAX_HEADER_BYTES: usize = 64 * 1024;

/// The deepest nesting of lists and maps in a header. A skill with deeper ones does not load.
pub const MAX_YAML_DEPTH: usize = 32;

/// The most YAML values in a header, with aliases expanded. A skill with more does not load.
pub const MAX_YAML_NODES: usize = 10_000;

/// The most bytes of text that a header's anchors and aliases may copy. Past it, the skill does not load.
pub const MAX_ALIAS_BYTES: usize = 256 * 1024;

/// The most patterns in `paths`, with braces expanded. A skill with more does not load.
pub const MAX_PATH_PATTERNS: usize = 1024;

/// The longest pattern in `paths`, in bytes. A skill with a longer one does not load.
pub const MAX_PATH_PATTERN_BYTES: usize = 1024;

/// The longest hook matcher, in bytes. A hook with a longer one is skipped.
pub const MAX_MATCHER_BYTES: usize = 4096;

/// The most parts of a hook matcher, with its counted repetitions written out. A hook with more is skipped.
pub const MAX_MATCHER_PARTS: usize = 10_000;

/// The most warnings reported for one header; a last one counts the rest.
pub const MAX_DIAGNOSTICS: usize = 50;
