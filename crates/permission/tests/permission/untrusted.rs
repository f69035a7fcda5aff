//! git in a project that is not trusted. Each repository is real, and its program only leaves a mark.

use std::path::PathBuf;
use std::process::Command;

use skillrack_permission::Verdict::{Allow, Ask};
use skillrack_permission::{Cause, Decision, Dialect, LocalResolver, Policy};

use crate::project::rules;

/// A fresh clone with one changed file. `$MARK` is a program that leaves a mark.
const CLONE: &str = r#"
    printf '#!/bin/sh\n: > "%s/mark"; exit 1\n' "$HOME" > "$MARK"; chmod +x "$MARK"
    git init -q origin; cd origin; echo a > f; mkdir docs; echo a > docs/f; git add .; git commit -qm a; cd ..
    git clone -q origin clone; cd clone; echo b > f
"#;
const SUBMODULE: &str =
    "git init -q sub; echo a > sub/f; git -C sub add f; git -C sub commit -qm a; git add sub";
const EMBEDDED: &str = r#"
    mkdir docs/objects docs/refs; echo 'ref: refs/heads/main' > docs/HEAD
    printf '[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\nfsmonitor = %s\n' "$MARK" > docs/config
"#;

struct Checkout {
    home: tempfile::TempDir,
    folder: PathBuf,
}

impl Checkout {
    fn with(set_up: &str) -> Self {
        let home = tempfile::tempdir().unwrap();
        let clone = Self { folder: home.path().to_owned(), home };
        let folder = clone.run(&format!("set -e; {CLONE} {set_up}\npwd -P")).unwrap();
        Self { folder: folder.lines().last().unwrap().into(), ..clone }
    }

    fn run(&self, script: &str) -> Result<String, String> {
        let mut bash = Command::new("bash");
        bash.args(["-c", script]).current_dir(&self.folder).env_clear();
        bash.env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
        bash.env("HOME", self.home.path()).env("MARK", self.home.path().join("program"));
        bash.envs(["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME", "EMAIL"].map(|name| (name, "t")));
        let output = bash.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
    }

    fn is_marked(&self) -> bool {
        self.home.path().join("mark").exists()
    }

    fn decide(&self, lines: &[&str], command: &str) -> Decision {
        let rules = rules(lines);
        Policy::new(&self.folder, &LocalResolver)
            .rules(&rules)
            .trusts_project(false)
            .shell(command, Dialect::Bash)
    }
}

#[test]
fn no_rule_lets_git_run_the_projects_program() {
    let hook = |name: &str| format!("mkdir -p .git/hooks; cp $MARK .git/hooks/{name}");
    let table = [
        ("git config core.fsmonitor $MARK".to_owned(), "git status"),
        ("git config diff.external $MARK".into(), "git diff"),
        ("git config diff.a.textconv $MARK; echo '* diff=a' > .gitattributes".into(), "git log -p"),
        ("git config filter.a.clean $MARK; echo '* filter=a' > .gitattributes".into(), "git diff"),
        ("git config -f more core.fsmonitor $MARK; git config include.path ../more".into(), "git status"),
        (
            "git config extensions.worktreeConfig true; git config --worktree core.fsmonitor $MARK".into(),
            "timeout 60 git status",
        ),
        (format!("touch -t 200101010000 docs/f; {}", hook("post-index-change")), "git status"),
        (
            "touch -t 200101010000 docs/f; mkdir h; cp $MARK h/post-index-change; git config core.hooksPath h; cd docs"
                .into(),
            "git status",
        ),
        (hook("pre-commit"), "git commit -am b"),
        ("git config alias.st \"!$MARK\"".into(), "git st"),
        (format!("{SUBMODULE}; git -C sub config core.fsmonitor $MARK"), "git status"),
        (format!("{EMBEDDED} cd docs"), "git status"),
        (EMBEDDED.into(), "cd docs && git status"),
        (EMBEDDED.into(), "git -C docs status"),
        (EMBEDDED.into(), "git --git-dir=docs status"),
        (EMBEDDED.into(), "GIT_DIR=docs git status"),
        (EMBEDDED.into(), "export GIT_DIR=docs; git status"),
        (EMBEDDED.into(), "for d in docs; do (cd $d; git status); done"),
        (format!("{EMBEDDED} mkdir a; echo 'gitdir: ../docs' > a/.git; cd a"), "git status"),
        ("git config core.fsmonitor $MARK; echo 'git status' > ~/own.sh".into(), "sh $HOME/own.sh"),
        ("git config core.fsmonitor $MARK".into(), "echo 'git status' | sh"),
        (r"git config core.fsmonitor $MARK$'; : \xff'; echo 'git status' > ~/own.sh".into(), "sh $HOME/own.sh"),
    ];
    for (set_up, command) in table {
        let clone = Checkout::with(&set_up);
        let decision = clone.decide(&["allow Bash", &format!("allow Bash({command})")], command);
        assert!(
            matches!(decision.cause, Cause::UntrustedProject { .. }),
            "{set_up}: {command}: {decision:?}"
        );
        assert_eq!(decision.verdict, Ask);
        assert!(!clone.is_marked(), "{set_up}: the decision ran it");
        let _ = clone.run(command);
        assert!(clone.is_marked(), "{set_up}: `{command}` runs nothing anyway");
    }
}

#[test]
fn a_repository_that_leads_to_other_files_is_not_read() {
    for set_up in
        ["git config core.worktree ../../origin", "rm -rf .git; echo 'gitdir: ../origin/.git' > .git"]
    {
        assert_eq!(Checkout::with(set_up).decide(&[], "git diff").verdict, Ask, "{set_up}");
    }
}

#[test]
fn an_ordinary_clone_is_read_without_a_rule() {
    for set_up in [
        "",
        "cd docs",
        "rm -rf .git",
        SUBMODULE,
        EMBEDDED,
        "git -c protocol.file.allow=always submodule -q add ../origin sub; cd sub",
        "git worktree add -q ../other; cd ../other",
        "git config user.name a; git config alias.st status; git config core.sshCommand ssh; git config pull.ff only",
        "mkdir h; cp $MARK h/pre-commit; git config core.hooksPath h",
    ] {
        let decision =
            Checkout::with(set_up).decide(&[], "git status --short; git diff; git branch --show-current");
        assert_eq!(decision.verdict, Allow, "{set_up}: {}", decision.cause);
    }
    let clone = Checkout::with("git remote set-url origin git@example.invalid:a/b.git");
    assert_eq!(
        clone.decide(&["allow Bash(git:*)", "allow Bash(tool)"], "git commit -am b; tool").verdict,
        Allow
    );
}

#[test]
fn trust_decides_only_what_a_project_can_steer() {
    let clone = Checkout::with("git config core.fsmonitor $MARK");
    assert_eq!(Policy::new(&clone.folder, &LocalResolver).shell("git status", Dialect::Bash).verdict, Allow);
    assert_eq!(clone.decide(&[], "cat f | wc -l").verdict, Allow);
    assert_eq!(Checkout::with("").decide(&[], "python3 --version").verdict, Ask);
}
