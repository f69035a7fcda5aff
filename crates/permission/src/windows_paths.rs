//! The ways in which people and Git Bash write a path on Windows. Pure, so that it is tested on every system.

use crate::rule::Symbol;

/// Splits a path into its root and the rest, if it starts at a drive or at a share.
///
/// It must have `/` for its separators. The root comes back as `C:/` or `//server/share/`.
fn split_root(path: &str) -> Option<(String, &str)> {
    let path = path.strip_prefix("//?/").unwrap_or(path);
    let (first, rest) =
        path.trim_start_matches('/').split_once('/').unwrap_or((path.trim_start_matches('/'), ""));
    let letter = first.strip_suffix(':').or(Some(first).filter(|_| path.starts_with('/')));
    if let Some(letter) =
        letter.filter(|it| it.len() == 1 && it.bytes().all(|byte| byte.is_ascii_alphabetic()))
    {
        return Some((format!("{}:/", letter.to_ascii_uppercase()), rest));
    }
    let (share, rest) = rest.split_once('/').unwrap_or((rest, ""));
    let is_share =
        path.starts_with("//") && [first, share].iter().all(|it| !it.is_empty() && !it.contains(['*', '?']));
    is_share.then(|| (format!("//{first}/{share}/"), rest))
}

/// Gives a rule's pattern `/` for every `\`, and takes off its drive or share if it starts with one.
pub(crate) fn split_pattern(symbols: &[Symbol]) -> (Option<String>, Vec<Symbol>) {
    let with_slash = |symbol: &Symbol| match symbol {
        Symbol::Written('\\') => Symbol::Written('/'),
        Symbol::Value('\\') => Symbol::Value('/'),
        other => *other,
    };
    let mut symbols: Vec<_> = symbols.iter().map(with_slash).collect();
    let text: String = symbols.iter().map(|symbol| symbol.char()).collect();
    // In a rule, `/c/x` starts at the project, and `//c/x` at the drive.
    let is_in_project =
        matches!(symbols[..], [Symbol::Written('/'), Symbol::Written(next), ..] if next != '/');
    let Some((root, rest)) = split_root(&text).filter(|_| !is_in_project) else { return (None, symbols) };
    symbols.drain(..symbols.len() - rest.chars().count());
    (Some(root), symbols)
}

/// The path that Git Bash means by a word such as `/c/Users`, if it starts at a drive or a share.
pub(crate) fn from_shell(word: &str) -> Option<(String, String)> {
    split_root(&word.replace('\\', "/")).map(|(root, rest)| (root, rest.to_owned()))
}

/// Writes an absolute path as a rule's pattern. A Windows name holds no `*` or `?`.
pub(crate) fn escape(path: &str) -> String {
    let path = path.replace('\\', "/").replace('[', "[[]");
    split_root(&path).map_or_else(|| format!("/{path}"), |(root, rest)| root + rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What stands between `<` and `>` is a variable's value.
    fn split(pattern: &str) -> (Option<String>, String) {
        let pieces = pattern.split(['<', '>']).enumerate();
        let symbols = pieces.flat_map(|(index, piece)| {
            piece.chars().map(if index % 2 == 0 { Symbol::Written } else { Symbol::Value })
        });
        let (root, rest) = split_pattern(&symbols.collect::<Vec<_>>());
        (root, rest.iter().map(|symbol| symbol.char()).collect())
    }

    #[test]
    fn every_spelling_of_a_drive_gives_one_root() {
        for pattern in [
            r"C:\Users\mé\**",
            "c:/Users/mé/**",
            "//c/Users/mé/**",
            "//C:/Users/mé/**",
            r"\\?\C:\Users\mé\**",
            r"<C:\Users\mé>/**",
            r"/<C:\Users\mé>\**",
            "</c/Users/mé>/**",
        ] {
            assert_eq!(split(pattern), (Some("C:/".to_owned()), "Users/mé/**".to_owned()), "{pattern}");
        }
        assert_eq!(split("D:"), (Some("D:/".to_owned()), String::new()));
        assert_eq!(split(r"\\server\share\a\*"), (Some("//server/share/".to_owned()), "a/*".to_owned()));
    }

    #[test]
    fn other_patterns_only_lose_their_backslashes() {
        for (pattern, rest) in [
            (r"src\*.rs", "src/*.rs"),
            (r"~\.ssh", "~/.ssh"),
            ("/c/x", "/c/x"),
            ("c/x", "c/x"),
            ("//**/.env", "//**/.env"),
        ] {
            assert_eq!(split(pattern), (None, rest.to_owned()), "{pattern}");
        }
    }

    #[test]
    fn a_shells_word_names_its_drive() {
        for word in ["/c/Users/me", "C:/Users/me", r"c:\Users\me"] {
            assert_eq!(from_shell(word), Some(("C:/".to_owned(), "Users/me".to_owned())), "{word}");
        }
        assert_eq!([from_shell("/usr/bin"), from_shell("c/x")], [None, None]);
    }

    #[test]
    fn a_suggested_pattern_reads_back_as_its_path() {
        assert_eq!(split(&escape(r"C:\a\[b]")), (Some("C:/".to_owned()), "a/[[]b]".to_owned()));
        assert_eq!(split(&escape(r"\\server\share\a")), (Some("//server/share/".to_owned()), "a".to_owned()));
    }
}
