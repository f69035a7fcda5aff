//! A question to the person at the terminal.

use std::io::{self, IsTerminal, Write};

/// Whether somebody can see a question and answer it.
pub fn is_attended() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Ends the question's line if no answer does, as on Ctrl-C or Ctrl-D.
struct QuestionLine {
    is_open: bool,
}

impl Drop for QuestionLine {
    fn drop(&mut self) {
        if self.is_open {
            let _ = writeln!(io::stderr());
        }
    }
}

/// Returns the answer, trimmed.
pub async fn ask(question: &str) -> io::Result<String> {
    write!(io::stderr(), "{question}")?;
    let mut line = QuestionLine { is_open: true };
    let read = || {
        let mut answer = String::new();
        io::stdin().read_line(&mut answer).map(|_| answer)
    };
    let answer = tokio::task::spawn_blocking(read).await??;
    line.is_open = !answer.ends_with('\n');
    Ok(answer.trim().to_owned())
}

pub fn is_yes(answer: &str) -> bool {
    ["y", "yes"].iter().any(|yes| answer.eq_ignore_ascii_case(yes))
}
