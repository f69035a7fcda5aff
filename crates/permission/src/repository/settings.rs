//! Which of a repository's own settings can name a program. A setting that is not listed is taken to.

use super::GitUse;
use crate::options::is_listed;

/// Sections in which no key names a program. The later ones belong to other tools.
const HARMLESS_SECTIONS: &str = "advice apply author blame branch checkout clean color column committer \
    extensions feature fetch fsck grep i18n index init log pack pretty pull push rebase rerere stash status tag \
    user worktree gitflow github gitlab gui";

/// Keys, less any subsection, that name no program.
const HARMLESS_KEYS: &str = "core.abbrev core.autocrlf core.checkstat core.commentchar core.eol core.excludesfile \
    core.attributesfile core.hookspath core.safecrlf core.sharedrepository core.untrackedcache core.whitespace \
    core.worktree diff.algorithm diff.colormoved diff.renames diff.xfuncname diff.wordregex diff.ignoresubmodules \
    lfs.access maintenance.strategy merge.conflictstyle merge.ff merge.name remote.fetch remote.gh-resolved \
    remote.partialclonefilter remote.push remote.pushdefault remote.tagopt submodule.active submodule.branch \
    submodule.ignore";

/// Sections and keys that no reading command obeys. Git lists an included file's settings as they are now, but
/// a checkout can change them.
const OBEYED_WHEN_CHANGING: &str = "alias commit credential difftool gc http include includeif maintenance \
    mergetool protocol receive remote sendemail sequence submodule url core.askpass core.editor core.gitproxy \
    core.sshcommand diff.guitool diff.tool gpg.format lfs.pushurl lfs.url merge.guitool merge.tool";

/// What `git lfs install --local` writes.
const LFS_FILTERS: [&str; 3] = ["git-lfs clean -- %f", "git-lfs smudge -- %f", "git-lfs filter-process"];

/// The least use of git at which this setting may run a program. `key` is as `git config --list` gives it.
pub(super) fn risk(key: &str, value: &str) -> Option<GitUse> {
    let section = key.split('.').next().unwrap_or_default();
    let name = format!("{section}.{}", key.rsplit('.').next().unwrap_or_default());
    let is_switch = matches!(value, "true" | "false") || value.bytes().all(|byte| byte.is_ascii_digit());
    let is_harmless = (is_switch && !is_listed("include includeif remote.url remote.pushurl", &name))
        || is_listed(HARMLESS_SECTIONS, section)
        || is_listed(HARMLESS_KEYS, &name)
        || (section == "filter" && LFS_FILTERS.contains(&value))
        || (is_listed("remote.url remote.pushurl submodule.url", &name) && is_on_a_network(value));
    if is_harmless {
        None
    } else if is_listed(OBEYED_WHEN_CHANGING, section) || is_listed(OBEYED_WHEN_CHANGING, &name) {
        Some(GitUse::Changing)
    } else {
        Some(GitUse::Reading)
    }
}

/// Whether this setting lets a reading command fetch missing objects.
pub(super) fn fetches_on_demand(key: &str) -> bool {
    key.ends_with(".promisor") || key.ends_with(".partialclonefilter") || key == "extensions.partialclone"
}

/// A remote on this machine has hooks of its own, and `helper::address` names a program.
fn is_on_a_network(url: &str) -> bool {
    match url.split_once(':') {
        Some((scheme, rest)) if rest.starts_with("//") => is_listed("git http https ssh", scheme),
        Some((host, rest)) => host.len() > 1 && !host.contains('/') && !rest.starts_with(':'),
        None => false,
    }
}
