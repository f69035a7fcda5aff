//! Text patterns in which `*` stands for anything.

use skillrack_model::text::normal_form;

/// Literal runs with a wildcard between each two. Never empty.
#[derive(Clone, Debug)]
pub(crate) struct Wildcard {
    runs: Vec<String>,
}

impl Default for Wildcard {
    fn default() -> Self {
        Self { runs: vec![String::new()] }
    }
}

impl Wildcard {
    pub fn new(pattern: &str) -> Self {
        Self { runs: pattern.split('*').map(str::to_owned).collect() }
    }

    /// The same pattern, for texts that are in Unicode's normal form.
    pub fn normalized(self) -> Self {
        Self { runs: self.runs.iter().map(|run| normal_form(run).into_owned()).collect() }
    }

    /// Whether a [normalized](Self::normalized) pattern matches a name in any Unicode form.
    pub fn matches_name(&self, name: &str) -> bool {
        self.matches(&normal_form(name))
    }

    pub fn push(&mut self, c: char) {
        if let Some(run) = self.runs.last_mut() {
            run.push(c);
        }
    }

    pub fn push_star(&mut self) {
        self.runs.push(String::new());
    }

    pub fn is_literal(&self) -> bool {
        self.runs.len() == 1
    }

    /// The text before the first wildcard.
    pub fn head(&self) -> &str {
        self.runs.first().map_or("", String::as_str)
    }

    pub fn matches(&self, text: &str) -> bool {
        let Some(mut rest) = text.strip_prefix(self.head()) else { return false };
        let [_, middle @ .., last] = self.runs.as_slice() else { return rest.is_empty() };
        for run in middle {
            let Some((_, after)) = rest.split_once(run.as_str()) else { return false };
            rest = after;
        }
        rest.ends_with(last.as_str())
    }

    /// Whether some text that starts with `start` matches.
    pub fn matches_something_after(&self, start: &str) -> bool {
        self.head().starts_with(start) || (!self.is_literal() && start.starts_with(self.head()))
    }
}
