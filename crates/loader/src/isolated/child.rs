//! The child's side: loads one library, and answers its host's calls on threads.

use std::fs::File;
use std::io::{self, BufReader, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Once, OnceLock, mpsc};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};
use std::{env, mem, process};

use skillrack_sdk::{Document, Entry, Error, Listing, Problem, Result, Sink, SkillSource, Watch};

use super::protocol::{self, COMMAND, Reply, Request, Sent, VERSION};
use super::system;
use crate::library::{Library, lock};

const STACK_BYTES: usize = 8 << 20;
const ENTRIES_PER_REPLY: usize = 100;
/// Replies are held back up to this many bytes, or this long, so that small ones share a write.
const FLUSH_BYTES: usize = 32 << 10;
const FLUSH_INTERVAL: Duration = Duration::from_millis(10);
/// How long the library's `close` may take once the host has gone.
const ORPHAN_GRACE: Duration = Duration::from_millis(500);
const PARENT_POLL: Duration = Duration::from_secs(1);

static LINK: OnceLock<HostLink> = OnceLock::new();
static HOST_GONE: Once = Once::new();

/// Serves an isolated library and never returns, if a host started this process for that. Otherwise it
/// returns at once.
///
/// The `skillrack` program calls it. Any other that does so first thing in `main` can run libraries too.
pub fn serve_if_child() {
    let mut arguments = env::args_os().skip(1);
    if arguments.next().is_none_or(|first| first != COMMAND) {
        return;
    }
    let refusal = if arguments.next().is_some_and(|version| version == VERSION) {
        serve().to_string()
    } else {
        format!("this program is of skillrack {}, and its host of another version", env!("CARGO_PKG_VERSION"))
    };
    let _ = writeln!(io::stderr(), "{refusal}");
    process::exit(2);
}

/// Returns the line to the host, if this process is a child.
pub(crate) fn host_link() -> Option<&'static HostLink> {
    LINK.get()
}

pub(crate) struct HostLink {
    replies: Mutex<File>,
    log_level: AtomicU32,
    library: OnceLock<Library>,
    source: Mutex<Option<Arc<dyn SkillSource>>>,
}

/// Returns only if no host is there.
fn serve() -> io::Error {
    let (requests, replies) = match system::take_standard_streams() {
        Ok(streams) => streams,
        Err(cause) => return cause,
    };
    let (parent, mut requests) = (system::parent_id(), BufReader::new(requests));
    let Ok((first_call, first @ Request::Load { .. }, _)) = protocol::decode(&mut requests) else {
        return io::Error::other("only a host of skillrack can use this command");
    };
    let link = LINK.get_or_init(|| HostLink {
        replies: Mutex::new(replies),
        log_level: AtomicU32::new(0),
        library: OnceLock::new(),
        source: Mutex::default(),
    });
    let watchdog = match end_with_host(link, parent) {
        Ok(watchdog) => watchdog,
        Err(cause) => return cause,
    };

    let workers = Workers::new(link);
    workers.answer(first_call, first);
    while let Ok((call, request, _)) = protocol::decode(&mut requests) {
        workers.answer(call, request);
    }
    HOST_GONE.call_once(|| ());
    watchdog.unpark();
    loop {
        thread::park();
    }
}

/// Starts the threads that close the source and end this process once the host has gone. Returns the watchdog.
///
/// A library's initialiser may hang with the system loader's lock held. A thread takes that lock as it starts, and
/// when it first waits on a channel. So the watchdog is running before this returns, and uses no channel.
fn end_with_host(link: &'static HostLink, parent: Option<u32>) -> io::Result<Thread> {
    static WATCHING: Once = Once::new();
    thread::Builder::new().spawn(move || {
        HOST_GONE.wait();
        link.source().iter().for_each(|source| source.close());
        system::end_own_group()
    })?;
    let watchdog = thread::Builder::new().spawn(move || {
        WATCHING.call_once(|| ());
        // The pipe stays open after the host's death if the host has forked.
        while !HOST_GONE.is_completed() && system::parent_id() == parent {
            thread::park_timeout(PARENT_POLL);
        }
        HOST_GONE.call_once(|| ());
        thread::sleep(ORPHAN_GRACE);
        system::end_own_group()
    })?;
    WATCHING.wait();
    Ok(watchdog.thread().clone())
}

/// As many threads as there have been calls at once. They stay, as a library's thread-local state expects.
struct Workers {
    link: &'static HostLink,
    jobs: mpsc::Sender<(u64, Request)>,
    queue: Arc<Mutex<mpsc::Receiver<(u64, Request)>>>,
    idle: Arc<AtomicUsize>,
}

impl Workers {
    fn new(link: &'static HostLink) -> Self {
        let (jobs, queue) = mpsc::channel();
        Self { link, jobs, queue: Arc::new(Mutex::new(queue)), idle: Arc::default() }
    }

    fn answer(&self, call: u64, request: Request) {
        // Only this thread lowers the count.
        if self.idle.load(Ordering::SeqCst) > 0 {
            self.idle.fetch_sub(1, Ordering::SeqCst);
        } else if let Err(cause) = self.add_thread() {
            let failure = Error::unavailable(format!("its process cannot start a thread: {cause}"));
            return Answer::new(self.link, call).finish(Err(failure));
        }
        let _ = self.jobs.send((call, request));
    }

    fn add_thread(&self) -> io::Result<()> {
        let (link, queue, idle) = (self.link, self.queue.clone(), self.idle.clone());
        let next_job = move || lock(&queue).recv().ok();
        let work = move || {
            while let Some((call, request)) = next_job() {
                let answer = Answer::new(link, call);
                let outcome = link.carry_out(request, &answer);
                idle.fetch_add(1, Ordering::SeqCst);
                answer.finish(outcome);
            }
        };
        thread::Builder::new().name("source".into()).stack_size(STACK_BYTES).spawn(work).map(drop)
    }
}

impl HostLink {
    pub(crate) fn logs(&self, level: u32) -> bool {
        level <= self.log_level.load(Ordering::Relaxed)
    }

    pub(crate) fn log(&self, level: u32, module: &str, message: &str) {
        if self.logs(level) {
            self.tell(&Reply::Log { level, module: module.into(), message: message.into() });
        }
    }

    fn tell(&self, notice: &Reply) {
        let mut frame = Vec::new();
        if protocol::encode(0, notice, &mut frame).is_ok() {
            self.write(&frame);
        }
    }

    fn write(&self, frames: &[u8]) {
        let _host_has_gone = lock(&self.replies).write_all(frames);
    }

    fn source(&self) -> Result<Arc<dyn SkillSource>> {
        lock(&self.source).clone().ok_or_else(|| Error::failed("the source is not open"))
    }

    fn carry_out(&'static self, request: Request, answer: &Answer) -> Result<()> {
        match request {
            Request::Load { path, log_level, memory_limit } => {
                self.log_level.store(log_level, Ordering::Relaxed);
                system::cap_own_memory(memory_limit);
                self.load(&path.take(), answer)
            }
            Request::Open(context) => {
                let library = self.library.get().ok_or_else(|| Error::failed("no library is loaded"))?;
                let source = library.open(context.take().on_change(|| self.tell(&Reply::Changed)))?;
                *lock(&self.source) = Some(source);
                Ok(())
            }
            Request::List { nested, wants_heads, wants_watches } => {
                let listing = Listing::new(answer).with_heads(wants_heads).with_watches(wants_watches);
                match nested {
                    Some(folder) => self.source()?.list_nested(&folder.take(), &listing),
                    None => self.source()?.list(&listing),
                }
            }
            Request::Get(keys) => {
                let source = self.source()?;
                keys.iter().try_for_each(|key| {
                    let sent = source.get(key).and_then(|it| answer.add(&Reply::Document(Sent::new(it))));
                    sent.or_else(|failure| answer.add(&Reply::NoDocument(Sent::new(failure))))
                })
            }
            Request::Find(name) => {
                answer.add(&Reply::Entries(self.source()?.find(&name)?.into_iter().map(Sent::new).collect()))
            }
            Request::Files(key) => answer.add(&Reply::Files(Sent::all(self.source()?.files(&key)?))),
            Request::ReadFile { key, revision, path } => {
                let bytes = self.source()?.read_file(&key, &revision, &path)?;
                answer.add(&Reply::Document(Sent::new(Document::new(bytes))))
            }
            Request::Close => self.source()?.try_close(),
            Request::Destroy => {
                let source = lock(&self.source).take();
                source.map_or(Ok(()), SkillSource::try_drop)
            }
        }
    }

    fn load(&self, path: &Path, answer: &Answer) -> Result<()> {
        let loaded = Library::load_checked(path).map(|library| self.library.get_or_init(|| library));
        answer.add(&Reply::Loaded(loaded.map(|library| Sent::new(library.description().clone()))))
    }
}

/// The replies to one call, on their way out.
struct Answer {
    link: &'static HostLink,
    call: u64,
    /// The frames that are held back, and when the last were written.
    frames: Mutex<(Vec<u8>, Instant)>,
    entries: Mutex<Vec<Entry>>,
    /// A listing's sink cannot return it.
    failure: OnceLock<Error>,
}

impl Answer {
    fn new(link: &'static HostLink, call: u64) -> Self {
        let frames = Mutex::new((Vec::new(), Instant::now()));
        Self { link, call, frames, entries: Mutex::default(), failure: OnceLock::new() }
    }

    fn add(&self, reply: &Reply) -> Result<()> {
        let (frames, last_write) = &mut *lock(&self.frames);
        protocol::encode(self.call, reply, frames)?;
        if frames.len() >= FLUSH_BYTES
            || matches!(reply, Reply::Done(_))
            || last_write.elapsed() >= FLUSH_INTERVAL
        {
            self.link.write(frames);
            frames.clear();
            *last_write = Instant::now();
        }
        Ok(())
    }

    fn add_or_fail_later(&self, reply: &Reply) {
        if let Err(failure) = self.add(reply) {
            self.failure.get_or_init(|| failure);
        }
    }

    fn add_entries(&self, entries: Vec<Entry>) {
        let mut entries = entries.into_iter().map(Sent::new).peekable();
        while entries.peek().is_some() {
            self.add_or_fail_later(&Reply::Entries(entries.by_ref().take(ENTRIES_PER_REPLY).collect()));
        }
    }

    fn finish(self, outcome: Result<()>) {
        self.add_entries(mem::take(&mut *lock(&self.entries)));
        let failure = outcome.err().or_else(|| self.failure.get().cloned());
        if let Err(too_large) = self.add(&Reply::Done(failure.map(Sent::new))) {
            self.add_or_fail_later(&Reply::Done(Some(Sent::new(too_large))));
        }
    }
}

impl Sink for Answer {
    fn entries(&self, mut entries: Vec<Entry>) {
        let mut held = lock(&self.entries);
        held.append(&mut entries);
        if held.len() >= ENTRIES_PER_REPLY / 2 {
            let batch = mem::take(&mut *held);
            drop(held);
            self.add_entries(batch);
        }
    }

    fn problem(&self, problem: Problem) {
        self.add_or_fail_later(&Reply::Problem(Sent::new(problem)));
    }

    fn watches(&self, watches: Vec<Watch>) {
        self.add_or_fail_later(&Reply::Watches(Sent::all(watches)));
    }
}
