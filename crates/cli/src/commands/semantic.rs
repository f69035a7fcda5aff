//! The options for ranking by meaning, and the wait until a search can use it.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use indicatif::HumanBytes;
use skillrack::{Rack, RackBuilder, SearchProgress, SearchStep, Session};

use crate::app::App;
use crate::failure::Failure;
use crate::output;

const BAR_WIDTH: u64 = 24;

#[derive(Args)]
pub struct SemanticOptions {
    /// Also rank by meaning. The first use downloads a model of 24 MB
    #[arg(long)]
    semantic: bool,
    /// Also rank by meaning, with the model in DIR
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    model: Option<PathBuf>,
    /// Rank by words alone, whatever config.json says
    #[arg(long, conflicts_with_all = ["semantic", "model"])]
    no_semantic: bool,
}

impl SemanticOptions {
    pub fn apply(&self, builder: RackBuilder) -> RackBuilder {
        match &self.model {
            Some(folder) => builder.search_model(folder),
            None if self.semantic || self.no_semantic => builder.semantic_search(self.semantic),
            None => builder,
        }
    }

    /// Starts a session whose first search is as good as any.
    pub async fn ready_session(&self, app: &App) -> Result<Session, Failure> {
        let session = app.whole_session_with(|builder| self.apply(builder)).await?;
        prepare(app, session.rack()).await?;
        Ok(session)
    }
}

/// Gets the model and the vectors ready for a server, which ranks by words until then.
pub fn prepare_in_background(rack: &Rack) {
    if rack.is_search_semantic() {
        let rack = rack.clone();
        tokio::spawn(async move {
            let _reported_as_a_diagnostic = rack.prepare_search().await;
        });
    }
}

async fn prepare(app: &App, rack: &Rack) -> Result<(), Failure> {
    let message = || rack.search_progress().map_or("Preparing to search".into(), describe);
    let work = app.spinner.following(message, rack.prepare_search()).await?;
    if app.options.verbose {
        output::note(&format!("skills indexed: {}; embedded: {}", work.indexed, work.embedded));
    }
    output::tell_diagnostics(&Vec::from_iter(
        rack.diagnostics().into_iter().filter(|it| it.code == "search-cache"),
    ));
    Ok(())
}

fn describe(SearchProgress { step, done, total, .. }: SearchProgress) -> String {
    let filled = done * BAR_WIDTH / total.max(1);
    let bar: String = (0..BAR_WIDTH).map(|cell| if cell < filled { '█' } else { '░' }).collect();
    match step {
        SearchStep::Downloading => {
            format!("Downloading the model {bar} {}/{}", HumanBytes(done), HumanBytes(total))
        }
        SearchStep::Embedding => format!("Computing vectors {bar} {done}/{total}"),
        _ => format!("Indexing {bar} {done}/{total}"),
    }
}
