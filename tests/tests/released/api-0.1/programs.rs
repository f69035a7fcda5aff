//! Executors and agents.

use super::outside::*;
use skillrack::agent::*;
use skillrack::exec::*;
use skillrack::*;

is!(ToolCall: Clone + Debug + PartialEq + Eq + Send + Sync);
fields!(ToolCall { name: String, input: Value, id: Option<String> });

fn tool_call_new(name: impl Into<String>, input: Value) -> ToolCall {
    ToolCall::new(name, input)
}

fn tool_call_id(it: ToolCall, id: impl Into<String>) -> ToolCall {
    ToolCall::id(it, id)
}

is!(Command: Clone + Debug + PartialEq + Eq + Send + Sync);
fields!(Command {
    program: Program,
    cwd: PathBuf,
    env: Vec<(String, String)>,
    stdin: Option<Vec<u8>>,
    timeout: Duration,
    output_cap: usize,
    merge_stderr: bool,
});

fn command_new(program: Program, cwd: impl Into<PathBuf>) -> Command {
    Command::new(program, cwd)
}

fn command_bash(script: impl Into<String>, cwd: impl Into<PathBuf>) -> Command {
    Command::bash(script, cwd)
}

fn command_env(it: Command, name: impl Into<String>, value: impl Into<String>) -> Command {
    Command::env(it, name, value)
}

fn command_envs(
    it: Command,
    variables: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
) -> Command {
    Command::envs(it, variables)
}

fn command_stdin(it: Command, input: impl Into<Vec<u8>>) -> Command {
    Command::stdin(it, input)
}

fn command_timeout(it: Command, timeout: Duration) -> Command {
    Command::timeout(it, timeout)
}

fn command_output_cap(it: Command, bytes: usize) -> Command {
    Command::output_cap(it, bytes)
}

fn command_merge_stderr(it: Command, merge: bool) -> Command {
    Command::merge_stderr(it, merge)
}

is!(ExecError: Clone + Debug + PartialEq + Eq + std::error::Error + Send + Sync);

fn exec_error_variants(it: ExecError) {
    match it {
        ExecError::Missing(a) => {
            let _: String = a;
        }
        ExecError::Timeout(a) => {
            let _: Duration = a;
        }
        ExecError::Failed(a) => {
            let _: String = a;
        }
        _ => {}
    }
}

struct LeastExecutor;
impl Executor for LeastExecutor {
    fn run(&self, _: Command) -> BoxFuture<'_, Result<Output, ExecError>> {
        loop {}
    }
}

is!(LocalExecutor: Clone + Debug + Default + Send + Sync);

fn local_executor_new() -> LocalExecutor {
    LocalExecutor::new()
}

is!(Output: Clone + Debug + PartialEq + Eq + Send + Sync);
fields!(Output { status: Option<i32>, stdout: Vec<u8>, stderr: Vec<u8>, cut: bool });

fn output_new(status: Option<i32>, stdout: impl Into<Vec<u8>>, stderr: impl Into<Vec<u8>>) -> Output {
    Output::new(status, stdout, stderr)
}

fn output_cut(it: Output, cut: bool) -> Output {
    Output::cut(it, cut)
}

is!(Program: Clone + Debug + PartialEq + Eq + Send + Sync);

fn program_variants(it: Program) {
    match it {
        Program::Bash(a) => {
            let _: String = a;
        }
        Program::Sh(a) => {
            let _: String = a;
        }
        Program::PowerShell(a) => {
            let _: String = a;
        }
        Program::Argv(a) => {
            let _: Vec<String> = a;
        }
        _ => {}
    }
}

is!(AcpAgent: Clone + Debug + PartialEq + Eq + Send + Sync);

fn acp_agent_new(command_line: impl AsRef<str>) -> AcpAgent {
    AcpAgent::new(command_line)
}

fn acp_agent_from_argv(argv: impl IntoIterator<Item = impl Into<String>>) -> AcpAgent {
    AcpAgent::from_argv(argv)
}

struct LeastAgent;
impl Agent for LeastAgent {
    fn run<'a>(
        &'a self,
        _: AgentTask,
        _: &'a dyn Supervisor,
    ) -> BoxFuture<'a, Result<AgentResult, AgentError>> {
        loop {}
    }
}

is!(AgentError: Clone + Debug + PartialEq + Eq + std::error::Error + Send + Sync);

fn agent_error_variants(it: AgentError) {
    match it {
        AgentError::Start(a) => {
            let _: String = a;
        }
        AgentError::Died { status, stderr, .. } => {
            let _: (Option<i32>, String) = (status, stderr);
        }
        AgentError::Protocol(a) => {
            let _: String = a;
        }
        AgentError::Refused(a) => {
            let _: String = a;
        }
        AgentError::Failed(a) => {
            let _: String = a;
        }
        AgentError::Cancelled => {}
        _ => {}
    }
}

fn agent_error_died(status: Option<i32>, stderr: impl Into<String>) -> AgentError {
    AgentError::died(status, stderr)
}

is!(AgentResult: Clone + Debug + Default + PartialEq + Eq + Send + Sync);
fields!(AgentResult { text: String, tokens: Option<u64>, notes: Vec<String> });

fn agent_result_new(text: impl Into<String>) -> AgentResult {
    AgentResult::new(text)
}

fn agent_result_tokens(it: AgentResult, tokens: u64) -> AgentResult {
    AgentResult::tokens(it, tokens)
}

fn agent_result_note(it: AgentResult, note: impl Into<String>) -> AgentResult {
    AgentResult::note(it, note)
}

is!(AgentTask: Clone + Debug + PartialEq + Eq + Send + Sync);
fields!(AgentTask {
    prompt: String,
    cwd: PathBuf,
    agent_type: Option<String>,
    model: Option<String>,
    effort: Option<Effort>,
    allowed_tools: Vec<String>,
    env: Vec<(String, String)>,
});

fn agent_task_new(prompt: impl Into<String>, cwd: impl Into<PathBuf>) -> AgentTask {
    AgentTask::new(prompt, cwd)
}

fn agent_task_agent_type(it: AgentTask, agent_type: impl Into<String>) -> AgentTask {
    AgentTask::agent_type(it, agent_type)
}

fn agent_task_model(it: AgentTask, model: impl Into<String>) -> AgentTask {
    AgentTask::model(it, model)
}

fn agent_task_effort(it: AgentTask, effort: Effort) -> AgentTask {
    AgentTask::effort(it, effort)
}

fn agent_task_allowed_tools(it: AgentTask, rules: impl IntoIterator<Item = impl Into<String>>) -> AgentTask {
    AgentTask::allowed_tools(it, rules)
}

fn agent_task_env(it: AgentTask, name: impl Into<String>, value: impl Into<String>) -> AgentTask {
    AgentTask::env(it, name, value)
}

is!(Permit: Clone + Debug + PartialEq + Eq + Send + Sync);
fields!(Permit { call: ToolCall, refusal: Option<String> });

fn permit_allowed(call: ToolCall) -> Permit {
    Permit::allowed(call)
}

fn permit_refused(call: ToolCall, cause: impl Into<String>) -> Permit {
    Permit::refused(call, cause)
}

fn permit_is_allowed(it: &Permit) -> bool {
    Permit::is_allowed(it)
}

is!(Progress: Clone + Debug + PartialEq + Eq + Send + Sync);

fn progress_variants(it: Progress) {
    match it {
        Progress::Text(a) => {
            let _: String = a;
        }
        Progress::Thought(a) => {
            let _: String = a;
        }
        Progress::ToolStarted { title, .. } => {
            let _: (String,) = (title,);
        }
        Progress::ToolFinished { title, ok, .. } => {
            let _: (String, bool) = (title, ok);
        }
        Progress::Usage { tokens, .. } => {
            let _: (u64,) = (tokens,);
        }
        Progress::Note(a) => {
            let _: String = a;
        }
        _ => {}
    }
}

fn progress_tool_started(title: impl Into<String>) -> Progress {
    Progress::tool_started(title)
}

fn progress_tool_finished(title: impl Into<String>, ok: bool) -> Progress {
    Progress::tool_finished(title, ok)
}

fn progress_usage(tokens: u64) -> Progress {
    Progress::usage(tokens)
}

struct LeastSupervisor;
impl Supervisor for LeastSupervisor {
    fn progress(&self, _: Progress) {
        loop {}
    }
    fn permit(&self, _: ToolCall) -> BoxFuture<'_, Permit> {
        loop {}
    }
    fn tool_finished(&self, _: ToolCall, _: Value) -> BoxFuture<'_, ()> {
        loop {}
    }
}

is!(FolderEntry: Clone + Debug + PartialEq + Eq + Send + Sync);

fn folder_entry_new(name: impl Into<OsString>, is_folder: bool) -> FolderEntry {
    FolderEntry::new(name, is_folder)
}

struct LeastResolver;
impl Resolver for LeastResolver {
    fn real_path(&self, _: &Path) -> Option<PathBuf> {
        loop {}
    }
}

struct MostResolver;
impl Resolver for MostResolver {
    fn real_path(&self, _: &Path) -> Option<PathBuf> {
        loop {}
    }
    fn list(&self, _: &Path, _: usize) -> Option<Vec<FolderEntry>> {
        loop {}
    }
}

is!(Arc<dyn Executor>: Executor);
is!(Arc<dyn Agent>: Agent);
