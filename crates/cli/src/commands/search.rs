//! `skillrack search`.

use std::process::ExitCode;

use clap::Args;
use serde_json::json;
use skillrack::Caller;

use super::run::Who;
use super::semantic::SemanticOptions;
use crate::app::App;
use crate::failure::Outcome;
use crate::output::{self, Table, style};

#[derive(Args)]
pub struct Search {
    /// Keywords, or a whole task
    #[arg(required = true)]
    query: Vec<String>,
    /// The most results to give
    #[arg(long, value_name = "N", default_value_t = 10)]
    limit: usize,
    /// Search only the skills that this caller may invoke
    #[arg(long = "as", value_name = "WHO")]
    caller: Option<Who>,
    #[command(flatten)]
    semantic: SemanticOptions,
}

impl Search {
    pub async fn run(self, app: &App) -> Outcome {
        let session = self.semantic.ready_session(app).await?;
        let (query, mut hits) = (self.query.join(" "), Vec::new());
        for caller in self.caller.map_or(vec![Caller::Model, Caller::User], |who| vec![who.into()]) {
            hits.extend(session.search(caller, &query, self.limit).await);
        }
        let mut seen = std::collections::HashSet::new();
        hits.retain(|hit| seen.insert(hit.skill.name().to_owned()));
        hits.sort_by(|a, b| b.score.total_cmp(&a.score));
        hits.truncate(self.limit);

        if app.options.json {
            let results = hits.iter().map(|hit| json!({ "name": hit.skill.name(), "score": hit.score }));
            output::json(&json!({ "results": results.collect::<Vec<_>>() }))?;
        } else if hits.is_empty() {
            output::note("no skill matches");
        } else {
            let mut table = Table::default();
            for hit in &hits {
                let (score, description) = (format!("{:.2}", hit.score), &hit.skill.header().description);
                table.row([
                    (style::NAME, hit.skill.name()),
                    (style::DIM, &score),
                    (style::PLAIN, description),
                ]);
            }
            output::page(|out| table.write(out))?;
        }
        super::tell_errors(session.rack());
        Ok(ExitCode::SUCCESS)
    }
}
