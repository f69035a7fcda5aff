//! The command line with which each kind of program is started.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use skillrack_process::find_program;

use crate::{Command, ExecError, Program};

/// Names `bash.exe` on Windows.
const GIT_BASH: &str = "CLAUDE_CODE_GIT_BASH_PATH";

/// Streams are UTF-8 whatever the console's code page. Without a console, setting that may throw.
const POWERSHELL_PROLOGUE: &str =
    "try { [Console]::OutputEncoding = [Console]::InputEncoding = [Text.UTF8Encoding]::new() } catch {}";
/// Takes the script out of the environment. Given to `-Command` directly, a script with an unclosed
/// quote or brace would fail without a word.
const POWERSHELL_SCRIPT: &str =
    "([scriptblock]::Create($($env:SKILLRACK_PWSH; $env:SKILLRACK_PWSH = $null)))";
/// `pwsh -Command` turns every failure into 1; this passes on the code of a program that failed last.
const POWERSHELL_EPILOGUE: &str = "\n\n; if (-not $?) { if ($LASTEXITCODE) { exit $LASTEXITCODE }; exit 1 }";

/// Returns the process for `command`, with its folder and its environment.
pub(crate) fn process_for(command: &Command) -> Result<tokio::process::Command, ExecError> {
    let start = |name: &str, arguments: &[&str]| {
        let mut process = tokio::process::Command::new(locate(name, command));
        if !command.inherit_env {
            process.env_clear();
        }
        process.args(arguments).current_dir(&command.cwd).envs(command.env.iter().cloned());
        process.env_remove("BASH_ENV").env_remove("ENV");
        process
    };
    Ok(match &command.program {
        // With `-p`, bash takes no functions, options or CDPATH from the environment, any of which could
        // make a permitted command do something else.
        Program::Bash(script) => start("bash", &["--noprofile", "--norc", "-p", "-c", "--", script]),
        Program::Sh(script) => start(if cfg!(unix) { "/bin/sh" } else { "sh" }, &["-c", "--", script]),
        Program::PowerShell(script) => {
            let launcher = powershell_launcher(script);
            let mut process =
                start("pwsh", &["-NoLogo", "-NoProfile", "-NonInteractive", "-Command", &launcher]);
            // pwsh colours its tables and errors even in a pipe.
            process.env("NO_COLOR", "1").env("SKILLRACK_PWSH", format!("{script}{POWERSHELL_EPILOGUE}"));
            process
        }
        Program::Argv(argv) => {
            let (name, arguments) =
                argv.split_first().ok_or_else(|| ExecError::Failed("the command is empty".to_owned()))?;
            start(name, &arguments.iter().map(String::as_str).collect::<Vec<_>>())
        }
    })
}

fn locate(name: &str, command: &Command) -> PathBuf {
    let variable = |wanted: &str| command.env.iter().rfind(|(name, _)| name.eq_ignore_ascii_case(wanted));
    let path = variable("PATH").map(|(_, value)| OsStr::new(value));
    let find = |name: &str| find_program(name, path, &command.cwd);
    match name {
        // The `bash` on Windows' own PATH starts a Linux machine, so Git's comes first.
        "bash" | "sh" if cfg!(windows) => {
            let named =
                variable(GIT_BASH).map(|(_, file)| file.into()).or_else(|| std::env::var_os(GIT_BASH));
            named.map(PathBuf::from).or_else(|| bash_beside(&find("git"))).unwrap_or_else(|| find(name))
        }
        "pwsh" if cfg!(windows) && !find(name).is_absolute() => find("powershell"),
        _ => find(name),
    }
}

/// Git for Windows keeps `git.exe` in `cmd` or `mingw64\bin`, and `bash.exe` in `bin`.
fn bash_beside(git: &Path) -> Option<PathBuf> {
    let roots = git.ancestors().skip(2).take(2);
    roots.map(|root| root.join("bin").join("bash.exe")).find(|bash| bash.is_absolute() && bash.is_file())
}

fn powershell_launcher(script: &str) -> String {
    // Naming `$input` makes pwsh read all of standard input, which leaves none for `[Console]::In`.
    let lower_case = script.to_ascii_lowercase();
    let mut words =
        lower_case.split('$').skip(1).map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let input = if words.any(|mut word| word.next() == Some("input")) { "$input | " } else { "" };
    format!("{POWERSHELL_PROLOGUE}; {input}. {POWERSHELL_SCRIPT}")
}
