//! What the author of a source uses.

use super::outside::*;
use skillrack::sdk::*;

is!(Context: Clone + Debug + Send + Sync);

fn context_new(options_json: impl AsRef<str>) -> Context {
    Context::new(options_json)
}

fn context_with_working_dir(it: Context, folder: impl Into<PathBuf>) -> Context {
    Context::with_working_dir(it, folder)
}

fn context_with_cache_dir(it: Context, folder: impl Into<PathBuf>) -> Context {
    Context::with_cache_dir(it, folder)
}

fn context_on_change(it: Context, callback: impl Fn() + Send + Sync + 'static) -> Context {
    Context::on_change(it, callback)
}

fn context_options<T: DeserializeOwned>(it: &Context) -> Result<T> {
    Context::options(it)
}

fn context_options_json(it: &Context) -> &str {
    Context::options_json(it)
}

fn context_working_dir(it: &Context) -> Option<&Path> {
    Context::working_dir(it)
}

fn context_cache_dir(it: &Context) -> Option<&Path> {
    Context::cache_dir(it)
}

fn context_changed(it: &Context) {
    Context::changed(it)
}

is!(Document: Clone + Debug + Default + PartialEq + Eq + Send + Sync);
fields!(Document { bytes: Vec<u8>, revision: String });

fn document_new(bytes: impl Into<Vec<u8>>) -> Document {
    Document::new(bytes)
}

fn document_with_revision(it: Document, revision: impl Into<String>) -> Document {
    Document::with_revision(it, revision)
}

is!(Entry: Clone + Debug + Default + PartialEq + Eq + Send + Sync);
fields!(Entry {
    key: String,
    name: String,
    namespace: Option<String>,
    kind: Kind,
    order: u32,
    revision: String,
    volatile: bool,
    path: Option<PathBuf>,
    real_path: Option<PathBuf>,
    folder: Option<PathBuf>,
    origin: Option<String>,
    variables: Vec<(String, String)>,
    head: Vec<u8>,
    complete: bool,
});

fn entry_new(key: impl Into<String>, name: impl Into<String>) -> Entry {
    Entry::new(key, name)
}

fn entry_with_text(it: Entry, text: impl Into<Vec<u8>>) -> Entry {
    Entry::with_text(it, text)
}

fn entry_with_revision(it: Entry, revision: impl Into<String>) -> Entry {
    Entry::with_revision(it, revision)
}

fn entry_with_namespace(it: Entry, namespace: impl Into<String>) -> Entry {
    Entry::with_namespace(it, namespace)
}

is!(FileInfo: Clone + Debug + Default + PartialEq + Eq + Send + Sync);
fields!(FileInfo { path: String, size: u64, executable: bool });

fn file_info_new(path: impl Into<String>, size: u64) -> FileInfo {
    FileInfo::new(path, size)
}

fn file_info_with_executable(it: FileInfo, executable: bool) -> FileInfo {
    FileInfo::with_executable(it, executable)
}

is!(Kind: Clone + Copy + Debug + Default + PartialEq + Eq + Hash + Send + Sync);

fn kind_variants(it: Kind) {
    match it {
        Kind::Skill | Kind::Command => {}
        _ => {}
    }
}

is!(Error: Clone + Debug + PartialEq + Eq + std::error::Error + Send + Sync);

fn error_new(kind: ErrorKind, message: impl Into<String>) -> Error {
    Error::new(kind, message)
}

fn error_not_found(message: impl Into<String>) -> Error {
    Error::not_found(message)
}

fn error_stale(message: impl Into<String>) -> Error {
    Error::stale(message)
}

fn error_unavailable(message: impl Into<String>) -> Error {
    Error::unavailable(message)
}

fn error_failed(message: impl Into<String>) -> Error {
    Error::failed(message)
}

fn error_kind(it: &Error) -> ErrorKind {
    Error::kind(it)
}

is!(ErrorKind: Clone + Copy + Debug + PartialEq + Eq + Send + Sync);

fn error_kind_variants(it: ErrorKind) {
    match it {
        ErrorKind::NotFound
        | ErrorKind::Stale
        | ErrorKind::Unavailable
        | ErrorKind::Denied
        | ErrorKind::TooLarge
        | ErrorKind::Failed => {}
        _ => {}
    }
}

is!(Collected: Clone + Debug + Default + Send + Sync);
fields!(Collected { entries: Vec<Entry>, problems: Vec<Problem>, watches: Vec<Watch> });

fn collected_gather(list: impl FnOnce(&Listing<'_>) -> Result<()>) -> Result<Collected> {
    Collected::gather(list)
}

is!(Listing<'static>: Clone + Copy + Send + Sync);

fn listing_new<'a>(sink: &'a dyn Sink) -> Listing<'a> {
    Listing::new(sink)
}

fn listing_with_heads<'a>(it: Listing<'a>, wanted: bool) -> Listing<'a> {
    Listing::with_heads(it, wanted)
}

fn listing_with_watches<'a>(it: Listing<'a>, wanted: bool) -> Listing<'a> {
    Listing::with_watches(it, wanted)
}

fn listing_add<'a>(it: &Listing<'a>, entry: Entry) {
    Listing::add(it, entry)
}

fn listing_add_all<'a>(it: &Listing<'a>, entries: Vec<Entry>) {
    Listing::add_all(it, entries)
}

fn listing_report<'a>(it: &Listing<'a>, problem: Problem) {
    Listing::report(it, problem)
}

fn listing_watch<'a>(it: &Listing<'a>, watches: Vec<Watch>) {
    Listing::watch(it, watches)
}

fn listing_wants_heads<'a>(it: &Listing<'a>) -> bool {
    Listing::wants_heads(it)
}

fn listing_wants_watches<'a>(it: &Listing<'a>) -> bool {
    Listing::wants_watches(it)
}

is!(Problem: Clone + Debug + PartialEq + Eq + Send + Sync);
fields!(Problem {
    code: String,
    severity: Severity,
    message: String,
    path: Option<PathBuf>,
    line: Option<u32>,
    hint: Option<String>,
});

fn problem_new(severity: Severity, code: impl Into<String>, message: impl Into<String>) -> Problem {
    Problem::new(severity, code, message)
}

fn problem_error(code: impl Into<String>, message: impl Into<String>) -> Problem {
    Problem::error(code, message)
}

fn problem_warning(code: impl Into<String>, message: impl Into<String>) -> Problem {
    Problem::warning(code, message)
}

fn problem_at(it: Problem, path: impl Into<PathBuf>) -> Problem {
    Problem::at(it, path)
}

fn problem_on_line(it: Problem, line: u32) -> Problem {
    Problem::on_line(it, line)
}

fn problem_with_hint(it: Problem, hint: impl Into<String>) -> Problem {
    Problem::with_hint(it, hint)
}

is!(Severity: Clone + Copy + Debug + PartialEq + Eq + Send + Sync);

fn severity_variants(it: Severity) {
    match it {
        Severity::Error | Severity::Warning | Severity::Hint => {}
        _ => {}
    }
}

struct LeastSink;
impl Sink for LeastSink {
    fn entries(&self, _: Vec<Entry>) {
        loop {}
    }
    fn problem(&self, _: Problem) {
        loop {}
    }
    fn watches(&self, _: Vec<Watch>) {
        loop {}
    }
}

is!(Watch: Clone + Debug + PartialEq + Eq + Hash + Send + Sync);

fn watch_variants(it: Watch) {
    match it {
        Watch::File(a) => {
            let _: PathBuf = a;
        }
        Watch::Folder(a) => {
            let _: PathBuf = a;
        }
        _ => {}
    }
}

is!(Description: Clone + Debug + PartialEq + Eq + Send + Sync);
fields!(Description { id: String, version: String, requires_host: String, nested: bool });

fn description_new(id: impl Into<String>, version: impl Into<String>) -> Description {
    Description::new(id, version)
}

fn description_requires_host(it: Description, requirement: impl Into<String>) -> Description {
    Description::requires_host(it, requirement)
}

fn description_nested(it: Description) -> Description {
    Description::nested(it)
}

struct LeastProvider;
impl Provider for LeastProvider {
    fn describe() -> Description {
        loop {}
    }
    fn open(_: Context) -> Result<Self> {
        loop {}
    }
}

struct LeastSkillSource;
impl SkillSource for LeastSkillSource {
    fn list(&self, _: &Listing<'_>) -> Result<()> {
        loop {}
    }
    fn get(&self, _: &str) -> Result<Document> {
        loop {}
    }
}

struct MostSkillSource;
impl SkillSource for MostSkillSource {
    fn list(&self, _: &Listing<'_>) -> Result<()> {
        loop {}
    }
    fn get(&self, _: &str) -> Result<Document> {
        loop {}
    }
    fn list_nested(&self, _: &Path, _: &Listing<'_>) -> Result<()> {
        loop {}
    }
    fn find(&self, _: &str) -> Result<Option<Entry>> {
        loop {}
    }
    fn files(&self, _: &str) -> Result<Vec<FileInfo>> {
        loop {}
    }
    fn read_file(&self, _: &str, _: &str, _: &str) -> Result<Vec<u8>> {
        loop {}
    }
    fn close(&self) {
        loop {}
    }
}

const _: u64 = MAX_SKILL_BYTES;

is!(Error: From<io::Error>);
impl SkillSource for LeastProvider {
    fn list(&self, _: &Listing<'_>) -> Result<()> {
        loop {}
    }
    fn get(&self, _: &str) -> Result<Document> {
        loop {}
    }
}
type Open = dyn Fn(Context) -> Result<Arc<dyn SkillSource>>;

fn test_kit(description: &Description, open: &Open, context: Context) {
    testkit::check::<LeastProvider>("{}");
    testkit::check_with::<LeastProvider>(context.clone());
    let faults: Vec<Problem> = testkit::faults(description, open, context);
    testkit::assert_none(&faults);
}
