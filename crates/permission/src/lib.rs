//! Permission rules, and shell commands taken apart.
//!
//! A [`Policy`] judges a shell command, a skill or any tool call against [`Rules`]: deny first, then ask,
//! then allow. Every [`Decision`] carries its [`Cause`]. What cannot be understood is never taken to be
//! harmless. A policy does no I/O of its own: it learns about files from a [`Resolver`].
//!
//! ```
//! use skillrack_permission::{Dialect, LocalResolver, Origin, Policy, Rule, Rules, Verdict};
//!
//! let mut rules = Rules::default();
//! rules.allow.push(Rule::parse("Bash(npm test:*)", Origin::Option)?);
//! let cwd = std::env::temp_dir();
//! let policy = Policy::new(&cwd, &LocalResolver).rules(&rules);
//!
//! assert_eq!(policy.shell("npm test", Dialect::Bash).verdict, Verdict::Allow);
//! assert_eq!(policy.shell("npm test && npm publish", Dialect::Bash).verdict, Verdict::Ask);
//! # Ok::<(), skillrack_permission::RuleError>(())
//! ```

mod command_pattern;
mod decision;
mod denied_paths;
mod fault;
mod local;
mod options;
mod path_pattern;
mod path_rules;
mod policy;
mod read_only;
mod repository;
mod resolver;
mod rule;
mod shell;
mod tool;
mod wildcard;
mod windows_paths;

pub use decision::{Cause, Decision, Verdict};
pub use denied_paths::{DeniedPaths, MAX_SEARCHED_ENTRIES};
pub use fault::RuleFault;
pub use local::LocalResolver;
pub use path_rules::MAX_LISTED_ENTRIES;
pub use policy::{Policy, SkillNames};
pub use repository::RepositoryRisks;
pub use resolver::{FolderEntry, Resolver};
pub use rule::{MAX_RULE_BYTES, Origin, Rule, RuleError, Rules};
pub use shell::{Dialect, MAX_COMMAND_CHARS, MAX_COMMAND_NESTING, exit_is_failure};
