//! One conversation on a rack.

mod builder;
mod fork;
mod invocation;
mod listing;
mod restore;
mod search;
mod supervisor;
mod tool_definition;
mod tools;

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

pub use builder::SessionBuilder;
pub use fork::{Canceller, Fork};
pub use invocation::Invocation;
pub use listing::Budget;
pub use search::Hit;
use serde_json::Value;
use skillrack_sdk::FileInfo;
pub use tool_definition::ToolDefinition;
pub use tools::{ToolAnswer, ToolContent};

use crate::hooks::HookOutcome;
use crate::invoke::files::{self, Contents};
use crate::invoke::{self, Call, Delivered, DryRun, Hooks, Inspection, ToolCheck, load};
use crate::policy::Standing;
use crate::rack::{Event, Rack, Skill};
use crate::state::{self, Conversation, Saved, Turn};
use crate::types::{
    Approval, AuditAction, Caller, HookEvent, Listing, ListingFormat, OpenRequest, Result, ToolCall,
};

/// One conversation on a [`Rack`]: the files that it touched, and the grants and hooks of its skills.
/// Sessions share nothing but the rack. Clones are the same session.
///
/// ```
/// use serde_json::json;
/// use skillrack::{Call, HostSkill, Mount, Rack, ToolCall};
///
/// # #[tokio::main(flavor = "current_thread")] async fn main() -> skillrack::Result<()> {
/// let ship = HostSkill::new("ship", "---\nallowed-tools: Bash(make release)\n---\nRun make release.");
/// let session = Rack::builder(".").mount(Mount::skills("app", [ship])).open().await?.session();
/// let make = json!({ "command": "make release" });
///
/// session.invoke(Call::by_user("ship")).await?;
/// assert!(session.check_tool(ToolCall::new("Bash", make.clone())).await.decision.is_allowed());
/// session.end_turn();
/// assert!(!session.check_tool(ToolCall::new("Bash", make)).await.decision.is_allowed());
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Session(Arc<Conversation>);

impl Session {
    /// Returns the value of `${CLAUDE_SESSION_ID}`.
    pub fn id(&self) -> &str {
        &self.0.options.id
    }

    /// Returns its rack.
    pub fn rack(&self) -> &Rack {
        &self.0.rack
    }

    /// Returns every skill, best first, whatever its [status](Skill::status).
    pub fn skills(&self) -> Vec<Skill> {
        self.0.view().skills(&self.0)
    }

    /// Returns the skill that answers to a name or an alias, whether or not it may be invoked.
    pub fn skill(&self, name: &str) -> Option<Skill> {
        self.0.view().skill(&self.0, name)
    }

    /// Ends the turn before, and takes the user's new message. A skill that the message names as
    /// `/name` may be invoked by the model in this turn, despite its `disable-model-invocation`.
    pub fn begin_turn(&self, message: &str) {
        let words = message.split_whitespace().filter_map(|word| word.strip_prefix('/'));
        let named =
            words.filter_map(|word| self.skill(word.trim_end_matches(['.', ',', ';', ':', '!', '?', ')'])));
        let mentioned = named.map(|skill| skill.name().to_owned()).collect();
        self.0.state.lock().turn = Turn { mentioned, ..Turn::default() };
    }

    /// Ends the grants, removals, model and effort of the skills invoked so far, and the open requests.
    /// Their hooks stay.
    pub fn end_turn(&self) {
        self.0.state.lock().turn = Default::default();
    }

    /// Says that the prompts of earlier invocations have left the model's context, as after compaction.
    /// A repeated call is then answered in full.
    pub fn forget_prompts(&self) {
        self.0.state.lock().skills.iter_mut().for_each(|skill| skill.prompt = None);
    }

    /// Does as [`skill`](Self::skill), and for a name that is not there, starts the sources that
    /// wait for a demand and asks each for a skill that it does not list.
    pub async fn find(&self, name: &str) -> Option<Skill> {
        load::find(&self.0, name).await.1
    }

    /// Returns the names that `name` may be a slip for, among the skills that `caller` may invoke.
    pub fn near_names(&self, name: &str, caller: Caller) -> Vec<String> {
        load::near_names(&self.0, name, caller)
    }

    /// Whether the skill's shell, grants and hooks work under the rules: it is local, or in a trusted project.
    pub fn is_trusted(&self, skill: &Skill) -> bool {
        self.0.capabilities(&self.0.core().snapshot(), skill).standing == Standing::Trusted
    }

    /// Says that the model has read or written these files, and returns the skills that this makes
    /// active: those of the folders between each file and the working directory, and those whose
    /// `paths` match. A file outside the working directory brings none. Known folders cost no I/O.
    pub async fn touch(&self, files: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<Skill> {
        let files = files.into_iter().map(|file| file.as_ref().to_owned()).collect();
        let skills = state::touch(&self.0, files).await;
        if !skills.is_empty() {
            let names = skills.iter().map(|skill| skill.name().to_owned()).collect();
            self.0.core().announce(Event::Discovered { session: self.id().to_owned(), names });
        }
        skills
    }

    /// Does as [`touch`](Self::touch) with the file that a tool call reads or writes, if it names one. The
    /// tool must be `Read`, `Edit`, `Write` or the like, or be [mapped](SessionBuilder::map_tool) to one.
    pub async fn touch_file_of(&self, call: &ToolCall) -> Vec<Skill> {
        let mapped = self.0.options.mapping_for(&call.name).and_then(|mapping| mapping.to_rules(call).ok());
        let call = mapped.as_ref().unwrap_or(call);
        let field = match &*call.name {
            "Read" | "Edit" | "MultiEdit" | "Write" => "file_path",
            "NotebookEdit" => "notebook_path",
            _ => return Vec::new(),
        };
        self.touch(call.input[field].as_str()).await
    }

    /// Lists the skills that the model may invoke, a line each. The same skills give the same bytes.
    pub fn listing(&self, budget: Budget) -> Listing {
        self.listing_as(budget, ListingFormat::Lines)
    }

    /// Does as [`listing`](Self::listing), in a format of the host's choice.
    pub fn listing_as(&self, budget: Budget, format: ListingFormat) -> Listing {
        listing::listing(&self.0, budget, format)
    }

    /// Does as [`listing_as`](Self::listing_as), but if that must cut anything, the skills that best fit the
    /// user's message keep their descriptions. Such a listing changes with the message.
    pub async fn listing_for(&self, message: &str, budget: Budget, format: ListingFormat) -> Listing {
        listing::listing_for(&self.0, message, budget, format).await
    }

    /// Lists just these skills, in this order, and never passes the budget: here any skill may be cut.
    #[doc(hidden)]
    pub fn listing_among(&self, skills: &[Skill], budget: Budget) -> Listing {
        listing::listing_among(&self.0, skills, budget)
    }

    /// Lists the results of a search for the model, a line each and in full.
    pub fn listing_of(&self, hits: &[Hit]) -> String {
        listing::listing_of(&self.0, hits)
    }

    /// Ranks the skills that `caller` may invoke, best first. The query may be a whole task description.
    /// The first search builds the rack's index, and later ones read only what has changed.
    pub async fn search(&self, caller: Caller, query: &str, limit: usize) -> Vec<Hit> {
        self.audited_search(query, search::search(&self.0, caller, query, limit)).await
    }

    /// Returns the few skills, at most five, that are worth showing the model for this user message.
    /// Put them beside the message, so that the listing stays the same. For small talk there are none.
    pub async fn suggest(&self, message: &str) -> Vec<Hit> {
        self.audited_search(message, search::suggest(&self.0, message)).await
    }

    /// Invokes a skill: reads it, judges those very bytes, fills them in, and runs their embedded
    /// commands if all are permitted. An inline skill's grants and hooks then hold in this session.
    /// Dropping the future ends the commands, and leaves none of the skill's grants or hooks.
    ///
    /// # Errors
    ///
    /// If the skill is unknown, the call or a command is not permitted, or a command fails. The
    /// [kind](crate::Error::kind) says which.
    pub async fn invoke(&self, call: Call) -> Result<Invocation> {
        Ok(match invoke::invoke(&self.0, call).await? {
            Delivered::Inline(inline) => Invocation::Inline(*inline),
            Delivered::Fork(forked) => Invocation::Fork(Fork::new(*forked)),
        })
    }

    /// Says what a call would do. It runs no command or hook, writes no file and asks nobody.
    ///
    /// # Errors
    ///
    /// If the skill is unknown, is not for this caller, or cannot be read or filled in.
    pub async fn dry_run(&self, call: Call) -> Result<DryRun> {
        invoke::dry_run(&self.0, call).await
    }

    /// Answers the model's call of one of the [skill tools](ToolDefinition::all), with all its checks.
    ///
    /// # Errors
    ///
    /// If it is no such tool, or the call is refused or fails. Give the model the error and its hint.
    pub async fn call_tool(&self, call: ToolCall) -> Result<ToolAnswer> {
        tools::call_tool(self, call).await
    }

    /// Says whether a tool call may run, by the `PreToolUse` hooks, the rules, this turn's grants, the
    /// `PermissionRequest` hooks and the approver. A call with an id can be checked again, and fires no hook
    /// twice. The skill tools need no check: [`call_tool`](Self::call_tool) and [`invoke`](Self::invoke) make it.
    pub async fn check_tool(&self, call: ToolCall) -> ToolCheck {
        invoke::check_tool(&self.0, call, None).await
    }

    /// Runs the `PostToolUse` hooks for a call that has succeeded.
    pub async fn after_tool(&self, call: ToolCall, response: Value) -> HookOutcome {
        invoke::after_tool(&self.0, call, response).await
    }

    /// Runs the hooks that the settings and the invoked skills have for an event, side by side. `fields`
    /// is the event's own part of their input, such as `{"prompt": "..."}`.
    pub async fn fire(&self, event: HookEvent, fields: Value) -> HookOutcome {
        Hooks::new(&self.0, &self.0.core().snapshot(), None).fire(event, fields).await
    }

    /// Returns the requests of this turn that wait for an answer, oldest first.
    pub fn open_requests(&self) -> Vec<OpenRequest> {
        self.0.state.lock().turn.calls.open_requests().cloned().collect()
    }

    /// Answers the open request with this id, and returns it. It runs nothing: make the same call again,
    /// which then goes ahead or is refused.
    ///
    /// # Errors
    ///
    /// [`NotFound`](crate::ErrorKind::NotFound) if the request is unknown, answered or of an earlier turn.
    /// [`Stale`](crate::ErrorKind::Stale) if the skill's text or files have changed; the call then asks again.
    pub async fn answer(&self, request: &str, approval: Approval) -> Result<OpenRequest> {
        invoke::answer(&self.0, request, approval).await
    }

    /// Returns the session as versioned JSON, for [`Rack::restore`]. It holds grants and hooks' commands, so
    /// keep it where the user cannot change it.
    pub fn save(&self) -> String {
        Saved::write(&self.0)
    }

    /// Reads the version of a skill that is in force. It does not ask whether anyone may invoke it.
    ///
    /// # Errors
    ///
    /// If its source cannot hand it over, or it is past a limit.
    pub async fn contents(&self, skill: &Skill) -> Result<Contents> {
        files::contents(skill).await
    }

    /// Lists a skill's files other than its `SKILL.md`. Dotfiles and links that leave it are left out.
    ///
    /// # Errors
    ///
    /// If its source cannot list them, there are more than 10,000, or a remote skill has changed since
    /// this session invoked it.
    pub async fn files(&self, skill: &Skill) -> Result<Vec<FileInfo>> {
        files::list(&self.0, skill).await
    }

    /// Reads one of a skill's [`files`](Self::files). For a remote skill that this session has invoked,
    /// the file is that of the version that the model was given.
    ///
    /// # Errors
    ///
    /// If there is no such file, the path leaves the skill, or a remote skill has changed since.
    pub async fn read_file(&self, skill: &Skill, path: &str) -> Result<Vec<u8>> {
        files::read_file(&self.0, skill, path).await
    }

    /// Reads a skill as an invocation would, whether or not anyone may invoke it.
    #[doc(hidden)]
    pub async fn inspect(&self, skill: &Skill) -> Result<Inspection> {
        invoke::inspect(&self.0, skill).await
    }

    /// Whether invoking a skill for the model could run a command that changes something.
    #[doc(hidden)]
    pub fn allows_commands_with_effects(&self) -> bool {
        tools::allows_commands_with_effects(&self.0)
    }

    async fn audited_search(&self, query: &str, search: impl Future<Output = Vec<Hit>>) -> Vec<Hit> {
        let (began, hits) = (Instant::now(), search.await);
        let skills = || hits.iter().map(|hit| hit.skill.name().to_owned()).collect();
        self.0.audit(began, None, || AuditAction::Searched { query: query.to_owned(), skills: skills() });
        hits
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Session").field("id", &self.id()).finish_non_exhaustive()
    }
}
