use std::path::Path;
use std::sync::Arc;

use skillrack_model::read_skill;
use skillrack_sdk::{Entry, Kind};

use crate::{Catalog, Layer, Loss, Placement, Record, Sortable, TouchedPath};

struct Fixed(Placement, Vec<Arc<Record>>);

impl Layer for Fixed {
    fn placement(&self) -> &Placement {
        &self.0
    }

    fn records(&self) -> &[Arc<Record>] {
        &self.1
    }
}

/// `name` may be `namespace/name`.
fn entry(name: &str) -> Entry {
    match name.split_once('/') {
        Some((namespace, bare)) => Entry::new(name, bare).with_namespace(namespace),
        None => Entry::new(name, name),
    }
}

fn record(entry: Entry, header: &str) -> Record {
    let file = read_skill(format!("---\ndescription: d\n{header}\n---\n").as_bytes()).unwrap();
    Record::new(entry, file.header, file.diagnostics)
}

fn plain(name: &str) -> Record {
    record(entry(name), "")
}

fn layer(placement: Placement, records: impl IntoIterator<Item = Record>) -> Arc<Fixed> {
    let records = records.into_iter().map(Arc::new).map(Sortable::new).collect();
    Arc::new(Fixed(placement, Sortable::sorted(records).to_vec()))
}

fn at(priority: i32) -> Placement {
    Placement { priority, command_priority: priority - 300, ..Placement::default() }
}

fn qualified(qualifier: &str) -> Placement {
    Placement { qualifier: Some(qualifier.into()), ..at(0) }
}

fn summary(catalog: &Catalog<Fixed>) -> Vec<String> {
    let describe = |skill: &crate::Skill<Fixed>| match skill.loss.as_deref() {
        None if skill.aliases.is_empty() => skill.name.to_string(),
        None => format!("{} = {}", skill.name, skill.aliases.join(" = ")),
        Some(Loss::Name(_, winner)) => format!("{} lost to {}", skill.name, winner.0.priority),
        Some(Loss::SameFile(name)) => format!("{} is {name}", skill.name),
        Some(Loss::Disabled(reason)) => format!("{} off: {reason}", skill.name),
    };
    catalog.skills().iter().map(describe).collect()
}

#[test]
fn names_sort_as_in_a_dictionary() {
    let catalog = Catalog::merge(&[layer(at(0), ["b", "a2", "Ab", ".hid", "a10", "_u"].map(plain))]);
    assert_eq!(summary(&catalog), ["_u", ".hid", "a10", "a2", "Ab", "b"]);
}

#[test]
fn a_lower_skill_beats_a_higher_command() {
    let mut command = entry("a");
    command.kind = Kind::Command;
    let catalog = Catalog::merge(&[layer(at(800), [record(command, "")]), layer(at(700), [plain("a")])]);
    assert_eq!(summary(&catalog), ["a", "a lost to 700"]);
}

#[test]
fn a_file_reached_twice_loads_once() {
    let linked = |name: &str| {
        let mut entry = entry(name);
        entry.path = Some(name.into());
        entry.real_path = Some("/store/SKILL.md".into());
        record(entry, "")
    };
    let base = Catalog::merge(&[layer(at(1), [linked("b")]), layer(at(2), [linked("a")])]);
    assert_eq!(summary(&base), ["a", "b is a"]);
    assert_eq!(summary(&base.overlay(&[layer(qualified("web"), [linked("c")])])), ["c is a"]);
}

#[test]
fn a_name_beats_an_alias_and_the_first_alias_wins() {
    let records =
        [("a", "name: b"), ("b", ""), ("c", "name: x"), ("d", "name: x\nmetadata:\n  aliases: y z")];
    let catalog = Catalog::merge(&[layer(at(0), records.map(|(name, header)| record(entry(name), header)))]);
    assert_eq!(summary(&catalog), ["a", "b", "c = x", "d = y = z"]);
    assert_eq!(catalog.diagnostics().len(), 2);
}

#[test]
fn a_yielding_layer_takes_neither_a_name_nor_an_alias() {
    let plugin = layer(at(1), [record(entry("kit/dir"), "name: fancy")]);
    let server = ["kit/fancy", "kit/other"].map(|name| record(entry(name), "name: other"));
    let catalog = Catalog::merge(&[plugin, layer(Placement { yields: true, ..qualified("mcp") }, server)]);
    assert_eq!(summary(&catalog), ["kit:dir = kit:fancy = fancy", "mcp:kit:fancy", "kit:other"]);
    assert_eq!(catalog.diagnostics()[0].code, "name-clash");
}

#[test]
fn a_disabled_layer_shadows_nothing() {
    let locked = Placement { disabled: Some("locked".into()), ..at(2) };
    let catalog = Catalog::merge(&[layer(locked, [plain("a")]), layer(at(1), [plain("a")])]);
    assert_eq!(summary(&catalog), ["a off: locked", "a"]);
}

#[test]
fn nested_skills_are_qualified_only_on_a_clash() {
    let base = Catalog::merge(&[layer(at(1), [plain("root")])]);
    let apps = layer(qualified("apps"), ["both", "only", "root"].map(plain));
    let overlay = base.overlay(&[apps, layer(qualified("apps/web"), [plain("both")])]);
    assert_eq!(summary(&overlay), ["apps:both", "only", "apps:root", "apps/web:both"]);
}

#[test]
fn slips_of_the_hand_are_recognised() {
    let catalog = Catalog::merge(&[layer(at(0), ["deploy", "kit/review", "test"].map(plain))]);
    for (typed, meant) in [("delpoy", vec!["deploy"]), ("Review", vec!["kit:review"]), ("zebra", vec![])] {
        assert_eq!(Catalog::near_names(typed, catalog.skills().iter()), meant);
    }
}

#[test]
fn paths_follow_gitignore_in_any_case() {
    for (patterns, path, wakes) in [
        ("src/**/*.ts", "src/a.ts", true),
        ("src/**", "pkg/src/b.md", true),
        ("src/*.md", "pkg/src/b.md", false),
        ("/a.ts", "src/a.ts", false),
        ("/a.ts", "a.ts", true),
        ("'*.TS'", "x/A.ts", true),
        ("['*.ts', '!a.ts']", "a.ts", false),
        ("'[ab].ts'", "b.ts", true),
        ("docs/", "docs/x", true),
        ("'**/ÜBER/*'", "über/x", true),
        ("'caf\u{e9}/*'", "cafe\u{301}/x", true),
        ("'cafe\u{301}/*'", "caf\u{e9}/x", true),
        ("'.github'", ".github/x.yml", true),
    ] {
        let record = record(entry("x"), &format!("paths: {patterns}"));
        assert_eq!(record.wakes_on(&TouchedPath::new(Path::new(path))), wakes, "{patterns} on {path}");
    }
}

#[test]
fn a_bad_pattern_is_reported() {
    let codes: Vec<_> =
        record(entry("x"), "paths: '[z-a].ts'").diagnostics.into_iter().map(|d| d.code).collect();
    assert_eq!(codes, ["bad-pattern"]);
}
