//! Which of Claude Code, Codex and Gemini CLI cannot see a skill, and why.
//!
//! Each cause here is held to the real programs by the peer tests.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use skillrack::{Diagnostic, Severity};

use crate::project;
use crate::subject::Subject;

const CLAUDE: &str = "Claude Code";
const CODEX: &str = "Codex";
const GEMINI: &str = "Gemini CLI";
const MAX_CODEX_NAME_CHARS: usize = 64;

/// What shows that a project is used with Codex or Gemini CLI.
const SIGNS_OF_OTHERS: [&str; 5] = [".agents", ".codex", ".gemini", "AGENTS.md", "GEMINI.md"];

/// One reason why some agents do not load a skill.
pub(crate) struct Unseen {
    pub warning: Diagnostic,
    /// How it is reported to those who have not asked. `None` if another lint does so, or they may not care.
    pub unasked: Option<Severity>,
}

pub(super) fn causes(subject: &Subject<'_>) -> Vec<Unseen> {
    let skill = subject.skill;
    let Some((file, folder)) = skill.path().zip(skill.folder()).filter(|_| !skill.is_command()) else {
        return Vec::new();
    };
    let mut causes = Vec::new();
    let mut add = |agents: &[&str], cause: &str, fix: &str, unasked| {
        let agents = match agents {
            [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
            _ => agents.concat(),
        };
        let warning =
            Diagnostic::warning("unseen-by-agent", format!("{agents} cannot see this skill: {cause}"));
        causes.push(Unseen { warning: warning.at(file).with_hint(fix), unasked });
    };
    if !is_spelt_exactly(file) {
        let cause = "its file is not called SKILL.md, in exactly those letters";
        add(&[CLAUDE, CODEX, GEMINI], cause, "rename the file", Some(Severity::Warning));
    }
    if let Some((owner, below)) = place(file, folder) {
        let name = folder.file_name().unwrap_or_default();
        let is_in = |agent: &str| owner.join(agent).join("skills").join(name).is_dir();
        let link = |agent: &str| format!("link to it from {agent}/skills/{}", name.display());
        let is_grouped = below.iter().count() > 1;
        let cause = |folder| match is_grouped {
            true => format!("it is not directly in {folder}/skills"),
            false => format!("it is not in {folder}/skills"),
        };
        if !is_in(".claude") {
            add(&[CLAUDE], &cause(".claude"), &link(".claude"), Some(Severity::Hint));
        }
        let is_in_shared_group = owner.join(".agents").join("skills").join(below).is_dir();
        let blind = [(CODEX, is_in_shared_group || is_in(".codex")), (GEMINI, is_in(".gemini"))];
        let blind: Vec<_> =
            blind.iter().filter(|(_, sees)| !sees && !is_in(".agents")).map(|it| it.0).collect();
        if !blind.is_empty() {
            let is_used = SIGNS_OF_OTHERS.iter().any(|sign| owner.join(sign).exists());
            add(&blind, &cause(".agents"), &link(".agents"), is_used.then_some(Severity::Hint));
        }
    }

    let (header, has) =
        (&subject.file.header, |code| subject.file.diagnostics.iter().any(|it| it.code == code));
    let count = |key: &str| subject.file.keys.iter().filter(|(written, _)| written == key).count();
    let fix = "start the file with `---`, a `name`, a `description` and `---`";
    if has("late-header") {
        add(&[CODEX, GEMINI], "its header does not start the file", fix, None);
    } else if subject.key_line("description").is_none() || has("unclosed-header") {
        add(&[CODEX, GEMINI], "it has no closed header with a `description`", fix, None);
    } else if !header.has_description {
        add(&[CODEX], "its `description` is empty", fix, None);
    } else if header.name.is_none() {
        add(&[GEMINI], "its header has no `name`", fix, None);
    } else if count("description") != 1 || count("name") > 1 {
        add(&[CODEX], "`description` and `name` must each stand once, in lower case", fix, None);
    }
    if header.name.as_ref().is_some_and(|name| name.chars().count() > MAX_CODEX_NAME_CHARS) {
        add(&[CODEX], "its name is longer than 64 characters", "shorten it", None);
    }
    if has_byte_order_mark(file) {
        add(&[CODEX], "its file starts with a byte order mark", "save it as UTF-8 without one", None);
    }
    if has("repaired-yaml") && !has_only_unquoted_text(subject) {
        let message = "Codex may not see this skill: it repairs only the simplest faults of YAML";
        let warning = Diagnostic::warning("unseen-by-agent", message).at(file).with_hint("try `--fix`");
        causes.push(Unseen { warning, unasked: None });
    }
    causes
}

/// Whether quotes around whole values would mend the header, which is the repair that Codex makes.
fn has_only_unquoted_text(subject: &Subject<'_>) -> bool {
    let value = |line: u32| subject.line(line).split_once(": ").map(|(_, value)| value.trim_start());
    let faults = subject.file.diagnostics.iter().filter(|it| it.code == "repaired-yaml");
    let is_bare = |line| value(line).is_some_and(|value| !value.starts_with(['"', '\'', '|', '>']));
    // Codex fails on such a header if it also has a map on one line.
    let has_inline_map =
        subject.file.keys.iter().any(|(_, line)| value(*line).is_some_and(|it| it.starts_with('{')));
    !has_inline_map && faults.filter_map(|it| it.line).all(is_bare)
}

/// Returns the project or home that has the skill, and the skill's path in its folder of skills.
fn place<'a>(file: &'a Path, folder: &'a Path) -> Option<(&'a Path, &'a Path)> {
    let owner = project::owner(file).filter(|_| project::plugin_root(file).is_none())?;
    let below = |agent: &str| folder.strip_prefix(owner.join(agent).join("skills")).ok();
    Some((owner, below(".claude").or_else(|| below(".agents"))?))
}

/// Asks the folder, since on some disks any spelling opens the file.
fn is_spelt_exactly(file: &Path) -> bool {
    let Some(Ok(names)) = file.parent().map(Path::read_dir) else { return true };
    names.flatten().any(|entry| entry.file_name() == "SKILL.md")
}

fn has_byte_order_mark(file: &Path) -> bool {
    let mut start = [0; 3];
    File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && matches!(start, [0xef, 0xbb, 0xbf] | [0xff, 0xfe, _] | [0xfe, 0xff, _])
}
