//! brush-parser, behind the checks that keep it quick and in step with bash.

use brush_parser::ast::Program;
use brush_parser::{ParserOptions, Token};

use super::limits::{MAX_CASE_NESTING, MAX_COMMAND_NESTING, MAX_TEST_TOKENS};
use super::screen::{self, NOT_BASH};
use super::word::Obstacle;

pub(super) const TOO_DEEP: Obstacle = "it nests more than 8 levels deep";
pub(super) const ARITHMETIC: Obstacle = "it has an arithmetic command";

/// Parses a script that brush reads exactly as bash does.
pub(super) fn parse(script: &str) -> Result<Program, Obstacle> {
    screen::check_size(script)?;
    screen::check_reading(script)?;
    parse_screened(script)
}

/// Parses a script that brush may split a little differently from bash. No permission may rest on this.
pub(super) fn parse_loosely(script: &str) -> Result<Program, Obstacle> {
    screen::check_size(script)?;
    parse_screened(script)
}

fn parse_screened(script: &str) -> Result<Program, Obstacle> {
    let options = ParserOptions { enable_extended_globbing: false, ..ParserOptions::default() };
    let parsed = std::panic::catch_unwind(|| {
        let tokens = brush_parser::uncached_tokenize_str(script, &options.tokenizer_options());
        let tokens = tokens.map_err(|_| NOT_BASH)?;
        check_arithmetic(&tokens)?;
        check_nesting(&tokens)?;
        brush_parser::parse_tokens(&tokens, &options).map_err(|_| NOT_BASH)
    });
    parsed.unwrap_or(Err(NOT_BASH))
}

/// Refuses what bash may evaluate as arithmetic, quotes and all, where brush sees commands.
fn check_arithmetic(tokens: &[Token]) -> Result<(), Obstacle> {
    let is_double = |pair: &[Token]| {
        pair.iter().all(|token| token.to_str() == "(")
            && pair[0].location().end.index == pair[1].location().start.index
    };
    if tokens.windows(2).any(is_double) {
        return Err(ARITHMETIC);
    }
    // brush tries each word as `name[index]=`, in time exponential in the index's nesting.
    let has_index = |token: &Token| {
        let rest = token.to_str().trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        rest.len() < token.to_str().len()
            && rest.starts_with('[')
            && (rest.contains(['$', '(']) || rest.matches('[').count() > 4)
    };
    if tokens.iter().any(has_index) { Err("a word may be an array with a computed index") } else { Ok(()) }
}

/// Bounds the depth, since the grammar takes time exponential in it. Errs towards counting too much.
fn check_nesting(tokens: &[Token]) -> Result<(), Obstacle> {
    let mut closers = Vec::new();
    let (mut may_open, mut may_close, mut test_tokens) = (true, false, 0);
    let mut previous = "";
    for (index, token) in tokens.iter().enumerate() {
        let (text, is_operator) = (token.to_str(), matches!(token, Token::Operator(..)));
        let closer = match text {
            "(" => Some(")"),
            "{" => Some("}"),
            "[[" => Some("]]"),
            _ if !may_open => None,
            "if" => Some("fi"),
            "case" => Some("esac"),
            "for" | "while" | "until" | "select" => Some("done"),
            "coproc" => return Err("it starts a coprocess"),
            _ => None,
        };
        // brush also takes `]]` for an operand, and `esac` for a pattern.
        let closes = closers.last() == Some(&text)
            && match text {
                "]]" => !previous.starts_with(['-', '=', '!', '<', '>', '&', '|', '(', '[', '\n']),
                "esac" if tokens.get(index + 1).is_some_and(|next| matches!(next.to_str(), ")" | "|")) => {
                    false
                }
                _ => may_close || is_operator,
            };
        if closes {
            closers.pop();
        }
        closers.extend(closer);
        test_tokens = if closers.contains(&"]]") { test_tokens + 1 } else { 0 };
        if closers.len() > MAX_COMMAND_NESTING {
            return Err(TOO_DEEP);
        } else if test_tokens > MAX_TEST_TOKENS {
            return Err("a `[[` test has more than 128 words");
        } else if closers.iter().filter(|&&closer| closer == "esac").count() > MAX_CASE_NESTING {
            return Err("it nests more than 3 `case` statements");
        }
        may_open = is_operator
            || closer.is_some()
            || closes
            || previous == "function"
            || matches!(text, "then" | "else" | "elif" | "do" | "!" | "time" | "-p");
        may_close = closes || (is_operator && matches!(text, ";" | "\n" | "&" | ";;" | ";&" | ";;&"));
        previous = text;
    }
    Ok(())
}
