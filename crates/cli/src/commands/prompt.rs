//! `skillrack prompt`.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::Args;
use serde_json::json;
use skillrack::{Budget, Listing, ListingFormat};

use super::semantic::SemanticOptions;
use crate::app::App;
use crate::failure::Outcome;
use crate::output::{self, Table, count, style};

pub const DEFAULT_CONTEXT_TOKENS: u64 = 200_000;
const CHART_ROWS: usize = 8;
const NAMES_SHOWN: usize = 5;
const LONGEST_BAR: usize = 30;

#[derive(Args)]
pub struct Prompt {
    /// The size of the model's context window, of which the listing gets 1%
    #[arg(long, value_name = "N", default_value_t = DEFAULT_CONTEXT_TOKENS)]
    context_tokens: u64,
    /// Write the <available_skills> element of the Agent Skills standard
    #[arg(long)]
    xml: bool,
    /// Over budget, keep the descriptions of the skills that fit this message
    #[arg(long = "for", value_name = "MESSAGE")]
    message: Option<String>,
    #[command(flatten)]
    semantic: SemanticOptions,
}

impl Prompt {
    pub async fn run(self, app: &App) -> Outcome {
        let session = match self.message {
            Some(_) => self.semantic.ready_session(app).await?,
            None => app.whole_session().await?,
        };
        let format = if self.xml { ListingFormat::Xml } else { ListingFormat::Lines };
        let budget = Budget::for_context(self.context_tokens);
        let listing = match &self.message {
            Some(message) => session.listing_for(message, budget, format).await,
            None => session.listing_as(budget, format),
        };
        if app.options.json {
            output::json(&json!(listing))?;
        } else {
            output::page(|out| {
                listing.text.lines().try_for_each(|line| writeln!(out, "{}", output::harmless(line)))
            })?;
            let _ = chart(&listing, &mut anstream::stderr());
            report_cuts(&listing);
        }
        super::tell_errors(session.rack());
        Ok(ExitCode::SUCCESS)
    }
}

fn chart(listing: &Listing, out: &mut dyn Write) -> io::Result<()> {
    let mut rows: Vec<_> = listing.entries.iter().map(|entry| (entry.name.clone(), entry.width)).collect();
    rows.sort_by_key(|(_, width)| Reverse(*width));
    if rows.len() > CHART_ROWS + 1 {
        let rest = rows.split_off(CHART_ROWS);
        rows.push((format!("({} more)", rest.len()), rest.iter().map(|(_, width)| width).sum()));
    }
    let widest = rows.iter().map(|(_, width)| *width).max().unwrap_or(0).max(1);
    let mut table = Table::default();
    for (name, width) in &rows {
        let (number, bar) = (format!("{width:>5}"), "▇".repeat((width * LONGEST_BAR).div_ceil(widest)));
        table.row([(style::NAME, &**name), (style::DIM, &number), (style::HINT, &bar)]);
    }
    let skills = count(listing.entries.len(), "skill");
    writeln!(out, "\n{} of {} characters, for {skills}", listing.used, listing.budget)?;
    table.write_within(out, output::stderr_width())
}

fn report_cuts(listing: &Listing) {
    if listing.used > listing.budget {
        output::note(
            "the listing is over its budget because bundled descriptions are never cut; `--without bundled` leaves them out",
        );
    }
    for (names, what) in [(&listing.shortened, "shortened"), (&listing.omitted, "left out")] {
        if !names.is_empty() {
            let (first, rest) = names.split_at(names.len().min(NAMES_SHOWN));
            let more = match rest.len() {
                0 => String::new(),
                more => format!(" and {more} more; `--json` names them all"),
            };
            let message =
                format!("the budget {what} {}: {}{more}", count(names.len(), "skill"), first.join(", "));
            output::tell(style::WARNING, "warning", &message);
        }
    }
}
