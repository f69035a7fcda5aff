//! What people do to skills while a rack watches.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::process::Command;

use skillrack::{Call, Caller, ErrorKind, Event, Watch};
use skillrack_tests::{Sandbox, skill_text};

use crate::live::{Live, description, names};

in_both_modes!(
    a_skill_is_added_edited_in_its_body_and_removed,
    a_folder_and_its_parents_are_created_after_the_start,
    a_folder_is_deleted_and_made_again,
    a_file_is_saved_by_rename,
    a_link_is_added_and_edited_behind,
    a_branch_is_switched,
    a_half_written_file_is_read_again_when_whole,
    a_command_and_a_plugin_are_edited,
    a_plugin_is_enabled_in_the_settings,
    a_nested_folder_found_later_is_watched,
    a_removed_winner_uncovers_the_loser,
    a_broken_file_is_reported,
    codex_s_policy_is_edited,
    settings_break_and_are_mended,
    a_marketplace_is_blocked,
);

async fn a_skill_is_added_edited_in_its_body_and_removed(mode: Watch) {
    let sandbox = Sandbox::new();
    sandbox.skill("home", "old", "", "stays");
    let mut live = Live::open(&sandbox, mode).await;
    let file = sandbox.skill("home", "new", "", "one");
    assert_eq!(live.change().await, "+new");
    sandbox.skill("home", "new", "", "two");
    assert_eq!(live.change().await, "~new");
    assert_eq!(live.body("new").await, "two");
    fs::remove_dir_all(file.parent().unwrap()).unwrap();
    assert_eq!(live.change().await, "-new");
}

async fn a_folder_and_its_parents_are_created_after_the_start(mode: Watch) {
    let sandbox = Sandbox::new();
    let mut live = Live::open(&sandbox, mode).await;
    sandbox.write("project/.claude/skills/team/deploy/SKILL.md", skill_text("", "go"));
    assert_eq!(live.change().await, "+deploy");
    sandbox.write("home/.agents/skills/notes/SKILL.md", skill_text("", "go"));
    assert_eq!(live.change().await, "+notes");
}

async fn a_folder_is_deleted_and_made_again(mode: Watch) {
    let sandbox = Sandbox::new();
    sandbox.skill("project", "a", "", "one");
    let mut live = Live::open(&sandbox, mode).await;
    fs::remove_dir_all(sandbox.path("project/.claude")).unwrap();
    assert_eq!(live.change().await, "-a");
    sandbox.skill("project", "a", "", "two");
    assert_eq!(live.change().await, "+a");

    fs::remove_dir_all(sandbox.path("project/.claude")).unwrap();
    sandbox.skill("project", "b", "", "one");
    live.until(|session| names(session) == ["b"]).await;
    sandbox.skill("project", "b", "", "three");
    assert_eq!(live.change().await, "~b");
}

async fn a_file_is_saved_by_rename(mode: Watch) {
    let sandbox = Sandbox::new();
    let file = sandbox.skill("home", "a", "", "zero");
    let mut live = Live::open(&sandbox, mode).await;
    for body in ["one", "two"] {
        fs::rename(sandbox.write("home/.claude/skills/a/.SKILL.md.swp", skill_text("", body)), &file)
            .unwrap();
        assert_eq!(live.change().await, "~a");
        assert_eq!(live.body("a").await, body);
    }
}

async fn a_link_is_added_and_edited_behind(mode: Watch) {
    let sandbox = Sandbox::new();
    sandbox.skill("home", "plain", "", "stays");
    sandbox.write("dotfiles/linked/SKILL.md", skill_text("", "one"));
    let mut live = Live::open(&sandbox, mode).await;
    symlink(sandbox.path("dotfiles/linked"), sandbox.path("home/.claude/skills/linked")).unwrap();
    assert_eq!(live.change().await, "+linked");
    sandbox.write("dotfiles/linked/SKILL.md", skill_text("", "second"));
    assert_eq!(live.change().await, "~linked");
    fs::remove_dir_all(sandbox.path("dotfiles")).unwrap();
    assert_eq!(live.change().await, "-linked");
}

async fn a_branch_is_switched(mode: Watch) {
    let sandbox = Sandbox::new();
    let git = |words: &str| {
        let mut git = Command::new("git");
        git.env_clear().envs(sandbox.variables()).current_dir(sandbox.path("project"));
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(words.split(' '));
        assert!(git.output().unwrap().status.success(), "git {words}");
    };
    git("init -b first");
    sandbox.skill("project", "both", "", "first");
    sandbox.skill("project", "early", "", "x");
    git("add .");
    git("commit -m first");
    git("switch -c second");
    git("rm -r .claude/skills/early");
    sandbox.skill("project", "both", "", "second");
    sandbox.skill("project", "late", "", "x");
    git("add .");
    git("commit -m second");

    let mut live = Live::open(&sandbox, mode).await;
    for (branch, wanted) in [("first", ["both", "early"]), ("second", ["both", "late"])] {
        git(&format!("switch {branch}"));
        live.until(|session| names(session) == wanted).await;
        assert_eq!(live.body("both").await, branch);
    }
}

async fn a_half_written_file_is_read_again_when_whole(mode: Watch) {
    let sandbox = Sandbox::new();
    let path = sandbox.skill("home", "a", "", "old");
    let mut live = Live::open(&sandbox, mode).await;
    let mut file = fs::File::create(path).unwrap();
    file.write_all(b"---\ndescription: The new").unwrap();
    assert_eq!(live.change().await, "~a");
    assert!(!live.session.skill("a").unwrap().is_offered_to(skillrack::Caller::Model));
    file.write_all(b" one.\n---\nnew").unwrap();
    live.until(|session| description(session, "a").as_deref() == Some("The new one.")).await;
    assert_eq!(live.body("a").await, "new");
    assert_eq!(live.rack.diagnostics(), []);
}

async fn a_command_and_a_plugin_are_edited(mode: Watch) {
    let sandbox = Sandbox::new();
    sandbox.write("project/.claude/commands/ci/lint.md", "one");
    sandbox.write("kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    let mut live = Live::of(sandbox.rack().plugin_dir(sandbox.path("kit")), mode).await;
    sandbox.write("project/.claude/commands/ci/lint.md", "second");
    assert_eq!(live.change().await, "~ci:lint");
    sandbox.write("kit/skills/s/SKILL.md", skill_text("", "one"));
    assert_eq!(live.change().await, "+kit:s");
    sandbox.write("kit/.claude-plugin/plugin.json", r#"{"name": "tools"}"#);
    assert_eq!(live.change().await, "+tools:s -kit:s");
}

async fn a_plugin_is_enabled_in_the_settings(mode: Watch) {
    let sandbox = Sandbox::new();
    sandbox.write("kit/skills/s/SKILL.md", skill_text("", "one"));
    sandbox.install_plugin("kit");
    let mut live = Live::open(&sandbox, mode).await;
    assert!(live.session.skill("kit:s").is_none());
    sandbox.write("home/.claude/settings.json", r#"{"enabledPlugins": {"kit@market": true}}"#);
    assert_eq!(live.change().await, "+kit:s");
}

async fn a_nested_folder_found_later_is_watched(mode: Watch) {
    let sandbox = Sandbox::new();
    sandbox.skill("project/web", "style", "", "one");
    sandbox.write("project/api/main.rs", "");
    let mut live = Live::open(&sandbox, mode).await;
    live.session.touch(["web/app.ts", "api/main.rs"]).await;
    let found =
        live.wait(|event| if let Event::Discovered { names, .. } = event { Some(names) } else { None }).await;
    assert_eq!(found, ["style"]);
    sandbox.skill("project/web", "style", "", "second");
    assert_eq!(live.change().await, "~style");
    sandbox.skill("project/api", "routes", "", "one");
    assert_eq!(live.change().await, "+routes");
    assert_eq!(live.body("routes").await, "one");
    assert!(live.rack.session().skill("routes").is_none());
}

async fn a_removed_winner_uncovers_the_loser(mode: Watch) {
    let sandbox = Sandbox::new();
    let winner = sandbox.skill("home", "a", "", "user");
    sandbox.skill("project", "a", "", "project");
    let mut live = Live::open(&sandbox, mode).await;
    fs::remove_file(winner).unwrap();
    assert_eq!(live.change().await, "~a");
    assert_eq!(live.body("a").await, "project");
}

async fn a_broken_file_is_reported(mode: Watch) {
    let sandbox = Sandbox::new();
    let mut live = Live::open(&sandbox, mode).await;
    let file = sandbox.write("home/.claude/skills/a/SKILL.md", b"\x00\x01\x02\x00\xff\x00\x00");
    let found =
        live.wait(|event| if let Event::Diagnostics(found) = event { Some(found) } else { None }).await;
    assert_eq!(found[0].path, Some(file));
}

async fn codex_s_policy_is_edited(mode: Watch) {
    let (sandbox, file) = (Sandbox::new(), "home/.claude/skills/wipe/agents/openai.yaml");
    sandbox.skill("home", "wipe", "", "x");
    sandbox.write(file, "");
    let mut live = Live::open(&sandbox, mode).await;
    assert!(live.session.skill("wipe").unwrap().is_offered_to(Caller::Model));
    sandbox.write(file, "policy: {allow_implicit_invocation: false}");
    live.until(|session| !session.skill("wipe").unwrap().is_offered_to(Caller::Model)).await;
}

async fn settings_break_and_are_mended(mode: Watch) {
    let (sandbox, file) = (Sandbox::new(), "home/.claude/settings.json");
    sandbox.skill("home", "say", "", "!`echo ran`");
    sandbox.write(file, "{}");
    let mut live = Live::open(&sandbox, mode).await;
    for (text, refusal) in
        [(r#"{"permissions": {"deny": ["Bash",]}}"#, Some(ErrorKind::ShellPermission)), ("{}", None)]
    {
        fs::rename(sandbox.write("tmp/settings.json", text), sandbox.path(file)).unwrap();
        live.wait(|event| matches!(event, Event::Settings).then_some(())).await;
        assert_eq!(live.session.invoke(Call::by_user("say")).await.err().map(|it| it.kind()), refusal);
    }
}

async fn a_marketplace_is_blocked(mode: Watch) {
    let sandbox = Sandbox::new();
    sandbox.write("kit/skills/s/SKILL.md", skill_text("", "one"));
    sandbox.install_plugin("kit");
    sandbox.write("home/.claude/settings.json", r#"{"enabledPlugins": {"kit@market": true}}"#);
    let mut live = Live::open(&sandbox, mode).await;
    assert_eq!(live.body("kit:s").await, "one");
    sandbox.write("managed/managed-settings.json", r#"{"strictKnownMarketplaces": []}"#);
    live.until(|session| session.skill("kit:s").is_none()).await;
}
