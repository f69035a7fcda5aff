//! Sessions and what they return.

use super::outside::*;
use skillrack::agent::*;
use skillrack::exec::*;
use skillrack::sdk::FileInfo;
use skillrack::*;

is!(Approval: Clone + Copy + Debug + PartialEq + Eq + Send + Sync);

fn approval_variants(it: Approval) {
    match it {
        Approval::Refused | Approval::Once | Approval::ForSession => {}
        _ => {}
    }
}

is!(ApprovalRequest: Clone + Debug + Send + Sync);
fields!(ApprovalRequest { subject: Subject, decision: Decision });

struct LeastApprover;
impl Approver for LeastApprover {
    fn approve(&self, _: ApprovalRequest) -> BoxFuture<'_, Approval> {
        loop {}
    }
}

is!(Subject: Clone + Debug + Send + Sync);

fn subject_variants(it: Subject) {
    match it {
        Subject::Skill { skill, header, arguments, .. } => {
            let _: (Skill, Box<Header>, String) = (skill, header, arguments);
        }
        Subject::Command { skill, command, .. } => {
            let _: (Skill, String) = (skill, command);
        }
        Subject::Tool { name, input, .. } => {
            let _: (String, Value) = (name, input);
        }
        _ => {}
    }
}

is!(Decision: Clone + Debug + PartialEq + Eq + Send + Sync);
fields!(Decision { verdict: Verdict, cause: String, rule: Option<String>, suggestions: Vec<String> });

fn decision_is_allowed(it: &Decision) -> bool {
    Decision::is_allowed(it)
}

is!(HookOutcome: Clone + Debug + Default + PartialEq + Eq + Send + Sync);
fields!(HookOutcome {
    block: Option<String>,
    stop: Option<String>,
    context: Vec<String>,
    messages: Vec<String>,
    errors: Vec<String>,
});

is!(Budget: Clone + Copy + Debug + PartialEq + Eq + Send + Sync);

fn budget_for_context(tokens: u64) -> Budget {
    Budget::for_context(tokens)
}

fn budget_width(width: usize) -> Budget {
    Budget::width(width)
}

is!(Call: Clone + Debug + Send + Sync);

fn call_new(caller: Caller, name: impl AsRef<str>) -> Call {
    Call::new(caller, name)
}

fn call_by_user(name: impl AsRef<str>) -> Call {
    Call::by_user(name)
}

fn call_by_model(name: impl AsRef<str>) -> Call {
    Call::by_model(name)
}

fn call_parse(line: &str) -> Option<Call> {
    Call::parse(line)
}

fn call_from_tool_input(input: &Value) -> Result<Call> {
    Call::from_tool_input(input)
}

fn call_args(it: Call, text: impl AsRef<str>) -> Call {
    Call::args(it, text)
}

fn call_tokens(it: Call, tokens: impl IntoIterator<Item = impl Into<String>>) -> Call {
    Call::tokens(it, tokens)
}

fn call_caller(it: &Call) -> Caller {
    Call::caller(it)
}

fn call_name(it: &Call) -> &str {
    Call::name(it)
}

fn call_arguments(it: &Call) -> &str {
    Call::arguments(it)
}

is!(Caller: Clone + Copy + Debug + PartialEq + Eq + Hash + Send + Sync);

fn caller_variants(it: Caller) {
    match it {
        Caller::User | Caller::Model => {}
        _ => {}
    }
}

is!(Canceller: Clone + Debug + Send + Sync);

fn canceller_cancel(it: &Canceller) {
    Canceller::cancel(it)
}

is!(Contents: Clone + Debug + Send + Sync);
fields!(Contents { bytes: Vec<u8>, header: Header, body: String, commands: Vec<EmbeddedCommand> });

is!(ContextChange: Clone + Debug + Default + PartialEq + Eq + Send + Sync);
fields!(ContextChange {
    allowed_tools: Vec<String>,
    disallowed_tools: Vec<String>,
    model: Option<String>,
    effort: Option<Effort>,
});

is!(DryRun: Clone + Debug + Send + Sync);
fields!(DryRun {
    rendered: Rendered,
    is_fork: bool,
    context_change: ContextChange,
    decision: Decision,
    commands: Vec<PlannedCommand>,
});

is!(EmbeddedCommand: Clone + Debug + PartialEq + Eq + Send + Sync);
fields!(EmbeddedCommand { source: String, line: u32 });

is!(Fork: Debug + Send + Sync);

fn fork_rendered(it: &Fork) -> &Rendered {
    Fork::rendered(it)
}

fn fork_context_change(it: &Fork) -> &ContextChange {
    Fork::context_change(it)
}

fn fork_agent_type(it: &Fork) -> Option<&str> {
    Fork::agent_type(it)
}

fn fork_agent_command(it: &Fork) -> Option<String> {
    Fork::agent_command(it)
}

fn fork_may_run_in_background(it: &Fork) -> bool {
    Fork::may_run_in_background(it)
}

fn fork_session(it: &Fork) -> &Session {
    Fork::session(it)
}

fn fork_max_tokens(it: Fork, tokens: u64) -> Fork {
    Fork::max_tokens(it, tokens)
}

fn fork_deadline(it: Fork, deadline: Duration) -> Fork {
    Fork::deadline(it, deadline)
}

fn fork_canceller(it: &Fork) -> Canceller {
    Fork::canceller(it)
}

async fn fork_run(
    it: Fork,
    agent: &dyn Agent,
    on_progress: impl Fn(Progress) + Send + Sync,
) -> Result<AgentResult> {
    Fork::run(it, agent, on_progress).await
}

is!(Hit: Clone + Debug + Send + Sync);
fields!(Hit { skill: Skill, score: f32 });

is!(Inline: Clone + Debug + Send + Sync);

fn inline_messages(it: &Inline) -> &[Message] {
    Inline::messages(it)
}

fn inline_context_change(it: &Inline) -> &ContextChange {
    Inline::context_change(it)
}

fn inline_rendered(it: &Inline) -> &Rendered {
    Inline::rendered(it)
}

is!(Invocation: Debug + Send + Sync);

fn invocation_variants(it: Invocation) {
    match it {
        Invocation::Inline(a) => {
            let _: Inline = a;
        }
        Invocation::Fork(a) => {
            let _: Fork = a;
        }
    }
}

fn invocation_rendered(it: &Invocation) -> &Rendered {
    Invocation::rendered(it)
}

fn invocation_context_change(it: &Invocation) -> &ContextChange {
    Invocation::context_change(it)
}

is!(Message: Clone + Debug + PartialEq + Eq + Send + Sync);
fields!(Message { role: Role, text: String });

is!(PlannedCommand: Clone + Debug + PartialEq + Eq + Send + Sync);
fields!(PlannedCommand { command: String, line: u32, decision: Decision });

is!(Rendered: Clone + Debug + Send + Sync);
fields!(Rendered {
    skill: Skill,
    skill_dir: Option<PathBuf>,
    body: String,
    prompt: String,
    notes: Vec<String>,
});

is!(Role: Clone + Copy + Debug + PartialEq + Eq + Hash + Send + Sync);

fn role_variants(it: Role) {
    match it {
        Role::ToolResult | Role::User => {}
        _ => {}
    }
}

is!(Session: Clone + Debug + Send + Sync);

fn session_is_trusted(it: &Session, skill: &Skill) -> bool {
    Session::is_trusted(it, skill)
}

fn session_contents(it: &Session, skill: &Skill) -> impl Future<Output = Result<Contents>> + Send {
    Session::contents(it, skill)
}

fn session_files(it: &Session, skill: &Skill) -> impl Future<Output = Result<Vec<FileInfo>>> + Send {
    Session::files(it, skill)
}

fn session_read_file(
    it: &Session,
    skill: &Skill,
    path: &str,
) -> impl Future<Output = Result<Vec<u8>>> + Send {
    Session::read_file(it, skill, path)
}

fn session_fire(it: &Session, event: HookEvent, fields: Value) -> impl Future<Output = HookOutcome> + Send {
    Session::fire(it, event, fields)
}

fn session_invoke(it: &Session, call: Call) -> impl Future<Output = Result<Invocation>> + Send {
    Session::invoke(it, call)
}

fn session_dry_run(it: &Session, call: Call) -> impl Future<Output = Result<DryRun>> + Send {
    Session::dry_run(it, call)
}

fn session_listing(it: &Session, budget: Budget) -> Listing {
    Session::listing(it, budget)
}

fn session_listing_as(it: &Session, budget: Budget, format: ListingFormat) -> Listing {
    Session::listing_as(it, budget, format)
}

fn session_listing_of(it: &Session, hits: &[Hit]) -> String {
    Session::listing_of(it, hits)
}

fn session_find(it: &Session, name: &str) -> impl Future<Output = Option<Skill>> + Send {
    Session::find(it, name)
}

fn session_near_names(it: &Session, name: &str, caller: Caller) -> Vec<String> {
    Session::near_names(it, name, caller)
}

fn session_id(it: &Session) -> &str {
    Session::id(it)
}

fn session_rack(it: &Session) -> &Rack {
    Session::rack(it)
}

fn session_skills(it: &Session) -> Vec<Skill> {
    Session::skills(it)
}

fn session_skill(it: &Session, name: &str) -> Option<Skill> {
    Session::skill(it, name)
}

fn session_begin_turn(it: &Session, message: &str) {
    Session::begin_turn(it, message)
}

fn session_end_turn(it: &Session) {
    Session::end_turn(it)
}

fn session_forget_prompts(it: &Session) {
    Session::forget_prompts(it)
}

fn session_search(
    it: &Session,
    caller: Caller,
    query: &str,
    limit: usize,
) -> impl Future<Output = Vec<Hit>> + Send {
    Session::search(it, caller, query, limit)
}

fn session_suggest(it: &Session, message: &str) -> impl Future<Output = Vec<Hit>> + Send {
    Session::suggest(it, message)
}

fn session_check_tool(it: &Session, call: ToolCall) -> impl Future<Output = ToolCheck> + Send {
    Session::check_tool(it, call)
}

fn session_after_tool(
    it: &Session,
    call: ToolCall,
    response: Value,
) -> impl Future<Output = HookOutcome> + Send {
    Session::after_tool(it, call, response)
}

async fn session_touch(it: &Session, files: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<Skill> {
    Session::touch(it, files).await
}

is!(SessionBuilder: Debug + Send + Sync);

fn session_builder_id(it: SessionBuilder, id: impl Into<String>) -> SessionBuilder {
    SessionBuilder::id(it, id)
}

fn session_builder_attribute(
    it: SessionBuilder,
    name: impl Into<String>,
    value: impl Into<Value>,
) -> SessionBuilder {
    SessionBuilder::attribute(it, name, value)
}

fn session_builder_approver(it: SessionBuilder, approver: impl Approver + 'static) -> SessionBuilder {
    SessionBuilder::approver(it, approver)
}

fn session_builder_effort(it: SessionBuilder, effort: Effort) -> SessionBuilder {
    SessionBuilder::effort(it, effort)
}

fn session_builder_hook_field(
    it: SessionBuilder,
    name: impl Into<String>,
    value: impl Into<Value>,
) -> SessionBuilder {
    SessionBuilder::hook_field(it, name, value)
}

fn session_builder_without_shell(it: SessionBuilder) -> SessionBuilder {
    SessionBuilder::without_shell(it)
}

fn session_builder_relayed(it: SessionBuilder) -> SessionBuilder {
    SessionBuilder::relayed(it)
}

fn session_builder_filter(
    it: SessionBuilder,
    keep: impl Fn(&Skill) -> bool + Send + Sync + 'static,
) -> SessionBuilder {
    SessionBuilder::filter(it, keep)
}

fn session_builder_start(it: SessionBuilder) -> Session {
    SessionBuilder::start(it)
}

is!(ToolCheck: Clone + Debug + Send + Sync);
fields!(ToolCheck { decision: Decision, call: ToolCall, hooks: HookOutcome });

is!(ToolDefinition: Clone + Debug + PartialEq + Eq + Send + Sync);
fields!(ToolDefinition { name: String, description: String, input_schema: Value });

fn tool_definition_skill() -> ToolDefinition {
    ToolDefinition::skill()
}

fn tool_definition_search() -> ToolDefinition {
    ToolDefinition::search()
}

fn tool_definition_file() -> ToolDefinition {
    ToolDefinition::file()
}

is!(Skill: Clone + Debug + Send + Sync);

fn skill_name(it: &Skill) -> &str {
    Skill::name(it)
}

fn skill_aliases(it: &Skill) -> impl Iterator<Item = &str> {
    Skill::aliases(it)
}

fn skill_alias(it: &Skill) -> Option<&str> {
    Skill::alias(it)
}

fn skill_header(it: &Skill) -> &Header {
    Skill::header(it)
}

fn skill_source(it: &Skill) -> &str {
    Skill::source(it)
}

fn skill_mount(it: &Skill) -> &str {
    Skill::mount(it)
}

fn skill_origin(it: &Skill) -> Option<&str> {
    Skill::origin(it)
}

fn skill_trust(it: &Skill) -> Trust {
    Skill::trust(it)
}

fn skill_path(it: &Skill) -> Option<&Path> {
    Skill::path(it)
}

fn skill_folder(it: &Skill) -> Option<&Path> {
    Skill::folder(it)
}

fn skill_is_command(it: &Skill) -> bool {
    Skill::is_command(it)
}

fn skill_revision(it: &Skill) -> &str {
    Skill::revision(it)
}

fn skill_is_volatile(it: &Skill) -> bool {
    Skill::is_volatile(it)
}

fn skill_is_computed(it: &Skill) -> bool {
    Skill::is_computed(it)
}

fn skill_diagnostics(it: &Skill) -> &[Diagnostic] {
    Skill::diagnostics(it)
}

fn skill_status(it: &Skill) -> Status {
    Skill::status(it)
}

fn skill_is_invocable_by(it: &Skill, caller: Caller) -> bool {
    Skill::is_invocable_by(it, caller)
}

fn skill_is_offered_to(it: &Skill, caller: Caller) -> bool {
    Skill::is_offered_to(it, caller)
}

fn skill_causes(it: &Skill) -> Vec<String> {
    Skill::causes(it)
}

is!(Status: Clone + Copy + Debug + PartialEq + Eq + Hash + Send + Sync);

fn status_variants(it: Status) {
    match it {
        Status::Active | Status::Dormant | Status::Shadowed | Status::Disabled => {}
        _ => {}
    }
}

fn status_as_str(it: Status) -> &'static str {
    Status::as_str(it)
}

is!(Arc<dyn Approver>: Approver);
