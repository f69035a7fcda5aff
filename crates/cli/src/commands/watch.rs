//! `skillrack watch`.

use std::io;
use std::process::ExitCode;

use clap::Args;
use serde_json::json;
use skillrack::{Changes, Event};

use crate::app::App;
use crate::failure::Outcome;
use crate::output::{self, count, one_line, short_path, style};

#[derive(Args)]
pub struct Watch {
    /// Look every two seconds in place of waiting for events, as network mounts need
    #[arg(long)]
    poll: bool,
}

impl Watch {
    pub async fn run(self, app: &App) -> Outcome {
        let mode = if self.poll { skillrack::Watch::Poll } else { skillrack::Watch::Events };
        let rack = app.open(|builder| builder.watch(mode)).await?;
        app.spinner.during("Waiting for sources", rack.load_all()).await;
        let session = app.start(rack.session_builder()).await;
        let mut events = rack.subscribe();
        output::tell_diagnostics(&rack.diagnostics());
        if app.options.json {
            output::json(&json!({ "event": "ready" }))?;
        } else {
            output::note(&format!("watching {}; Ctrl-C stops", count(session.skills().len(), "skill")));
        }
        while let Some(event) = events.next().await {
            report(&event, app.options.json)?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn report(event: &Event, json: bool) -> io::Result<()> {
    match event {
        Event::Changed(_) | Event::Blocked { .. } if json => output::json(&json!(event))?,
        Event::Changed(changes) => print_changes(changes)?,
        Event::Blocked { name, path, reason, .. } => {
            let what = name.clone().or(path.as_deref().map(short_path)).unwrap_or_default();
            let (style, line) = (style::ERROR, one_line(&format!("{what}: {reason}")));
            output::page(|out| writeln!(out, "{style}blocked{style:#}  {line}"))?;
        }
        Event::Settings => output::note("the settings have changed"),
        Event::Flags => output::note("the flags have changed"),
        Event::Diagnostics(diagnostics) => output::tell_diagnostics(diagnostics),
        Event::Missed => output::note("some changes came faster than they could be printed"),
        _ => {}
    }
    Ok(())
}

fn print_changes(changes: &Changes) -> io::Result<()> {
    let groups = [
        (style::GOOD, "added", &changes.added),
        (style::HINT, "changed", &changes.changed),
        (style::WARNING, "removed", &changes.removed),
    ];
    output::page(|out| {
        for (style, what, names) in groups {
            names
                .iter()
                .try_for_each(|name| writeln!(out, "{style}{what:7}{style:#}  {}", one_line(name)))?;
        }
        Ok(())
    })
}
