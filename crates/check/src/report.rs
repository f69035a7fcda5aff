//! Gathers findings from several racks, each file once.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use skillrack::{Diagnostic, Session, Skill};
use skillrack_discovery::{MAX_JSON_BYTES, read_text};

use crate::lints::{self, Names};
use crate::{Excerpt, Finding};

/// The outcome of a check.
#[derive(Debug)]
#[non_exhaustive]
pub struct Checked {
    /// The faults, by file and line.
    pub findings: Vec<Finding>,
    /// How many skills and commands were checked.
    pub skills: usize,
    /// A warning for each reason why Claude Code, Codex or Gemini CLI cannot see a skill. `findings` has
    /// only those that are likely to be a surprise.
    pub unseen: Vec<Finding>,
}

impl Checked {
    /// Makes every one of [`unseen`](Self::unseen) a finding.
    pub fn require_every_agent(&mut self) {
        let codes: HashSet<_> = self.unseen.iter().map(|finding| &finding.diagnostic.code).collect();
        self.findings.retain(|finding| !codes.contains(&finding.diagnostic.code));
        self.findings.append(&mut self.unseen);
        self.findings.sort_by(|a, b| place(a).cmp(&place(b)));
    }
}

#[derive(Default)]
pub(crate) struct Report {
    skills: usize,
    findings: Vec<Finding>,
    unseen: Vec<Finding>,
    /// The codes to leave out, by the real path of the skill's file.
    ignored: HashMap<PathBuf, Vec<String>>,
    /// The real paths of the skills that have been checked.
    files: HashSet<PathBuf>,
}

impl Report {
    /// Checks a skill, unless its file has been checked under another name.
    pub async fn check(&mut self, session: &Session, skill: &Skill, names: Names) {
        if skill.path().is_none_or(|path| self.files.insert(real(path))) {
            self.skills += 1;
            let lints::Linted { mut findings, mut unseen, ignored } = lints::all(session, skill, names).await;
            let is_wanted = |diagnostic: &Diagnostic| !ignored.iter().any(|code| *code == diagnostic.code);
            findings.retain(|finding| is_wanted(&finding.diagnostic));
            unseen.retain(|cause| is_wanted(&cause.warning));
            self.findings.extend(findings);
            for cause in unseen {
                self.unseen.push(cause.warning.clone().into());
                if let Some(severity) = cause.unasked {
                    let mut finding = Finding::from(cause.warning);
                    finding.diagnostic.severity = severity;
                    self.findings.push(finding);
                }
            }
            self.ignored
                .extend(skill.path().filter(|_| !ignored.is_empty()).map(|path| (real(path), ignored)));
        }
    }

    pub fn has_checked(&self, file: &Path) -> bool {
        self.files.contains(&real(file))
    }

    pub fn add(&mut self, findings: impl IntoIterator<Item = Finding>) {
        self.findings.extend(findings);
    }

    /// Adds what arose in loading. What a skill's own check has found as well is dropped at the end.
    pub fn add_loading(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        let mut manifest = (PathBuf::new(), Vec::new());
        for mut diagnostic in diagnostics {
            if diagnostic.hint.is_none() {
                diagnostic.hint = usual_fix(&diagnostic.code).map(Into::into);
            }
            let place = diagnostic.path.as_ref().zip(diagnostic.line).filter(|(path, _)| is_manifest(path));
            let excerpt = place.and_then(|(path, line)| {
                if manifest.0 != *path {
                    let text = read_text(path, MAX_JSON_BYTES).unwrap_or_default();
                    manifest = (path.clone(), text.lines().map(|line| Excerpt::of(line, None)).collect());
                }
                manifest.1.get((line as usize).checked_sub(1)?).cloned()
            });
            self.findings.push(Finding { diagnostic, excerpt });
        }
    }

    pub fn finish(mut self) -> Checked {
        let mut seen = HashSet::new();
        // Links give one file several paths.
        self.findings.retain(|Finding { diagnostic: it, .. }| {
            let file =
                it.path.as_deref().map(|path| if it.line.is_some() { real(path) } else { path.into() });
            seen.insert((file, it.line, it.code.clone(), it.message.clone(), it.hint.clone()))
        });
        if !self.ignored.is_empty() {
            self.findings.retain(|Finding { diagnostic, .. }| {
                let codes = diagnostic.path.as_ref().and_then(|path| self.ignored.get(&real(path)));
                !codes.is_some_and(|codes| codes.iter().any(|code| *code == diagnostic.code))
            });
        }
        self.findings.sort_by(|a, b| place(a).cmp(&place(b)));
        Checked { findings: self.findings, skills: self.skills, unseen: self.unseen }
    }
}

/// For the faults in loading that come without one.
fn usual_fix(code: &str) -> Option<&'static str> {
    Some(match code {
        "missing-path" | "missing-folder" => "mend the path",
        "not-markdown" => "name a .md file, a folder or a source library",
        "not-a-file" => "put a regular file in its place",
        "unreadable-file" | "unreadable-folder" => "check its permissions",
        "bad-rule" => "mend the rule, or remove it",
        "bad-pattern" => "write the pattern as in a .gitignore",
        "plugin-unnamed" => "add a `name` to the manifest",
        _ => return None,
    })
}

/// Findings with no file keep their order, which is by skill.
fn place(finding: &Finding) -> Option<(&Path, Option<u32>)> {
    Some((finding.diagnostic.path.as_deref()?, finding.diagnostic.line))
}

fn is_manifest(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder.ends_with(".claude-plugin"))
}

pub(crate) fn real(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}
