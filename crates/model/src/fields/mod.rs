//! Gives a header's entries their types.

mod paths;
mod tools;

use std::borrow::Cow;

use serde_json::{Map, Value};

use crate::hooks::read_events;
use crate::key::Key;
use crate::lines::{fold, is_blank_or_comment};
use crate::spelling::{boolean, excerpt};
use crate::yaml::{Entry, Node};
use crate::{Context, Diagnostic, Effort, Header, HookEvent, Shell, split};

/// Builds the header. Only a limit makes it fail.
pub(crate) fn read(entries: &[Entry<'_>], diagnostics: &mut Vec<Diagnostic>) -> Result<Header, Diagnostic> {
    let mut header = Header::default();
    for (key, entry) in choose(entries, diagnostics) {
        let mut field = Field { entry, diagnostics };
        field.report_surprises(key);
        match key {
            Some(key) => field.apply(key, &mut header)?,
            None => header.unknown.push((entry.key.to_string(), entry.value.to_json())),
        }
    }
    Ok(header)
}

/// Returns the values that count as JSON, with known keys in their usual spelling.
pub(crate) fn as_json(entries: &[Entry<'_>]) -> Map<String, Value> {
    let pairs = choose(entries, &mut Vec::new()).into_iter();
    pairs
        .map(|(key, entry)| (key.map_or(&*entry.key, |key| key.as_str()).to_owned(), entry.value.to_json()))
        .collect()
}

/// Picks one entry for each key: the last, unless only an earlier one has the spelling that all agents read.
fn choose<'e, 'a>(
    entries: &'e [Entry<'a>],
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<(Option<Key>, &'e Entry<'a>)> {
    let mut chosen: Vec<(Option<Key>, &Entry<'_>)> = Vec::with_capacity(entries.len());
    let mut known_places = [None; Key::COUNT];
    let mut unknown_places = std::collections::BTreeMap::new();
    for entry in entries {
        let key = Key::named(&entry.key);
        let place = match key {
            Some(key) => *known_places[key as usize].get_or_insert(chosen.len()),
            None => *unknown_places.entry(&entry.key).or_insert(chosen.len()),
        };
        let Some((_, winner)) = chosen.get_mut(place) else {
            chosen.push((key, entry));
            continue;
        };
        let is_usual = |entry: &Entry<'_>| key.is_none_or(|key| entry.key == key.as_str());
        if is_usual(entry) || !is_usual(winner) {
            *winner = entry;
        }
        let message =
            format!("{} is repeated; the value on line {} counts", excerpt(&entry.key), winner.line);
        diagnostics
            .push(Diagnostic::warning("repeated-key", message).on_line(entry.line).with_hint("keep one"));
    }
    chosen
}

/// An entry being read, and where its warnings go.
struct Field<'f> {
    entry: &'f Entry<'f>,
    diagnostics: &'f mut Vec<Diagnostic>,
}

impl<'f> Field<'f> {
    fn apply(&mut self, key: Key, header: &mut Header) -> Result<(), Diagnostic> {
        match key {
            Key::Name => header.name = self.text(),
            Key::Description => {
                let description = self.description();
                header.has_description = description.is_some();
                header.description = description.unwrap_or_default();
            }
            Key::WhenToUse => header.when_to_use = self.joined(",").or_else(|| self.text()),
            Key::ArgumentHint => header.argument_hint = self.argument_hint(),
            Key::Arguments => header.arguments = self.arguments(),
            Key::DisableModelInvocation => header.disable_model_invocation = self.restriction(true),
            Key::UserInvocable => header.user_invocable = self.restriction(false),
            Key::AllowedTools => header.allowed_tools = tools::granted(self),
            Key::DisallowedTools => header.disallowed_tools = tools::denied(self),
            Key::Model => header.model = self.text().filter(|model| !model.eq_ignore_ascii_case("inherit")),
            Key::Effort => header.effort = self.choice(Effort::named, "low, medium, high, xhigh or max"),
            Key::Context => {
                header.context = self.choice(Context::named, "fork or inline").unwrap_or_default()
            }
            Key::Agent => header.agent = self.text(),
            Key::Background => header.background = self.choice(boolean, "true or false").unwrap_or(true),
            Key::Hooks => {
                let (hooks, diagnostics) = read_events(&self.entry.value);
                self.diagnostics.extend(diagnostics.into_iter().map(|fault| fault.on_line(self.entry.line)));
                header.hooks = hooks;
            }
            Key::Paths => {
                if matches!(self.entry.value, Node::Plain(_)) && has_bare_line_break(&self.entry.source) {
                    self.warn(
                        "bad-value",
                        "has lines that are joined into one pattern",
                        "start each with `- `",
                    );
                }
                header.paths = paths::read(&self.items()).map_err(|fault| fault.on_line(self.entry.line))?
            }
            Key::Shell => header.shell = self.shell(),
            Key::Version => header.version = self.any_text(),
            Key::License => header.license = self.joined(", ").or_else(|| self.any_text()),
            Key::Compatibility => header.compatibility = self.joined(", ").or_else(|| self.any_text()),
            Key::Metadata => self.metadata(header),
        }
        Ok(())
    }

    /// Warns of valid YAML that probably does not say what its author meant.
    fn report_surprises(&mut self, key: Option<Key>) {
        if let Some(repeated) = &self.entry.repeated {
            let problem = format!("repeats {}; the last value counts", excerpt(repeated));
            self.warn("repeated-key", &problem, "keep one");
        }
        if let Some(tag) = self.entry.tag.as_ref().filter(|_| key.is_some_and(|key| key != Key::ArgumentHint))
        {
            let problem = format!("loses {}, which YAML takes for a tag", excerpt(tag));
            self.warn("bad-value", &problem, "put a value that starts with `!` in quotes");
        }
        if key.is_none()
            && self.entry.key.trim().parse::<HookEvent>().is_ok()
            && holds_hooks(&self.entry.value)
        {
            self.warn("bad-hook", "is not inside `hooks`, so its hooks never run", "indent it with spaces");
        }
        let Some(comment) = &self.entry.comment else { return };
        // After a name or a switch, `# words` is an ordinary comment.
        let is_prose = matches!(key, Some(Key::Description | Key::WhenToUse | Key::Compatibility));
        let touches_word = comment.chars().nth(1).is_some_and(|next| !next.is_whitespace());
        if key != Some(Key::ArgumentHint) && (is_prose || touches_word) {
            let problem = format!("is cut at {}, which YAML takes for a comment", excerpt(comment));
            self.warn("value-cut-at-comment", &problem, "put the value in quotes");
        }
    }

    /// Reads a scalar, or else the value as written.
    fn any_text(&self) -> Option<String> {
        match self.entry.value.scalar() {
            Some(text) => non_empty(text),
            None => non_empty(&fold(&self.entry.source)),
        }
    }

    fn text(&mut self) -> Option<String> {
        if self.entry.value.scalar().is_none() {
            self.warn("bad-value", "is a list or a map, and is read as text", "put the value in quotes");
        }
        self.any_text()
    }

    /// Joins the items, if the value is a list that has any.
    fn joined(&self, separator: &str) -> Option<String> {
        let Node::List(items) = &self.entry.value else { return None };
        non_empty(&items.iter().map(flatten).collect::<Vec<_>>().join(separator))
    }

    fn description(&mut self) -> Option<String> {
        if !matches!(self.entry.value, Node::List(_)) {
            return self.text();
        }
        self.warn("bad-value", "is a list, whose items are joined", "write it as one text, in quotes");
        self.joined(" ")
    }

    fn argument_hint(&self) -> Option<String> {
        match &self.entry.value {
            Node::Text(text) => non_empty(text),
            Node::List(items) if items.is_empty() => None,
            _ => non_empty(&fold(&self.entry.source)),
        }
    }

    fn arguments(&mut self) -> Vec<String> {
        let nodes = match &self.entry.value {
            Node::List(items) => items,
            single => std::slice::from_ref(single),
        };
        if nodes.iter().any(|node| node.scalar().is_none()) {
            self.warn(
                "bad-value",
                "holds maps or lists, which are ignored",
                "list only names: `[file, mode]`",
            );
        }
        let words = nodes.iter().filter_map(Node::scalar).flat_map(split::at_commas_and_spaces);
        let (numbers, names): (Vec<_>, Vec<_>) =
            words.partition(|word| word.bytes().all(|byte| byte.is_ascii_digit()));
        if let Some(number) = numbers.first() {
            let problem =
                format!("holds the number {}, which is dropped, so later names move up", excerpt(number));
            self.warn("bad-value", &problem, "give every argument a name with a letter in it");
        }
        names.into_iter().map(str::to_owned).collect()
    }

    /// Reads a boolean, which takes the value `restricting` if it cannot be read.
    fn restriction(&mut self, restricting: bool) -> bool {
        self.entry.value.scalar().and_then(boolean).unwrap_or_else(|| {
            let problem = format!("is neither true nor false, and is read as {restricting} to be safe");
            self.warn("bad-boolean", &problem, "write true or false");
            restricting
        })
    }

    fn choice<T>(&mut self, named: fn(&str) -> Option<T>, choices: &str) -> Option<T> {
        let text = self.any_text()?;
        let choice = named(&text);
        if choice.is_none() {
            self.warn(
                "bad-value",
                &format!("cannot be {}, and is ignored", excerpt(&text)),
                &format!("write {choices}"),
            );
        }
        choice
    }

    fn shell(&mut self) -> Shell {
        let Some(name) = self.any_text() else { return Shell::default() };
        let shell = Shell::named(&name);
        if shell == Shell::Unreadable {
            let problem = format!("cannot be {}, so the skill's commands are refused", excerpt(&name));
            self.warn("bad-value", &problem, "write bash or powershell");
        }
        shell
    }

    fn metadata(&mut self, header: &mut Header) {
        let value = |node: &Node<'_>| match node.scalar() {
            Some(text) => Value::from(text),
            None => node.to_json(),
        };
        match &self.entry.value {
            Node::Map(pairs) => {
                header.metadata = pairs.iter().map(|(key, node)| (key.to_string(), value(node))).collect()
            }
            other if other.is_null() => {}
            other => {
                self.warn(
                    "bad-value",
                    "is not a map, so it has no effect",
                    "indent `key: value` lines below it",
                );
                header.unknown.push((self.entry.key.to_string(), other.to_json()));
            }
        }
    }

    /// Returns the texts of a value that may be a list or one text.
    fn items(&mut self) -> Vec<Cow<'f, str>> {
        match &self.entry.value {
            Node::List(items) => {
                // YAML cuts `[Bash(a, b)]` at the inner comma, which its author did not mean.
                let is_cut = |item: &Node<'_>| matches!(item, Node::Plain(text) if split::unclosed_parentheses(text) > 0);
                match items.iter().any(is_cut).then(|| split::bracketed(&self.entry.source)).flatten() {
                    Some(items) => items.into_iter().map(Cow::from).collect(),
                    None => items.iter().map(flatten).collect(),
                }
            }
            Node::Map(_) => {
                self.warn(
                    "bad-value",
                    "is a map, and is read as text",
                    "write a list, or one text in quotes",
                );
                vec![fold(&self.entry.source).into()]
            }
            scalar => vec![flatten(scalar)],
        }
    }

    fn warn(&mut self, code: &'static str, problem: &str, hint: &str) {
        let message = format!("{} {problem}", excerpt(&self.entry.key));
        self.diagnostics.push(Diagnostic::warning(code, message).on_line(self.entry.line).with_hint(hint));
    }
}

/// Turns an item back into text. YAML makes a map of `- Bash(echo a: b)`.
fn flatten<'n>(node: &'n Node<'_>) -> Cow<'n, str> {
    let parts: Vec<_> = match node {
        Node::Plain(_) | Node::Text(_) => return node.scalar().unwrap_or_default().into(),
        Node::List(items) => items.iter().map(flatten).collect(),
        Node::Map(pairs) => {
            pairs.iter().map(|(key, value)| format!("{key}: {}", flatten(value)).into()).collect()
        }
    };
    parts.join(", ").into()
}

fn holds_hooks(value: &Node<'_>) -> bool {
    let Node::List(items) = value else { return false };
    let Some(Node::Map(pairs)) = items.first() else { return false };
    pairs.iter().any(|(key, _)| ["hooks", "matcher"].contains(&key.as_ref()))
}

/// Tells whether a value goes on to another line with no comma before the break.
fn has_bare_line_break(source: &str) -> bool {
    source.lines().rev().skip(1).any(|line| !is_blank_or_comment(line) && !line.trim_end().ends_with(','))
}

fn non_empty(text: &str) -> Option<String> {
    Some(text.trim()).filter(|text| !text.is_empty()).map(str::to_owned)
}
