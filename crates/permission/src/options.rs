//! A program's arguments, read against a list of the options that are known.

use crate::shell::word::Word;

/// Known options. After a name, `:` takes a value, `<` takes a file to read, and `?` takes an attached value
/// or none. A long option must be spelt in full.
#[derive(Clone, Copy)]
pub(crate) struct Options {
    /// Letters, as for getopt. `#` allows digits, as in `-10`.
    pub short: &'static str,
    /// Names without their dashes, separated by white space.
    pub long: &'static str,
}

/// Whether a list of names, separated by white space, has this one.
pub(crate) fn is_listed(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == name)
}

#[derive(Debug, Default)]
pub(crate) struct Arguments<'w> {
    /// Each option's letter or name, with its value.
    pub options: Vec<(&'w str, Option<&'w str>)>,
    pub operands: Vec<&'w Word>,
    /// Option values that are, or on some systems would be, files to read.
    pub files: Vec<Word>,
    /// The first word that is not a known option but may be an option.
    pub unknown: Option<&'w Word>,
    /// Whether an option that is not known may take what looks like an operand for its value.
    pub may_hide_operands: bool,
}

impl<'w> Arguments<'w> {
    /// Whether any of these space-separated letters or names was given.
    pub fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(name, _)| is_listed(names, name))
    }

    pub fn values(&self, names: &'w str) -> impl Iterator<Item = &'w str> {
        self.options.iter().filter(move |(name, _)| is_listed(names, name)).filter_map(|(_, value)| *value)
    }
}

impl Options {
    pub const fn new(short: &'static str, long: &'static str) -> Self {
        Self { short, long }
    }

    /// Reads arguments in which options and operands may be mixed.
    pub fn read(self, words: &[Word]) -> Arguments<'_> {
        let (mut arguments, mut rest) = (Arguments::default(), words);
        loop {
            let ended = self.read_options(&mut rest, &mut arguments);
            let Some((operand, after)) = rest.split_first() else { return arguments };
            if ended {
                arguments.operands.extend(rest);
                return arguments;
            }
            if operand.is_unknown() {
                arguments.unknown.get_or_insert(operand);
            }
            arguments.operands.push(operand);
            rest = after;
        }
    }

    /// Reads the options before the first operand, and returns the words from there on.
    pub fn read_leading(self, mut words: &[Word]) -> (Arguments<'_>, &[Word]) {
        let mut arguments = Arguments::default();
        self.read_options(&mut words, &mut arguments);
        (arguments, words)
    }

    /// Consumes a run of options. True if `--` ended it.
    fn read_options<'w>(self, rest: &mut &'w [Word], arguments: &mut Arguments<'w>) -> bool {
        while let [word, after @ ..] = *rest
            && word.value.len() > 1
            && word.value.starts_with('-')
        {
            *rest = after;
            if word.value == "--" {
                return true;
            }
            if self.read_option(word, rest, arguments).is_none() || !word.is_literal() {
                arguments.unknown.get_or_insert(word);
                // `grep -R x src` names its folder, while `grep -d recurse x` does not.
                let may_take_value =
                    word.value.starts_with("--") || word.value.ends_with(['d', 'D', 'E', 'j']);
                arguments.may_hide_operands |= may_take_value && !word.value.contains('=');
            }
        }
        false
    }

    fn read_option<'w>(
        self,
        word: &'w Word,
        rest: &mut &'w [Word],
        arguments: &mut Arguments<'w>,
    ) -> Option<()> {
        if let Some(long) = word.value.strip_prefix("--") {
            let (name, attached) =
                long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value)));
            let known = self
                .long
                .split_ascii_whitespace()
                .find(|known| known.trim_end_matches([':', '<', '?']) == name)?;
            let takes = known[name.len()..].chars().next();
            return (takes.is_some() || attached.is_none())
                .then(|| take(name, takes, attached, rest, arguments))?;
        }
        for (at, letter) in word.value.char_indices().skip(1) {
            if letter.is_ascii_digit() && self.short.contains('#') {
                continue;
            }
            let (_, after) = self.short.split_once(letter).filter(|_| letter.is_ascii_alphanumeric())?;
            let (name, attached) = word.value[at..].split_at(1);
            match after.chars().next().filter(|c| ":<?".contains(*c)) {
                None => arguments.options.push((name, None)),
                takes => return take(name, takes, Some(attached).filter(|v| !v.is_empty()), rest, arguments),
            }
        }
        Some(())
    }
}

fn take<'w>(
    name: &'w str,
    takes: Option<char>,
    attached: Option<&'w str>,
    rest: &mut &'w [Word],
    arguments: &mut Arguments<'w>,
) -> Option<()> {
    if attached.is_some() || matches!(takes, None | Some('?')) {
        arguments.files.extend(attached.filter(|_| takes == Some('<')).map(Word::literal));
        arguments.options.push((name, attached));
        return Some(());
    }
    let (value, after) = rest.split_first()?;
    *rest = after;
    // BSD programs stop at the first operand, and take every later word for a file.
    if takes == Some('<') || !arguments.operands.is_empty() {
        arguments.files.push(value.clone());
    }
    arguments.options.push((name, Some(&value.value)));
    // Where this system's option takes no value, `--option` here would be an option that nobody checked.
    (value.is_literal() && (name == "e" || !value.value.starts_with("--"))).then_some(())
}
