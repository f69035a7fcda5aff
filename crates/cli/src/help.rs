//! The examples in `--help`, and which options it keeps out of the way.

use clap::{Args, Command};

use crate::options::Options;

/// The common options that `-h` shows. `--help` lists the others apart, at the end.
const USUAL: [&str; 3] = ["cwd", "json", "trust"];

/// These load no skills, so they take the options about loading but do not mention them.
const LOAD_NOTHING: [&str; 7] = ["add", "install", "update", "remove", "new", "trust", "completions"];

const EXAMPLES: [(&str, &str); 18] = [
    ("skillrack", "new greet\ncheck\nrun greet Ada\nadd acme/skills\nlist --all"),
    ("list", "list\nlist --all"),
    ("show", "show greet\nshow ./downloads/greet"),
    ("prompt", "prompt\nprompt --context-tokens 32000"),
    ("run", "run greet Ada\nrun greet Ada --dry-run\nrun review --allow 'Bash(gh pr diff *)' 42"),
    ("search", "search fix a flaky test"),
    ("check", "check\ncheck --fix .agents/skills/greet\ncheck --strict --format github ."),
    ("triggers", "triggers\ntriggers --skill review"),
    ("sources", "sources"),
    ("watch", "watch --json"),
    ("serve", "serve\nserve --http 127.0.0.1:8080"),
    ("trust", "trust\ntrust --revoke"),
    ("new", "new greet --description 'Greet someone by name'"),
    ("add", "add acme/skills\nadd 'acme/skills#v2' --skill review --yes\nadd ../our-skills --all"),
    ("install", "install\ninstall --check"),
    ("update", "update --dry-run\nupdate review"),
    ("remove", "remove review"),
    ("completions", "completions bash"),
];

pub fn with_examples(command: Command) -> Command {
    let Some((_, lines)) = EXAMPLES.iter().find(|(name, _)| *name == command.get_name()) else {
        return command;
    };
    let heading = *command.get_styles().get_header();
    let lines: String = lines.lines().map(|line| format!("\n  skillrack {line}")).collect();
    command.after_help(format!("{heading}Examples:{heading:#}{lines}"))
}

pub fn with_common_options(command: Command) -> Command {
    set_rare_options_apart(Options::augment_args(command))
}

pub fn set_rare_options_apart(command: Command) -> Command {
    let loads_nothing = LOAD_NOTHING.contains(&command.get_name());
    command.mut_args(|option| {
        let is_common = option.get_help_heading() == Some(Options::HEADING);
        match option.get_id().as_str() {
            "trust" if loads_nothing => option.hide(true),
            id if !is_common || USUAL.contains(&id) => option,
            _ => option.help_heading("Less common options").hide_short_help(true).hide(loads_nothing),
        }
    })
}
