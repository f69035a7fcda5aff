//! Findings for a CI system: SARIF, and the annotations of a GitHub workflow.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use skillrack::{Diagnostic, Severity};
use skillrack_check::Finding;

const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// Paths start at `root`, the top of the repository, which is where CI systems look them up.
pub fn sarif(findings: &[Finding], root: &Path) -> Value {
    let codes: BTreeSet<_> = findings.iter().map(|finding| &finding.diagnostic.code).collect();
    let rules: Vec<_> = codes.iter().map(|code| json!({ "id": code })).collect();
    let result = |Finding { diagnostic, .. }: &Finding| {
        // GitHub refuses a whole log if one result has no place.
        let file = relative(diagnostic, root).unwrap_or_else(|| ".".into());
        let place = json!({
            "artifactLocation": { "uri": utf8_percent_encode(&file, ESCAPED_IN_URI).to_string() },
            "region": { "startLine": diagnostic.line.unwrap_or(1).max(1) },
        });
        json!({
            "ruleId": diagnostic.code,
            "level": level(diagnostic, "note"),
            "message": { "text": text(diagnostic) },
            "locations": [{ "physicalLocation": place }],
        })
    };
    let driver = json!({ "name": "skillrack", "version": env!("CARGO_PKG_VERSION"), "rules": rules });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{ "tool": { "driver": driver }, "results": findings.iter().map(result).collect::<Vec<_>>() }],
    })
}

pub fn annotations(out: &mut dyn Write, findings: &[Finding], root: &Path) -> io::Result<()> {
    // A raw line break would let a skill's text issue workflow commands of its own.
    let data = |text: &str| super::harmless(text).replace('%', "%25").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    for Finding { diagnostic, .. } in findings {
        let file = relative(diagnostic, root).map(|file| format!("file={},", property(&file)));
        let line = diagnostic.line.map(|line| format!("line={line},"));
        let place: String = file.into_iter().chain(line).collect();
        let (level, title) = (level(diagnostic, "notice"), property(&diagnostic.code));
        writeln!(out, "::{level} {place}title={title}::{}", data(&text(diagnostic)))?;
    }
    Ok(())
}

fn level(diagnostic: &Diagnostic, for_hint: &'static str) -> &'static str {
    match diagnostic.severity {
        Severity::Error | Severity::Warning => diagnostic.severity.as_str(),
        _ => for_hint,
    }
}

fn text(diagnostic: &Diagnostic) -> String {
    let hint = diagnostic.hint.as_ref().map(|hint| format!("\nhelp: {hint}")).unwrap_or_default();
    format!("{}{hint}", diagnostic.message)
}

/// A repository shows no file below a link, so an installed skill goes by its real path.
fn relative(diagnostic: &Diagnostic, root: &Path) -> Option<String> {
    let path = diagnostic.path.as_deref()?;
    let real = dunce::canonicalize(path).ok().filter(|real| real.starts_with(root));
    let path = pathdiff::diff_paths(real.as_deref().unwrap_or(path), root)?;
    let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
    Some(parts.join("/")).filter(|path| !path.is_empty())
}
