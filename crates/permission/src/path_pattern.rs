//! The pattern of a `Read(...)` or `Edit(...)` rule, in gitignore style.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use skillrack_model::text::normal_form;

use crate::rule::Symbol;
use crate::windows_paths;

/// Where a pattern starts.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Anchor {
    /// `//path`, or a variable that holds an absolute path.
    Absolute(PathBuf),
    /// `~/path`.
    Home,
    /// `/path`.
    Project,
    /// `./path` or `path`.
    Cwd,
}

#[derive(Debug)]
pub(crate) struct PathPattern {
    pub anchor: Anchor,
    /// The components between the anchor and the first wildcard.
    pub stem: PathBuf,
    /// How many components below the stem a match can lie.
    pub depth: usize,
    /// The rest, as written and ignoring case.
    globs: Option<[GlobSet; 2]>,
}

impl PathPattern {
    pub fn new(symbols: &[Symbol]) -> Result<Self, globset::Error> {
        use Symbol::{Value, Written};
        let (root, symbols) =
            if cfg!(windows) { windows_paths::split_pattern(symbols) } else { (None, symbols.to_vec()) };
        let symbols = &symbols[..];
        let value: String = symbols.iter().take_while(|s| matches!(s, Value(_))).map(|s| s.char()).collect();
        let after_value = &symbols[value.chars().count()..];
        let (anchor, rest) = match symbols {
            _ if root.is_some() => (Anchor::Absolute(root.unwrap_or_default().into()), symbols),
            [Written('/'), Written('/') | Value('/'), rest @ ..] => (Anchor::Absolute("/".into()), rest),
            _ if Path::new(&value).has_root() => match after_value {
                [] | [Written('/'), ..] => (Anchor::Absolute(value.into()), after_value),
                _ => (Anchor::Absolute("/".into()), symbols),
            },
            [Written('~')] => (Anchor::Home, &[][..]),
            [Written('~'), Written('/'), rest @ ..] => (Anchor::Home, rest),
            [Written('/'), rest @ ..] => (Anchor::Project, rest),
            _ => (Anchor::Cwd, symbols),
        };
        let components: Vec<_> = rest.split(|s| s.char() == '/').filter(|c| !c.is_empty()).collect();
        let text = |component: &[Symbol]| component.iter().map(|s| s.char()).collect::<String>();
        let any_depth =
            anchor == Anchor::Cwd && matches!(components[..], [only] if !matches!(&*text(only), "." | ".."));
        let is_plain = |component: &&&[Symbol]| {
            !any_depth && !component.iter().any(|s| matches!(s, Written('*' | '?' | '[' | '\\')))
        };
        let (stem, rest) = components.split_at(components.iter().take_while(is_plain).count());
        let stem = stem.iter().map(|component| text(component)).collect();
        if rest.is_empty() {
            return Ok(Self { anchor, stem, depth: 0, globs: None });
        }
        let rest: Vec<_> = rest.iter().map(|component| glob_text(component)).collect();
        let glob = format!("{}{}", if any_depth { "**/" } else { "" }, rest.join("/"));
        let depth = if glob.contains("**") { usize::MAX } else { rest.len() };
        Ok(Self { anchor, stem, depth, globs: Some([compile(&glob, false)?, compile(&glob, true)?]) })
    }

    pub fn has_wildcard(&self) -> bool {
        self.globs.is_some()
    }

    /// Whether `path`, or a folder above it, matches when the stem lies at `base`.
    pub fn matches(&self, base: &Path, path: &Path, ignore_case: bool) -> bool {
        below(base, path, ignore_case).is_some_and(|rest| {
            self.globs.as_ref().is_none_or(|globs| {
                let rest = comparable(rest.as_os_str(), ignore_case);
                Path::new(&*rest).ancestors().any(|path| globs[usize::from(ignore_case)].is_match(path))
            })
        })
    }
}

/// The rest of `path`, if it starts with `base`.
pub(crate) fn below<'p>(base: &Path, path: &'p Path, ignore_case: bool) -> Option<&'p Path> {
    let mut rest = path.components();
    let is_below = base.components().all(|wanted| {
        rest.next().is_some_and(|found| {
            found == wanted
                || comparable(found.as_os_str(), ignore_case) == comparable(wanted.as_os_str(), ignore_case)
        })
    });
    is_below.then_some(rest.as_path())
}

/// A name in Unicode's normal form, and in lower case if that is to be ignored.
fn comparable(name: &OsStr, ignore_case: bool) -> Cow<'_, OsStr> {
    let Some(text) = name.to_str() else { return name.into() };
    match normal_form(text) {
        text if ignore_case && text.contains(char::is_uppercase) => {
            Cow::Owned(text.chars().flat_map(char::to_lowercase).collect::<String>().into())
        }
        Cow::Borrowed(_) => name.into(),
        Cow::Owned(text) => Cow::Owned(text.into()),
    }
}

/// Writes an absolute path as a pattern that has no wildcard.
pub(crate) fn escape(path: &Path) -> String {
    if cfg!(windows) {
        return windows_paths::escape(&path.to_string_lossy());
    }
    let mut pattern = String::from("/");
    for c in path.to_string_lossy().chars() {
        match c {
            '*' | '?' | '[' | '\\' => pattern.extend(['\\', c]),
            _ => pattern.push(c),
        }
    }
    pattern
}

fn glob_text(component: &[Symbol]) -> String {
    let mut glob = String::new();
    for symbol in component {
        // Braces are plain characters in gitignore, but not in globset.
        if matches!(symbol, Symbol::Value('*' | '?' | '[' | '\\')) || matches!(symbol.char(), '{' | '}') {
            glob.push('\\');
        }
        glob.push(symbol.char());
    }
    glob
}

fn compile(glob: &str, ignore_case: bool) -> Result<GlobSet, globset::Error> {
    let glob = GlobBuilder::new(&comparable(glob.as_ref(), ignore_case).to_string_lossy())
        .literal_separator(true)
        .backslash_escape(true)
        .allow_unclosed_class(true)
        .case_insensitive(ignore_case)
        .build()?;
    GlobSetBuilder::new().add(glob).build()
}
