//! The commands that a text seems to hold, for restrictions on what cannot be parsed.

use skillrack_model::runners::{Runner, program_name, runners};

use crate::command_pattern::loosen;
use crate::options::is_listed;

/// Words after which a command starts, in bash or in PowerShell, besides wrappers and shells.
const LEADERS: &str = "! . do elif else if then until while eval cmd /c iex invoke-expression start-process";

/// Splits at every operator and bracket, quoted or not. Each piece is given whole, and from its program on.
pub(super) fn fragments(text: &str, backquote_escapes: bool) -> impl Iterator<Item = String> {
    let separates = move |c: char| ";&|\n\r(){}".contains(c) || (c == '`' && !backquote_escapes);
    text.split(separates).filter(|piece| !piece.trim().is_empty()).flat_map(|piece| {
        let piece = piece.replace('`', "");
        let mut words = piece
            .split_whitespace()
            .map(|word| word.trim_matches(['\'', '"']))
            .skip_while(|word| leads(word));
        let program = words.next().map(program_name).unwrap_or_default();
        let command = words.fold(program, |command, word| command + " " + word);
        [loosen(piece.trim()), loosen(&command)]
    })
}

fn leads(word: &str) -> bool {
    let name = program_name(word);
    word.contains('=')
        || word.starts_with(|c: char| c == '-' || c == '$' || c.is_ascii_digit())
        || runners(&name)
            .any(|runner| matches!(runner, Runner::Wrapper(_) | Runner::Shell | Runner::Launcher))
        || is_listed(LEADERS, &name)
        || is_listed(LEADERS, word)
}

/// Whether a PowerShell command names every program in plain sight, so that its fragments show them all.
pub(super) fn is_plain_powershell(text: &str) -> bool {
    const INDIRECT: &str = ". cmd iex icm invoke-command invoke-expression invoke-item ii new-alias nal \
        sal saps set-alias start start-job start-process wsl";
    let starts_shell = |runner| matches!(runner, Runner::Shell | Runner::Launcher);
    let calls = text.replace("&&", "").replace(">&", "").contains('&') || text.contains("::");
    let is_indirect = |piece: &str| {
        let program = piece.split_whitespace().find(|word| !word.starts_with(['$', '='])).map(program_name);
        program.is_some_and(|program| is_listed(INDIRECT, &program) || runners(&program).any(starts_shell))
    };
    text.len() <= super::MAX_COMMAND_CHARS
        && !calls
        && !text.contains('`')
        && !text.to_ascii_lowercase().contains(".invoke")
        && !text.split([';', '&', '|', '\n', '\r', '(', '{', '=']).any(is_indirect)
}
