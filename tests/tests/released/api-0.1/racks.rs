//! Racks, mounts and what a host plugs into them.

use super::outside::*;
use skillrack::agent::*;
use skillrack::exec::*;
use skillrack::sdk::{Description, Provider, SkillSource};
use skillrack::*;

is!(Changes: Clone + Debug + Default + PartialEq + Eq + Send + Sync);
fields!(Changes { added: Vec<String>, changed: Vec<String>, removed: Vec<String> });

is!(Event: Clone + Debug + PartialEq + Eq + Send + Sync);

fn event_variants(it: Event) {
    match it {
        Event::Changed(a) => {
            let _: Arc<Changes> = a;
        }
        Event::Discovered { session, names, .. } => {
            let _: (String, Vec<String>) = (session, names);
        }
        Event::Blocked { name, path, reason, .. } => {
            let _: (Option<String>, Option<PathBuf>, String) = (name, path, reason);
        }
        Event::Diagnostics(a) => {
            let _: Vec<Diagnostic> = a;
        }
        Event::Flags | Event::Settings | Event::Missed => {}
        _ => {}
    }
}

is!(Events: Debug + Send + Sync);

fn events_next(it: &mut Events) -> impl Future<Output = Option<Event>> + Send {
    Events::next(it)
}

is!(Rack: Clone + Debug + Send + Sync);

fn rack_builder(cwd: impl Into<PathBuf>) -> RackBuilder {
    Rack::builder(cwd)
}

fn rack_session(it: &Rack) -> Session {
    Rack::session(it)
}

fn rack_session_builder(it: &Rack) -> SessionBuilder {
    Rack::session_builder(it)
}

fn rack_cwd(it: &Rack) -> &Path {
    Rack::cwd(it)
}

fn rack_sources(it: &Rack) -> Vec<SourceInfo> {
    Rack::sources(it)
}

fn rack_diagnostics(it: &Rack) -> Vec<Diagnostic> {
    Rack::diagnostics(it)
}

fn rack_subscribe(it: &Rack) -> Events {
    Rack::subscribe(it)
}

fn rack_load_all(it: &Rack) -> impl Future<Output = ()> + Send {
    Rack::load_all(it)
}

fn rack_reload(it: &Rack) -> impl Future<Output = ()> + Send {
    Rack::reload(it)
}

fn rack_add_source(it: &Rack, mount: Mount) -> impl Future<Output = Result<()>> + Send {
    Rack::add_source(it, mount)
}

fn rack_remove_source(it: &Rack, name: &str) -> impl Future<Output = Result<()>> + Send {
    Rack::remove_source(it, name)
}

fn rack_set_priority(it: &Rack, name: &str, priority: i32) -> impl Future<Output = Result<()>> + Send {
    Rack::set_priority(it, name, priority)
}

fn rack_close(it: &Rack) -> impl Future<Output = ()> + Send {
    Rack::close(it)
}

is!(RackBuilder: Debug + Send + Sync);

fn rack_builder_standard_sources(it: RackBuilder) -> RackBuilder {
    RackBuilder::standard_sources(it)
}

fn rack_builder_bare(it: RackBuilder) -> RackBuilder {
    RackBuilder::bare(it)
}

fn rack_builder_environment(it: RackBuilder, environment: Environment) -> RackBuilder {
    RackBuilder::environment(it, environment)
}

fn rack_builder_add_dir(it: RackBuilder, folder: impl Into<PathBuf>) -> RackBuilder {
    RackBuilder::add_dir(it, folder)
}

fn rack_builder_skills_dir(it: RackBuilder, folder: impl Into<PathBuf>) -> RackBuilder {
    RackBuilder::skills_dir(it, folder)
}

fn rack_builder_plugin_dir(it: RackBuilder, folder: impl Into<PathBuf>) -> RackBuilder {
    RackBuilder::plugin_dir(it, folder)
}

fn rack_builder_mcp_config(it: RackBuilder, file: impl Into<PathBuf>) -> RackBuilder {
    RackBuilder::mcp_config(it, file)
}

fn rack_builder_mcp_server(it: RackBuilder, name: impl Into<String>, entry: Value) -> RackBuilder {
    RackBuilder::mcp_server(it, name, entry)
}

fn rack_builder_mcp_start(it: RackBuilder, start: Start) -> RackBuilder {
    RackBuilder::mcp_start(it, start)
}

fn rack_builder_provider_file(it: RackBuilder, file: impl Into<PathBuf>) -> RackBuilder {
    RackBuilder::provider_file(it, file)
}

fn rack_builder_mount(it: RackBuilder, mount: Mount) -> RackBuilder {
    RackBuilder::mount(it, mount)
}

fn rack_builder_without(it: RackBuilder, name: impl Into<String>) -> RackBuilder {
    RackBuilder::without(it, name)
}

fn rack_builder_trust_project(it: RackBuilder) -> RackBuilder {
    RackBuilder::trust_project(it)
}

fn rack_builder_allow(it: RackBuilder, rule: impl Into<String>) -> RackBuilder {
    RackBuilder::allow(it, rule)
}

fn rack_builder_deny(it: RackBuilder, rule: impl Into<String>) -> RackBuilder {
    RackBuilder::deny(it, rule)
}

fn rack_builder_watch(it: RackBuilder, watch: Watch) -> RackBuilder {
    RackBuilder::watch(it, watch)
}

fn rack_builder_pool(it: RackBuilder, pool: &SourcePool) -> RackBuilder {
    RackBuilder::pool(it, pool)
}

fn rack_builder_executor(it: RackBuilder, executor: impl Executor + 'static) -> RackBuilder {
    RackBuilder::executor(it, executor)
}

fn rack_builder_resolver(it: RackBuilder, resolver: impl Resolver + Send + 'static) -> RackBuilder {
    RackBuilder::resolver(it, resolver)
}

fn rack_builder_hook_handler(it: RackBuilder, handler: impl HookHandler + 'static) -> RackBuilder {
    RackBuilder::hook_handler(it, handler)
}

fn rack_builder_flags(it: RackBuilder, flags: impl Flags + 'static) -> RackBuilder {
    RackBuilder::flags(it, flags)
}

fn rack_builder_filter(
    it: RackBuilder,
    keep: impl Fn(&Skill, &Attributes) -> bool + Send + Sync + 'static,
) -> RackBuilder {
    RackBuilder::filter(it, keep)
}

fn rack_builder_ranker(it: RackBuilder, ranker: impl Ranker + 'static) -> RackBuilder {
    RackBuilder::ranker(it, ranker)
}

fn rack_builder_keep_extracted_files(it: RackBuilder) -> RackBuilder {
    RackBuilder::keep_extracted_files(it)
}

fn rack_builder_open(it: RackBuilder) -> impl Future<Output = Result<Rack>> + Send {
    RackBuilder::open(it)
}

is!(SourceInfo: Clone + Debug + PartialEq + Eq + Send + Sync);
fields!(SourceInfo {
    name: String,
    id: String,
    version: Option<String>,
    priority: i32,
    trust: Trust,
    library: Option<PathBuf>,
    skills: usize,
    state: SourceState,
});

is!(SourceState: Clone + Debug + PartialEq + Eq + Send + Sync);

fn source_state_variants(it: SourceState) {
    match it {
        SourceState::Failed(a) => {
            let _: String = a;
        }
        SourceState::Idle | SourceState::Pending | SourceState::Ready => {}
        _ => {}
    }
}

is!(Environment: Clone + Default + Debug + Send + Sync);

fn environment_of_process() -> Environment {
    Environment::of_process()
}

fn environment_empty() -> Environment {
    Environment::empty()
}

fn environment_var(it: Environment, name: impl Into<String>, value: impl Into<String>) -> Environment {
    Environment::var(it, name, value)
}

fn environment_managed_dir(it: Environment, folder: impl Into<PathBuf>) -> Environment {
    Environment::managed_dir(it, folder)
}

fn environment_release_dir(it: Environment, folder: impl Into<PathBuf>) -> Environment {
    Environment::release_dir(it, folder)
}

fn environment_config_dir(it: &Environment) -> Option<PathBuf> {
    Environment::config_dir(it)
}

fn environment_claude_dir(it: &Environment) -> Option<PathBuf> {
    Environment::claude_dir(it)
}

is!(TrustStore: Clone + Debug + Send + Sync);

fn trust_store_of(environment: &Environment) -> Result<TrustStore> {
    TrustStore::of(environment)
}

fn trust_store_folders(it: &TrustStore) -> Result<Vec<PathBuf>> {
    TrustStore::folders(it)
}

fn trust_store_trust(it: &TrustStore, folder: impl AsRef<Path>) -> Result<PathBuf> {
    TrustStore::trust(it, folder)
}

fn trust_store_distrust(it: &TrustStore, folder: impl AsRef<Path>) -> Result<bool> {
    TrustStore::distrust(it, folder)
}

is!(BodyRequest: Clone + Debug + Send + Sync);
fields!(BodyRequest { arguments: String, caller: Caller, session_id: String, attributes: Attributes });

is!(HostSkill: Clone + Debug + Send + Sync);

fn host_skill_new(name: impl Into<String>, text: impl Into<String>) -> HostSkill {
    HostSkill::new(name, text)
}

fn host_skill_file(it: HostSkill, path: impl Into<String>, contents: impl Into<Vec<u8>>) -> HostSkill {
    HostSkill::file(it, path, contents)
}

fn host_skill_enabled(
    it: HostSkill,
    predicate: impl Fn(&Attributes) -> bool + Send + Sync + 'static,
) -> HostSkill {
    HostSkill::enabled(it, predicate)
}

fn host_skill_computed<F>(it: HostSkill, body: impl Fn(BodyRequest) -> F + Send + Sync + 'static) -> HostSkill
where
    F: Future<Output = Result<String, String>> + Send + 'static,
{
    HostSkill::computed(it, body)
}

is!(Mount: Clone + Debug + Send + Sync);

fn mount_library(file: impl Into<PathBuf>) -> Mount {
    Mount::library(file)
}

fn mount_linked<P: Provider>() -> Mount {
    Mount::linked::<P>()
}

fn mount_in_process<S: SkillSource>(
    description: Description,
    open: impl Fn(sdk::Context) -> skillrack::sdk::Result<S> + Send + Sync + 'static,
) -> Mount {
    Mount::in_process(description, open)
}

fn mount_skills(id: impl Into<String>, skills: impl IntoIterator<Item = HostSkill>) -> Mount {
    Mount::skills(id, skills)
}

fn mount_name(it: Mount, name: impl Into<String>) -> Mount {
    Mount::name(it, name)
}

fn mount_options(it: Mount, options: Value) -> Mount {
    Mount::options(it, options)
}

fn mount_sha256(it: Mount, hex: impl Into<String>) -> Mount {
    Mount::sha256(it, hex)
}

fn mount_priority(it: Mount, priority: i32) -> Mount {
    Mount::priority(it, priority)
}

fn mount_trust(it: Mount, trust: Trust) -> Mount {
    Mount::trust(it, trust)
}

fn mount_qualify_clashes(it: Mount, qualifier: impl Into<String>) -> Mount {
    Mount::qualify_clashes(it, qualifier)
}

fn mount_start(it: Mount, start: Start) -> Mount {
    Mount::start(it, start)
}

fn mount_deadline(it: Mount, deadline: Duration) -> Mount {
    Mount::deadline(it, deadline)
}

fn mount_required(it: Mount) -> Mount {
    Mount::required(it)
}

fn mount_shared(it: Mount) -> Mount {
    Mount::shared(it)
}

fn mount_never_cut(it: Mount) -> Mount {
    Mount::never_cut(it)
}

fn mount_exempt_from_locks(it: Mount) -> Mount {
    Mount::exempt_from_locks(it)
}

is!(SourcePool: Clone + Debug + Send + Sync);

fn source_pool_new(watch: Watch) -> SourcePool {
    SourcePool::new(watch)
}

fn source_pool_close(it: &SourcePool) -> impl Future<Output = ()> + Send {
    SourcePool::close(it)
}

is!(Start: Clone + Copy + Debug + Default + PartialEq + Eq + Send + Sync);

fn start_variants(it: Start) {
    match it {
        Start::Eager | Start::Background | Start::OnDemand => {}
        _ => {}
    }
}

is!(Trust: Clone + Copy + Debug + PartialEq + Eq + Send + Sync);

fn trust_variants(it: Trust) {
    match it {
        Trust::Local | Trust::Project | Trust::Remote => {}
        _ => {}
    }
}

fn trust_as_str(it: Trust) -> &'static str {
    Trust::as_str(it)
}

is!(Watch: Clone + Copy + Debug + Default + PartialEq + Eq + Send + Sync);

fn watch_variants(it: Watch) {
    match it {
        Watch::Off | Watch::Events | Watch::Poll => {}
        _ => {}
    }
}

is!(FlagSignal: Clone + Debug + Send + Sync);

fn flag_signal_send(it: &FlagSignal) -> bool {
    FlagSignal::send(it)
}

fn flag_signal_is_open(it: &FlagSignal) -> bool {
    FlagSignal::is_open(it)
}

struct LeastFlags;
impl Flags for LeastFlags {
    fn is_on(&self, _: &str, _: &Attributes) -> Option<bool> {
        loop {}
    }
}

is!(GrowthBook: Clone + Debug + Send + Sync);

fn growth_book_builder(api_host: impl AsRef<str>, client_key: impl AsRef<str>) -> GrowthBookBuilder {
    GrowthBook::builder(api_host, client_key)
}

fn growth_book_refresh(it: &GrowthBook) -> impl Future<Output = Result<()>> + Send {
    GrowthBook::refresh(it)
}

fn growth_book_last_error(it: &GrowthBook) -> Option<Error> {
    GrowthBook::last_error(it)
}

is!(GrowthBookBuilder: Debug + Send + Sync);

fn growth_book_builder_refresh_interval(it: GrowthBookBuilder, interval: Duration) -> GrowthBookBuilder {
    GrowthBookBuilder::refresh_interval(it, interval)
}

fn growth_book_builder_decryption_key(it: GrowthBookBuilder, key: impl Into<String>) -> GrowthBookBuilder {
    GrowthBookBuilder::decryption_key(it, key)
}

fn growth_book_builder_connect(it: GrowthBookBuilder) -> impl Future<Output = Result<GrowthBook>> + Send {
    GrowthBookBuilder::connect(it)
}

struct LeastHookHandler;
impl HookHandler for LeastHookHandler {
    fn run<'a>(&'a self, _: &'a Hook, _: &'a Value) -> BoxFuture<'a, Result<Value, String>> {
        loop {}
    }
}

is!(RankRequest<'static>: Clone + Debug + Send + Sync);
fields!(RankRequest<'a> { query: &'a str, skills: &'a [Skill], limit: usize });

fn rank_request_new<'a>(query: &'a str, skills: &'a [Skill], limit: usize) -> RankRequest<'a> {
    RankRequest::new(query, skills, limit)
}

struct LeastRanker;
impl Ranker for LeastRanker {
    fn rank<'a>(&'a self, _: RankRequest<'a>) -> BoxFuture<'a, Result<Vec<(usize, f32)>, String>> {
        loop {}
    }
}

is!(Error: Clone + Debug + PartialEq + Eq + std::error::Error + Send + Sync);

fn error_kind(it: &Error) -> ErrorKind {
    Error::kind(it)
}

fn error_hint(it: &Error) -> Option<&str> {
    Error::hint(it)
}

is!(ErrorKind: Clone + Copy + Debug + PartialEq + Eq + Hash + Send + Sync);

fn error_kind_variants(it: ErrorKind) {
    match it {
        ErrorKind::UnknownSkill
        | ErrorKind::InvalidName
        | ErrorKind::InvalidInput
        | ErrorKind::ModelInvocationDisabled
        | ErrorKind::UserInvocationDisabled
        | ErrorKind::DisabledByOverride
        | ErrorKind::DisabledByFlag
        | ErrorKind::PermissionRequired
        | ErrorKind::PermissionDenied
        | ErrorKind::UntrustedProject
        | ErrorKind::ShellPermission
        | ErrorKind::ShellFailed
        | ErrorKind::ShellTimeout
        | ErrorKind::TooLarge
        | ErrorKind::SourceFailed
        | ErrorKind::Stale
        | ErrorKind::NotFound
        | ErrorKind::ForkFailed
        | ErrorKind::ForkLimit
        | ErrorKind::Cancelled
        | ErrorKind::Storage => {}
        _ => {}
    }
}

fn error_kind_as_str(it: ErrorKind) -> &'static str {
    ErrorKind::as_str(it)
}

fn call_project_root(folder: &Path) -> &Path {
    project_root(folder)
}

fn call_check_library(file: &Path, context: sdk::Context) -> Vec<Diagnostic> {
    check_library(file, context)
}

is!(Arc<dyn Flags>: Flags);

fn attributes(it: Attributes) -> Map<String, Value> {
    it
}
