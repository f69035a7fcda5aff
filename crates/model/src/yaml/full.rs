//! Reads any YAML map, within the limits, from a parser's events.

use std::borrow::Cow;
use std::collections::HashMap;

use granit_parser::{ErrorKind, Event, Marker, Parser, ScanError, Span, StrInput, StructureStyle};

use super::{Entry, Node, merge};
use crate::Diagnostic;
use crate::limits::{MAX_ALIAS_BYTES, MAX_YAML_DEPTH, MAX_YAML_NODES};
use crate::lines::{line_at, split_line};

/// Why a text gave no entries.
pub(crate) enum Fault {
    /// It is not a YAML map, for this cause.
    Syntax(String),
    Limit(Diagnostic),
}

/// Reads one header, whole or in pieces that share its anchors and its limits.
#[derive(Default)]
pub(crate) struct Reader {
    /// Whether to refuse what YAML readers disagree on: loose indentation, tags, keys that are not text.
    is_strict: bool,
    nodes: usize,
    copied_bytes: usize,
    /// The anchors of the pieces read so far.
    anchors: HashMap<String, Node<'static>>,
}

impl Reader {
    pub(crate) fn strict() -> Self {
        Self { is_strict: true, ..Self::default() }
    }

    pub(crate) fn read<'a>(&mut self, yaml: &'a str, first_line: u32) -> Result<Vec<Entry<'a>>, Fault> {
        let options = granit_parser::options! {
            strict_indentation: self.is_strict,
            emit_anchor_events: true,
            emit_unresolved_aliases: true,
        };
        let mut document = Document {
            reader: self,
            yaml,
            parser: Parser::new_from_str_with_options(yaml, options),
            anchor_names: HashMap::new(),
            anchored: HashMap::new(),
            line: first_line,
            line_offset: 0,
            end: 0,
            comment: None,
            repeated: None,
            tag: None,
        };
        document.entries()
    }
}

struct Document<'r, 'a> {
    reader: &'r mut Reader,
    yaml: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    anchor_names: HashMap<usize, Cow<'a, str>>,
    anchored: HashMap<usize, Node<'a>>,
    /// The line in the file of the current top-level key, and that key's offset.
    line: u32,
    line_offset: usize,
    /// Where the last thing that was written ends.
    end: usize,
    comment: Option<&'a str>,
    repeated: Option<Cow<'a, str>>,
    tag: Option<String>,
}

type Spanned<'a> = (Event<'a>, Span);

impl<'a> Document<'_, 'a> {
    fn entries(&mut self) -> Result<Vec<Entry<'a>>, Fault> {
        let is_block = match self.next()?.0 {
            Event::StreamEnd { .. } => return Ok(Vec::new()),
            Event::MappingStart { style, .. } => style == StructureStyle::Block,
            _ => return Err(syntax("it is not a map of keys")),
        };
        let (mut entries, mut merges) = (Vec::new(), Vec::new());
        while let Some(event) = self.next_inside()? {
            let is_merge = merge::is_key(&event.0);
            let entry = self.entry(event, is_block)?;
            if is_merge && merge::is_value(&entry.value) { merges.push(entry) } else { entries.push(entry) }
        }
        merge::into_entries(&mut entries, merges);
        if !matches!(self.next()?.0, Event::StreamEnd { .. }) {
            return Err(syntax("it holds more than one document"));
        }
        let mut anchored: Vec<_> = self.anchored.drain().collect();
        anchored.sort_by_key(|(id, _)| *id);
        for (id, node) in anchored {
            let name = self.anchor_names.remove(&id).unwrap_or_default();
            self.reader.anchors.insert(name.into_owned(), node.into_owned());
        }
        Ok(entries)
    }

    fn entry(&mut self, event: Spanned<'a>, is_block: bool) -> Result<Entry<'a>, Fault> {
        let key_offset = offset(event.1.start);
        self.line =
            self.line.saturating_add(line_at(self.slice(self.line_offset, key_offset), usize::MAX) - 1);
        self.line_offset = key_offset;
        let key = self.key(event, 1)?;
        let start = self.end;
        let event = self.next()?;
        let value = self.node(event, 1)?;

        let mut end = start + self.slice(start, self.end).trim_end().len();
        if is_block {
            end += split_line(self.slice(end, self.yaml.len())).0.len();
        }
        let source = self.slice(start, end).trim_start();
        let mut entry = Entry::new(key, self.line, value, source.strip_prefix(':').unwrap_or(source));
        let in_place_of_value =
            Some(entry.source.clone()).filter(|text| entry.value.is_null() && text.starts_with('#'));
        entry.comment = self.comment.take().map(Cow::from).or(in_place_of_value);
        entry.repeated = self.repeated.take();
        entry.tag = self.tag.take();
        Ok(entry)
    }

    fn key(&mut self, event: Spanned<'a>, depth: usize) -> Result<Cow<'a, str>, Fault> {
        let is_merge = merge::is_key(&event.0);
        let node = self.node(event, depth)?;
        let is_text = || !is_merge && node.to_typed_json().is_some_and(|key| key.is_string());
        if self.reader.is_strict && !is_text() {
            return Err(syntax("a key is not text"));
        }
        match node {
            Node::Plain(key) | Node::Text(key) => Ok(key),
            Node::List(_) | Node::Map(_) => Err(syntax("a list or a map stands where a key belongs")),
        }
    }

    fn node(&mut self, (event, span): Spanned<'a>, depth: usize) -> Result<Node<'a>, Fault> {
        self.count_node(depth)?;
        if self.reader.is_strict && self.divides_readers(&event, span) {
            return Err(syntax("YAML readers differ on it"));
        }
        if let Some(tag) = event.tag().filter(|tag| !tag.is_yaml_core_schema()) {
            self.tag = Some(tag.to_string());
        }
        let anchor = event.anchor_id();
        let node = match event {
            Event::Scalar { style, .. } if style.is_omitted() => Node::EMPTY,
            Event::Scalar { value, style, tag, .. } => {
                self.end = offset(span.end);
                if style.is_plain() && tag.is_none_or(|tag| !tag.is_yaml_core_schema_tag("str")) {
                    self.note_comment(depth);
                    Node::Plain(value)
                } else {
                    Node::Text(value)
                }
            }
            Event::SequenceStart { .. } => self.list(depth)?,
            Event::MappingStart { .. } => self.map(depth)?,
            Event::Alias { anchor_id, .. } => {
                self.alias(self.anchored.get(&anchor_id).cloned(), span, depth)?
            }
            Event::UnresolvedAlias { name, .. } => {
                self.alias(self.reader.anchors.get(&*name).cloned(), span, depth)?
            }
            _ => return Err(syntax("a value is missing")),
        };
        if let Some(anchor) = anchor {
            self.count_copy(&node, depth)?;
            self.anchored.insert(anchor, node.clone());
        }
        Ok(node)
    }

    /// Tells of a tag, or of a plain scalar that touches a mark which older readers take differently in brackets.
    fn divides_readers(&self, event: &Event<'_>, span: Span) -> bool {
        let Event::Scalar { value, style, tag: None, .. } = event else { return event.tag().is_some() };
        let after = self.slice(offset(span.end), self.yaml.len());
        let is_tight_key =
            after.strip_prefix(':').is_some_and(|rest| rest.starts_with([',', '[', ']', '{', '}']));
        style.is_plain() && (value.starts_with(['?', ':']) || value.contains(":?") || is_tight_key)
    }

    fn list(&mut self, depth: usize) -> Result<Node<'a>, Fault> {
        let mut items = Vec::new();
        while let Some(event) = self.next_inside()? {
            items.push(self.node(event, depth + 1)?);
        }
        Ok(Node::List(items))
    }

    fn map(&mut self, depth: usize) -> Result<Node<'a>, Fault> {
        let (mut pairs, mut merges) = (Vec::new(), Vec::new());
        let mut places = HashMap::new();
        while let Some(event) = self.next_inside()? {
            let is_merge = merge::is_key(&event.0);
            let key = self.key(event, depth + 1)?;
            let event = self.next()?;
            let value = self.node(event, depth + 1)?;
            if is_merge && merge::is_value(&value) {
                merges.extend(merge::pairs(value));
                continue;
            }
            let place = *places.entry(key.clone()).or_insert(pairs.len());
            if let Some(earlier) = pairs.get_mut(place) {
                self.repeated = Some(key.clone());
                *earlier = (key, value);
            } else {
                pairs.push((key, value));
            }
        }
        pairs.extend(merges.into_iter().filter(|(key, _)| places.insert(key.clone(), 0).is_none()));
        Ok(Node::Map(pairs))
    }

    fn alias(&mut self, target: Option<Node<'a>>, span: Span, depth: usize) -> Result<Node<'a>, Fault> {
        let node = target.ok_or_else(|| syntax("`*` starts an alias, and there is no such anchor"))?;
        self.end = offset(span.end);
        self.count_copy(&node, depth)?;
        Ok(node)
    }

    /// Remembers a comment after the plain scalar just read. Deeper down, `# words` is surely meant as one.
    fn note_comment(&mut self, depth: usize) {
        let rest = self.slice(self.end, self.yaml.len()).trim_start_matches([' ', '\t']);
        if rest.starts_with('#') && (depth == 1 || !rest[1..].starts_with(char::is_whitespace)) {
            self.comment.get_or_insert(split_line(rest).0);
        }
    }

    /// Returns the next event of a list or a map, or `None` at its end.
    fn next_inside(&mut self) -> Result<Option<Spanned<'a>>, Fault> {
        let (event, span) = self.next()?;
        if !matches!(event, Event::SequenceEnd { .. } | Event::MappingEnd { .. }) {
            return Ok(Some((event, span)));
        }
        if self.slice(offset(span.start), offset(span.end)).starts_with([']', '}']) {
            self.end = offset(span.start) + 1;
        }
        Ok(None)
    }

    fn next(&mut self) -> Result<Spanned<'a>, Fault> {
        loop {
            match self.parser.next() {
                Some(Ok((Event::Anchor { anchor_id, name, .. }, _))) => {
                    let is_word =
                        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
                    if self.reader.is_strict && !is_word {
                        return Err(syntax("YAML readers differ on an anchor's name"));
                    }
                    self.anchor_names.insert(anchor_id, name);
                }
                Some(Ok((
                    Event::StreamStart { .. } | Event::DocumentStart { .. } | Event::DocumentEnd { .. },
                    _,
                ))) => {}
                Some(Ok(event)) => return Ok(event),
                Some(Err(error)) if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) => {
                    return Err(self.past_limit(MAX_YAML_DEPTH, "levels of nesting"));
                }
                Some(Err(error)) => return Err(Fault::Syntax(cause(&error))),
                None => return Err(syntax("it ends too early")),
            }
        }
    }

    fn count_node(&mut self, depth: usize) -> Result<(), Fault> {
        self.reader.nodes += 1;
        if depth > MAX_YAML_DEPTH {
            Err(self.past_limit(MAX_YAML_DEPTH, "levels of nesting"))
        } else if self.reader.nodes > MAX_YAML_NODES {
            Err(self.past_limit(MAX_YAML_NODES, "values"))
        } else {
            Ok(())
        }
    }

    fn count_copy(&mut self, node: &Node<'_>, depth: usize) -> Result<(), Fault> {
        self.count_node(depth)?;
        match node {
            Node::Plain(text) | Node::Text(text) => self.reader.copied_bytes += text.len(),
            Node::List(items) => items.iter().try_for_each(|item| self.count_copy(item, depth + 1))?,
            Node::Map(pairs) => pairs.iter().try_for_each(|(key, value)| {
                self.reader.copied_bytes += key.len();
                self.count_copy(value, depth + 1)
            })?,
        }
        if self.reader.copied_bytes > MAX_ALIAS_BYTES {
            return Err(self.past_limit(MAX_ALIAS_BYTES, "bytes copied by aliases"));
        }
        Ok(())
    }

    fn past_limit(&self, limit: usize, unit: &str) -> Fault {
        let message = format!("the header passes the limit of {limit} {unit}");
        let diagnostic = Diagnostic::error("header-too-complex", message).on_line(self.line);
        Fault::Limit(diagnostic.with_hint("move the data into a file beside the skill"))
    }

    fn slice(&self, start: usize, end: usize) -> &'a str {
        self.yaml.get(start..end).unwrap_or_default()
    }
}

/// The parser gives byte offsets for all input that comes from a `str`.
fn offset(marker: Marker) -> usize {
    marker.byte_offset().unwrap_or_default()
}

/// Words the usual mistakes for an author, who need not know the parser's terms.
fn cause(error: &ScanError) -> String {
    match error.kind() {
        ErrorKind::MappingValueNotAllowed => "a colon in it starts a key".to_owned(),
        ErrorKind::ExpectedBlockMappingKey => "more text follows where the value ends".to_owned(),
        ErrorKind::InvalidBlockScalarHeader => "text follows a `|` or `>` on the same line".to_owned(),
        ErrorKind::UnexpectedCharacter { character } => {
            format!("`{}` cannot stand there", character.escape_debug())
        }
        _ => error.info(),
    }
}

fn syntax(cause: &str) -> Fault {
    Fault::Syntax(cause.to_owned())
}
