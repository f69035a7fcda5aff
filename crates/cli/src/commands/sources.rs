//! `skillrack sources`.

use std::path::Path;
use std::process::ExitCode;

use serde_json::{Value, json};
use skillrack::{SourceInfo, SourceState};

use crate::app::App;
use crate::failure::Outcome;
use crate::output::{self, Table, count, short_path, style};

/// The mounts of one provider, best first.
struct Row {
    best: SourceInfo,
    mounts: Vec<SourceInfo>,
}

pub async fn run(app: &App) -> Outcome {
    let session = app.whole_session().await?;
    let mut rows: Vec<Row> = Vec::new();
    for mount in session.rack().sources() {
        let is_same = |row: &&mut Row| (&row.best.id, &row.best.library) == (&mount.id, &mount.library);
        match rows.iter_mut().find(is_same) {
            Some(row) => row.mounts.push(mount),
            None => rows.push(Row { best: mount.clone(), mounts: vec![mount] }),
        }
    }
    if app.options.json {
        output::json(&json!({ "sources": rows.iter().map(Row::json).collect::<Vec<_>>() }))?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut table = Table::default();
    table.row(
        ["SOURCE", "VERSION", "PRIORITY", "SKILLS", "LINKAGE", "LIBRARY"].map(|title| (style::DIM, title)),
    );
    rows.iter().for_each(|row| row.add_to(&mut table));
    output::page(|out| table.write(out))?;
    for (row, error) in rows.iter().filter_map(|row| Some((row, row.error()?))) {
        let place = row.best.library.as_deref().map_or(row.best.id.clone(), short_path);
        output::tell(style::ERROR, "error", &format!("{place}: {error}"));
    }
    let others =
        session.rack().diagnostics().len().saturating_sub(rows.iter().filter_map(Row::error).count());
    if others > 0 {
        output::note(&format!("`skillrack list` shows {} from loading", count(others, "other message")));
    }
    Ok(ExitCode::SUCCESS)
}

impl Row {
    fn skills(&self) -> usize {
        self.mounts.iter().map(|mount| mount.skills).sum()
    }

    fn linkage(&self) -> &'static str {
        if self.best.library.is_some() { "dynamic" } else { "linked" }
    }

    fn error(&self) -> Option<String> {
        let causes = self.mounts.iter().filter_map(|mount| match &mount.state {
            SourceState::Failed(cause) if mount.name == mount.id => Some(cause.clone()),
            SourceState::Failed(cause) => Some(format!("{}: {cause}", mount.name)),
            _ => None,
        });
        causes.reduce(|earlier, later| format!("{earlier}; {later}"))
    }

    fn json(&self) -> Value {
        let mount = |it: &SourceInfo| json!({ "name": it.name, "priority": it.priority, "trust": it.trust.as_str(), "skills": it.skills, "isolated": it.isolated });
        json!({
            "id": self.best.id,
            "version": self.best.version,
            "priority": self.best.priority,
            "linkage": self.linkage(),
            "library": self.best.library.as_deref().map(Path::to_string_lossy),
            "skills": self.skills(),
            "error": self.error(),
            "mounts": self.mounts.iter().map(mount).collect::<Vec<_>>(),
        })
    }

    fn add_to(&self, table: &mut Table) {
        let file =
            self.best.library.as_deref().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
        let (priority, skills) = (format!("{:>8}", self.best.priority), format!("{:>6}", self.skills()));
        table.row([
            (style::NAME, &*self.best.id),
            (style::PLAIN, self.best.version.as_deref().unwrap_or("-")),
            (style::PLAIN, &priority),
            if self.error().is_some() { (style::ERROR, "failed") } else { (style::PLAIN, &*skills) },
            (style::PLAIN, if self.best.isolated { "isolated" } else { self.linkage() }),
            (style::DIM, &file),
        ]);
    }
}
