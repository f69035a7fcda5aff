//! The list of skills that a model is shown, fitted to a budget.

mod favoured;
mod format;
mod row;

use row::{Detail, Row};

pub use favoured::list_favouring;
pub use format::Format;

/// The width that every description is first cut to.
const FIRST_CUT: usize = 250;
/// Below this width a description says too little to be worth its cost.
const SHORTEST_CUT: usize = 20;

/// One skill to list.
#[derive(Clone, Copy, Debug, Default)]
pub struct ListEntry<'a> {
    /// The name that invokes it.
    pub name: &'a str,
    /// A second name. One that holds whitespace is not shown.
    pub alias: Option<&'a str>,
    /// What it does.
    pub description: &'a str,
    /// When to use it; follows the description.
    pub when_to_use: Option<&'a str>,
    /// Ends the text, in parentheses, and stays whole when the description is shortened.
    pub note: Option<&'a str>,
    /// Lists the name alone, whatever the budget.
    pub name_only: bool,
    /// Lists it in full, whatever the budget.
    pub never_cut: bool,
}

/// How to write a listing. The default suits a context window of 200,000 tokens.
#[derive(Clone, Copy, Debug)]
pub struct ListOptions {
    /// The most display width for the whole text, markup and newlines included.
    pub budget: usize,
    /// The most characters of a description together with its `when_to_use`.
    pub max_description: usize,
    /// The markup.
    pub format: Format,
}

impl Default for ListOptions {
    fn default() -> Self {
        Self { budget: 8_000, max_description: 1_536, format: Format::Lines }
    }
}

/// A listing, and what the budget did to it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Listing {
    /// The text for the prompt, with no final newline. It is empty if there is nothing to say.
    pub text: String,
    /// The budget that it was fitted to.
    pub budget: usize,
    /// The width of `text`. It passes the budget only if the entries that are never cut do so alone.
    pub used: usize,
    /// The skills in `text`, in order.
    pub entries: Vec<Listed>,
    /// The listed skills whose text the budget cut or dropped.
    pub shortened: Vec<String>,
    /// The skills that the budget left out.
    pub omitted: Vec<String>,
}

/// One skill in a listing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Listed {
    /// Its name, unescaped.
    pub name: String,
    /// Its alias, unescaped, if that is shown.
    pub alias: Option<String>,
    /// What follows the name, exactly as the model sees it.
    pub text: Option<String>,
    /// The width of its line.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub width: usize,
}

/// Lists `entries`, which come in order of priority, within the budget.
///
/// While the budget is exceeded: every description is cut to a width of 250; then all are shortened
/// evenly, down to 20; then only names are given; then only the names that fit, with a count of the rest.
/// The same input always gives the same bytes.
pub fn list(entries: &[ListEntry<'_>], options: &ListOptions) -> Listing {
    let rows: Vec<Row<'_>> = entries.iter().map(|entry| Row::new(entry, options)).collect();
    // Each line is charged for a newline, which the last one does not have.
    let room = options.budget.saturating_add(1).saturating_sub(options.format.frame_width());
    let fits = |detail| rows.iter().try_fold(room, |left, row| left.checked_sub(row.cost(detail))).is_some();

    if !fits(Detail::Name) {
        return list_some_names(&rows, room, options);
    }
    let detail = if fits(Detail::FULL) {
        Detail::FULL
    } else {
        let widths: Vec<usize> = (SHORTEST_CUT..=FIRST_CUT).collect();
        let fitting = widths.partition_point(|&width| fits(Detail::Within(width)));
        widths[..fitting].last().map_or(Detail::Name, |&width| Detail::Within(width))
    };
    write(rows.iter().map(|row| (row, Some(detail))), false, options)
}

fn list_some_names(rows: &[Row<'_>], room: usize, options: &ListOptions) -> Listing {
    let (fixed, others): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row.entry.never_cut);
    let room = room.saturating_sub(fixed.iter().map(|row| row.cost(Detail::FULL)).sum());
    let after_count = room.checked_sub(format::width(&options.format.count_of_omitted(others.len())) + 1);
    let mut left = after_count.unwrap_or(room);
    let details = rows.iter().map(|row| {
        if row.entry.never_cut {
            return (row, Some(Detail::FULL));
        }
        // A name that does not fit is passed over, so one absurd name cannot hide all that follow it.
        let rest = left.checked_sub(row.cost(Detail::Name));
        left = rest.unwrap_or(left);
        (row, rest.map(|_| Detail::Name))
    });
    write(details, after_count.is_some(), options)
}

/// Writes each row in the detail given, and leaves out those with none.
fn write<'a>(
    rows: impl Iterator<Item = (&'a Row<'a>, Option<Detail>)>,
    count_omitted: bool,
    options: &ListOptions,
) -> Listing {
    let (mut lines, mut entries, mut shortened, mut omitted) = (vec![], vec![], vec![], vec![]);
    for (row, detail) in rows {
        let name = row.entry.name.to_owned();
        let Some(detail) = detail else {
            omitted.push(name);
            continue;
        };
        if row.is_shortened(detail) {
            shortened.push(name.clone());
        }
        let text = row.text(detail);
        let line = options.format.line(row.entry.name, row.alias(), text.as_deref());
        entries.push(Listed {
            name,
            alias: row.alias().map(str::to_owned),
            text,
            width: format::width(&line),
        });
        lines.push(line);
    }
    if count_omitted && !omitted.is_empty() {
        lines.push(options.format.count_of_omitted(omitted.len()));
    }
    let text = options.format.frame(&lines);
    Listing { used: format::width(&text), text, budget: options.budget, entries, shortened, omitted }
}
