//! The options of a rack and of a session. A callback is asked for with `true` under its name.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Map, Value};
use skillrack::{
    Attributes, Effort, Environment, Flags, Rack, RackBuilder, Sandbox, SessionBuilder, ToolMapping, Verdict,
    Watch,
};

use crate::Result;
use crate::callbacks::Callbacks;
use crate::json::Args;
use crate::source::{Contexts, STARTS, read_mount};

pub(crate) const WATCHES: [(&str, Watch); 3] =
    [("off", Watch::Off), ("events", Watch::Events), ("poll", Watch::Poll)];
const VERDICTS: [(&str, Verdict); 3] =
    [("allow", Verdict::Allow), ("ask", Verdict::Ask), ("deny", Verdict::Deny)];
const EFFORTS: [Effort; 5] = [Effort::Low, Effort::Medium, Effort::High, Effort::XHigh, Effort::Max];

/// Applies an option that has no value.
pub(crate) fn switch<B>(builder: B, is_on: bool, apply: impl FnOnce(B) -> B) -> B {
    if is_on { apply(builder) } else { builder }
}

pub(crate) fn rack(args: &mut Args, callbacks: &Callbacks, contexts: &Contexts) -> Result<RackBuilder> {
    let cwd: PathBuf = args.required("cwd")?;
    let mut rack = Rack::builder(&cwd).environment(environment(args, &cwd)?);
    rack = switch(rack, args.optional("standard_sources")?.unwrap_or(true), RackBuilder::standard_sources);
    rack = switch(rack, args.or_default("bare")?, RackBuilder::bare);
    rack = switch(rack, args.or_default("trust")?, RackBuilder::trust_project);
    rack = switch(rack, args.or_default("keep_extracted_files")?, RackBuilder::keep_extracted_files);
    rack = strings(args, "add_dirs")?.fold(rack, RackBuilder::add_dir);
    rack = strings(args, "skills_dirs")?.fold(rack, RackBuilder::skills_dir);
    rack = strings(args, "plugin_dirs")?.fold(rack, RackBuilder::plugin_dir);
    rack = strings(args, "mcp_configs")?.fold(rack, RackBuilder::mcp_config);
    rack = strings(args, "without")?.fold(rack, RackBuilder::without);
    rack = strings(args, "allow")?.fold(rack, RackBuilder::allow);
    rack = strings(args, "deny")?.fold(rack, RackBuilder::deny);
    rack = entries(args, "mcp_servers")?.fold(rack, |rack, (name, entry)| rack.mcp_server(name, entry));
    rack = args.choice("mcp_start", &STARTS)?.into_iter().fold(rack, RackBuilder::mcp_start);
    rack = args.choice("watch", &WATCHES)?.into_iter().fold(rack, RackBuilder::watch);
    rack = args.optional("flags")?.map(FixedFlags).into_iter().fold(rack, RackBuilder::flags);
    rack = sandbox(args)?.into_iter().fold(rack, RackBuilder::sandbox);
    rack = args.optional("isolated")?.into_iter().fold(rack, RackBuilder::isolate_libraries);
    rack = args.optional("semantic")?.into_iter().fold(rack, RackBuilder::semantic_search);
    rack = args.optional::<PathBuf>("model")?.into_iter().fold(rack, RackBuilder::search_model);
    rack = args.optional("search_cache")?.into_iter().fold(rack, RackBuilder::search_cache);
    rack = switch(rack, args.or_default("executor")?, |rack| rack.executor(callbacks.clone()));
    rack = switch(rack, args.or_default("hook_handler")?, |rack| rack.hook_handler(callbacks.clone()));
    for source in args.or_default::<Vec<Args>>("sources")? {
        rack = rack.mount(source.read(|args| read_mount(args, callbacks, contexts))?);
    }
    Ok(rack)
}

/// The package gives `release_dir`, since the running program is an interpreter and says nothing of it.
fn environment(args: &mut Args, cwd: &std::path::Path) -> Result<Environment> {
    let inherits = args.optional("inherit_env")?.unwrap_or(true);
    let start = if inherits { Environment::of_process() } else { Environment::empty() };
    let variables: BTreeMap<String, String> = args.or_default("env")?;
    let environment =
        variables.into_iter().fold(start, |environment, (name, value)| environment.var(name, value));
    let managed = args.optional::<PathBuf>("managed_dir")?.map(|folder| cwd.join(folder));
    let managed = managed.map(|folder| std::path::absolute(&folder).unwrap_or(folder));
    Ok(managed
        .into_iter()
        .fold(environment, Environment::managed_dir)
        .release_dir(args.required::<PathBuf>("release_dir")?))
}

/// Takes `sandbox`: a boolean, or `{scope, read, write, env}`.
pub(crate) fn sandbox(args: &mut Args) -> Result<Option<Sandbox>> {
    let options = match args.optional("sandbox")? {
        None | Some(SandboxForm::Switch(false)) => return Ok(None),
        Some(SandboxForm::Switch(true)) => return Ok(Some(Sandbox::project())),
        Some(SandboxForm::Options(options)) => options,
    };
    options.read(|args| {
        let scopes: [(_, fn() -> Sandbox); 2] =
            [("project", Sandbox::project), ("own_folders", Sandbox::own_folders)];
        let mut sandbox = args.choice("scope", &scopes)?.map_or_else(Sandbox::project, |create| create());
        sandbox = strings(args, "read")?.fold(sandbox, Sandbox::read);
        sandbox = strings(args, "write")?.fold(sandbox, Sandbox::write);
        let variables: BTreeMap<String, String> = args.or_default("env")?;
        Ok(Some(variables.into_iter().fold(sandbox, |sandbox, (name, value)| sandbox.var(name, value))))
    })
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a boolean or the sandbox's options")]
enum SandboxForm {
    Switch(bool),
    Options(Args),
}

pub(crate) fn session(args: &mut Args, rack: &Rack, callbacks: &Callbacks) -> Result<SessionBuilder> {
    let mut session = rack.session_builder();
    // A framework pauses in its own way, and the tools that an app already has must go on working.
    let for_adapter = args.or_default("for_adapter")?;
    session = switch(session, for_adapter, |it| it.unnamed_tools(Verdict::Allow));
    session = switch(
        session,
        args.optional("defer_approvals")?.unwrap_or(for_adapter),
        SessionBuilder::defer_approvals,
    );
    session = args.optional::<String>("id")?.into_iter().fold(session, SessionBuilder::id);
    session = entries(args, "attributes")?.fold(session, |it, (name, value)| it.attribute(name, value));
    session = entries(args, "hook_fields")?.fold(session, |it, (name, value)| it.hook_field(name, value));
    session = switch(session, args.or_default("approver")?, |it| it.approver(callbacks.clone()));
    session = switch(session, args.or_default("without_shell")?, SessionBuilder::without_shell);
    session =
        args.choice("unnamed_tools", &VERDICTS)?.into_iter().fold(session, SessionBuilder::unnamed_tools);
    session = args
        .choice("effort", &EFFORTS.map(|it| (it.as_str(), it)))?
        .into_iter()
        .fold(session, SessionBuilder::effort);
    if let Some(names) = args.optional::<HashSet<String>>("only_skills")? {
        session = session.filter(move |skill| names.contains(skill.name()));
    }
    for mapping in args.or_default::<Vec<Args>>("tool_mappings")? {
        session = session.map_tool(mapping.read(tool_mapping)?);
    }
    Ok(session)
}

fn tool_mapping(args: &mut Args) -> Result<ToolMapping> {
    let mapping = ToolMapping::new(args.required::<String>("tool")?, args.required::<String>("stands_for")?);
    let fields: BTreeMap<String, String> = args.or_default("fields")?;
    let mapping = fields.into_iter().fold(mapping, |mapping, (own, theirs)| mapping.field(own, theirs));
    let root = args.optional::<PathBuf>("root")?.map(|root| std::path::absolute(&root).unwrap_or(root));
    Ok(root.into_iter().fold(mapping, ToolMapping::rooted_at))
}

fn strings(args: &mut Args, key: &str) -> Result<std::vec::IntoIter<String>> {
    Ok(args.or_default::<Vec<_>>(key)?.into_iter())
}

fn entries(args: &mut Args, key: &str) -> Result<serde_json::map::IntoIter> {
    Ok(args.or_default::<Map<String, Value>>(key)?.into_iter())
}

/// Flags are asked for on every listing, too often to call the host's language, so it gives them as data.
struct FixedFlags(HashMap<String, bool>);

impl Flags for FixedFlags {
    fn is_on(&self, flag: &str, _: &Attributes) -> Option<bool> {
        self.0.get(flag).copied()
    }
}
