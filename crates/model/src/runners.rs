//! The programs that run other commands, or run text as code.
//!
//! Quoting asks this table where a value would become code. Permission asks it what a command runs in turn.

/// One way in which a program runs something. A program may have several.
#[derive(Clone, Copy, Debug)]
pub enum Runner {
    /// It runs the command that follows its own options, as `timeout` does.
    Wrapper(Wrapper),
    /// It takes bash's language, after `-c`, from a file or from its input.
    Shell,
    /// It starts commands on this machine, in a way that cannot be read from its words.
    Launcher,
    /// Any of its words may become code for a shell, and so may its input. `ssh` is one.
    EvaluatesWords,
    /// The same, once one of these options or subcommands has appeared anywhere after its name.
    EvaluatesAfter(&'static [&'static str]),
    /// The same, but only if that option comes before the command that it runs.
    EvaluatesAfterOwnOption(&'static [&'static str]),
    /// Its input may be code.
    EvaluatesInput,
    /// It takes another language's code: after one of these options, from a file or from its input.
    Interpreter(&'static [&'static str]),
    /// Its first operand is code in another language.
    Awk,
    /// Its script can start a program, with the command or the flag `e`.
    Sed,
    /// A setting after `-c` may be a shell command, and so may the `-x` of `rebase` and `difftool`.
    Git,
}

/// What stands between a wrapper's name and the command that it runs.
#[derive(Clone, Copy, Debug)]
pub struct Wrapper {
    /// Its one-letter options. After a letter, `:` takes a value and `?` takes an attached value or none.
    /// `#` allows digits, as in `-10`.
    pub short: &'static str,
    /// Its long options, without dashes and separated by spaces. They have the same marks.
    pub long: &'static str,
    /// How many operands come before the command.
    pub operands: usize,
    /// Whether it changes only when or for how long the command runs.
    pub is_transparent: bool,
}

impl Wrapper {
    /// Whether this option, written with its dashes, takes the next word for its value.
    pub fn takes_value(&self, option: &str) -> bool {
        if let Some(name) = option.strip_prefix("--") {
            return self.long.split(' ').any(|known| known.strip_suffix(':') == Some(name));
        }
        let has_value =
            |letter| self.short.split_once(letter).is_some_and(|(_, after)| after.starts_with(':'));
        option.find(has_value).is_some_and(|at| at + 1 == option.len())
    }
}

const fn wrapper(short: &'static str, long: &'static str, operands: usize) -> Runner {
    Runner::Wrapper(Wrapper { short, long, operands, is_transparent: false })
}

const fn transparent(short: &'static str, long: &'static str, operands: usize) -> Runner {
    Runner::Wrapper(Wrapper { short, long, operands, is_transparent: true })
}

const RUNNERS: &[(&[&str], Runner)] = &[
    (&["builtin", "nohup"], transparent("", "", 0)),
    (&["command"], transparent("pvV", "", 0)),
    (&["nice"], transparent("#n:", "adjustment:", 0)),
    (&["stdbuf"], transparent("i:o:e:", "input: output: error:", 0)),
    (&["time"], transparent("pvlf:", "portability verbose format:", 0)),
    (&["timeout"], transparent("vk:s:", "foreground preserve-status verbose kill-after: signal:", 1)),
    (
        &["xargs"],
        transparent(
            "0prtxa:d:E:I:L:n:P:s:",
            "null no-run-if-empty verbose delimiter: max-args: max-procs:",
            0,
        ),
    ),
    (&["busybox"], wrapper("", "", 0)),
    (&["caffeinate"], wrapper("dimsut:w:", "", 0)),
    (&["chroot"], wrapper("", "userspec: groups: skip-chdir", 1)),
    (&["chrt"], wrapper("bfior", "", 1)),
    (&["doas"], wrapper("nu:", "", 0)),
    (&["env"], wrapper("i0vu:C:", "ignore-environment null unset: chdir:", 0)),
    (&["exec"], wrapper("cla:", "", 0)),
    (&["flock"], wrapper("sxenouw:E:", "shared exclusive nonblock close timeout:", 1)),
    (&["ionice"], wrapper("tc:n:", "class: classdata: ignore", 0)),
    (&["setsid"], wrapper("cfw", "ctty fork wait", 0)),
    (&["strace"], wrapper("cfqtTe:s:", "", 0)),
    (&["sudo"], wrapper("AbEHknPSu:g:p:D:", "user: group: non-interactive preserve-env? set-home", 0)),
    (&["taskset"], wrapper("ac", "cpu-list", 1)),
    (&["watch"], wrapper("bcd?egtn:", "interval: differences? no-title color", 0)),
    (&["ash", "bash", "dash", "ksh", "mksh", "rbash", "sh", "yash", "zsh"], Runner::Shell),
    (
        &[
            "csh",
            "fish",
            "nsenter",
            "parallel",
            "powershell",
            "pwsh",
            "runuser",
            "script",
            "su",
            "tcsh",
            "unshare",
        ],
        Runner::Launcher,
    ),
    (
        &["autossh", "concurrently", "hyperfine", "mosh", "parallel", "powershell", "rsh", "sg", "ssh", "su"],
        Runner::EvaluatesWords,
    ),
    (&["tmux", "watch", "watchexec", "wsl"], Runner::EvaluatesWords),
    (
        &["csh", "fish", "nu", "pwsh", "runuser", "script", "tcsh"],
        Runner::EvaluatesAfter(&["-c", "--command"]),
    ),
    (&["adb"], Runner::EvaluatesAfter(&["shell", "exec-out"])),
    (&["cmd"], Runner::EvaluatesAfter(&["/c", "/k", "//c"])),
    (&["git"], Runner::EvaluatesAfter(&["foreach", "filter-branch", "--exec"])),
    (&["git"], Runner::Git),
    (&["tar"], Runner::EvaluatesAfter(&["--checkpoint-action", "--to-command"])),
    (&["nix-shell"], Runner::EvaluatesAfter(&["--run", "--command"])),
    (&["env"], Runner::EvaluatesAfterOwnOption(&["-S", "--split-string"])),
    (&["flock"], Runner::EvaluatesAfterOwnOption(&["-c", "--command"])),
    (&["npx"], Runner::EvaluatesAfterOwnOption(&["-c", "--call"])),
    (&["sudo"], Runner::EvaluatesAfterOwnOption(&["-s", "-i", "--shell", "--login"])),
    (
        &["at", "batch", "cmd", "crontab", "csh", "fish", "make", "nu", "pwsh", "script", "tcsh"],
        Runner::EvaluatesInput,
    ),
    (&["python", "pypy", "py"], Runner::Interpreter(&["-c"])),
    (&["node", "nodejs", "bun", "tsx"], Runner::Interpreter(&["-e", "-p", "--eval", "--print"])),
    (&["deno"], Runner::Interpreter(&["eval"])),
    (&["perl"], Runner::Interpreter(&["-e", "-E"])),
    (&["ruby", "lua", "osascript", "rscript"], Runner::Interpreter(&["-e"])),
    (&["php"], Runner::Interpreter(&["-r"])),
    (&["awk", "gawk", "mawk", "nawk"], Runner::Awk),
    (&["gsed", "sed"], Runner::Sed),
];

/// Returns a program's name without its folder, its letter case or `.exe`.
pub fn program_name(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word).to_ascii_lowercase();
    name.strip_suffix(".exe").map_or_else(|| name.clone(), str::to_owned)
}

/// Returns the ways in which the program with this [name](program_name) runs things.
///
/// ```
/// use skillrack_model::runners::{Runner, program_name, runners};
///
/// assert!(matches!(runners(&program_name("/usr/bin/python3.13")).next(), Some(Runner::Interpreter(_))));
/// assert!(runners("grep").next().is_none());
/// ```
pub fn runners(name: &str) -> impl Iterator<Item = Runner> {
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    RUNNERS.iter().filter(move |(names, _)| names.contains(&unversioned)).map(|(_, runner)| *runner)
}

/// Returns how the program with this name wraps a command, if it does.
pub fn wrapper_named(name: &str) -> Option<Wrapper> {
    runners(name).find_map(|runner| match runner {
        Runner::Wrapper(wrapper) => Some(wrapper),
        _ => None,
    })
}

/// Whether the program with this name takes bash's language.
pub fn is_shell(name: &str) -> bool {
    runners(name).any(|runner| matches!(runner, Runner::Shell))
}
