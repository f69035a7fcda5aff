//! Decides when to fetch, and tells the host when the cache holds something new.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use skillrack_git::{Failure, Git, Repository};
use skillrack_sdk::{Context, Error, Result};

use crate::cache::{Cache, State, Writer, now_ms};
use crate::checkout::{self, Checkout, FILES_FOLDER};
use crate::options::Options;
use crate::shutdown::Shutdown;
use crate::{digest, lock};

/// How long `close` lets a refresh go on, so that short-lived processes move the cache forward too.
/// It grows with each refresh in a row that was cut short.
const GRACE: [Duration; 3] = [Duration::from_secs(1), Duration::from_secs(2), Duration::from_secs(4)];

const SHORTEST_REST: Duration = Duration::from_secs(1);

/// Another process may refresh more often, and this one must move on before its checkout is swept.
const LONGEST_REST: Duration = Duration::from_secs(60 * 60);

const LOCK_RETRY: Duration = Duration::from_millis(20);

/// The cache at one moment.
pub(crate) struct View {
    pub commit: String,
    pub checkout: Checkout,
    /// Why the checkout may be out of date.
    pub trouble: Option<String>,
    pub damage: Option<Damage>,
}

/// Files that are not as they were committed, and that could not be repaired.
pub(crate) struct Damage {
    pub files: Vec<String>,
    pub cause: String,
}

pub(crate) struct Refresher {
    options: Arc<Options>,
    cache: Cache,
    context: Context,
    shutdown: Shutdown,
    listed: Mutex<Option<Arc<View>>>,
    unsaved_error: Mutex<Option<UnsavedError>>,
}

/// A failure that could not be saved, as when the cache is empty or read-only.
#[derive(Clone)]
struct UnsavedError {
    cause: String,
    time: Instant,
    /// The last attempt that the cache knew of then.
    after_ms: Option<u64>,
}

impl Refresher {
    pub fn new(options: Arc<Options>, cache: Cache, context: Context) -> Self {
        let shutdown = Shutdown::default();
        Self { options, cache, context, shutdown, listed: Mutex::new(None), unsaved_error: Mutex::new(None) }
    }

    /// Returns the newest checkout, fetching only if there is none or it is damaged.
    pub fn latest(&self) -> Result<Arc<View>> {
        let mut view = self.cached_or_fetched().map_err(|failure| {
            self.note(Some(&failure));
            Error::unavailable(format!("cannot fetch {}: {failure}", self.options.remote.shown()))
        })?;
        let files: Vec<String> = view.checkout.damage("").into_iter().map(Into::into).collect();
        if !files.is_empty() {
            match self.repair(&view.commit) {
                Ok(checkout) => view.checkout = checkout,
                Err(failure) => view.damage = Some(Damage { files, cause: failure.to_string() }),
            }
        }
        let view = Arc::new(view);
        *lock(&self.listed) = Some(Arc::clone(&view));
        Ok(view)
    }

    /// Returns what [`latest`](Self::latest) last did.
    pub fn listed(&self) -> Result<Arc<View>> {
        let listed = lock(&self.listed).clone();
        listed.map_or_else(|| self.latest(), Ok)
    }

    /// Makes sure that a skill's folder holds what was committed.
    pub fn verify(&self, view: &View, folder: &str) -> Result<()> {
        let Some(&file) = view.checkout.damage(folder).first() else { return Ok(()) };
        self.repair(&view.commit).map(drop).map_err(|failure| {
            Error::unavailable(format!(
                "{file} is damaged in the cache, and cannot be fetched again: {failure}"
            ))
        })
    }

    /// Refreshes whenever it is due, until the source closes.
    pub fn run(&self) {
        // A checkout with no manifest cannot be verified. It serves until it has been written anew.
        let unverified = lock(&self.listed).clone().filter(|view| view.checkout.manifest.is_none());
        if unverified.is_some_and(|view| self.repair(&view.commit).is_ok()) && !self.is_closing() {
            self.context.changed();
        }
        loop {
            if self.time_until_due().is_zero() {
                self.note(self.refresh_if_unlocked().err().as_ref());
            }
            if !self.is_closing() && self.differs_from_listed() {
                self.context.changed();
            }
            if !self.shutdown.rest(self.time_until_due().clamp(SHORTEST_REST, LONGEST_REST)) {
                return;
            }
        }
    }

    pub fn is_closing(&self) -> bool {
        self.shutdown.is_closing()
    }

    pub fn close(&self) {
        // The count includes the refresh that is under way.
        let cut_short = self.cache.state().map_or(0, |state| state.unfinished.saturating_sub(1) as usize);
        self.shutdown.close(GRACE[cut_short.min(GRACE.len() - 1)]);
    }

    fn time_until_due(&self) -> Duration {
        let interval = self.options.refresh_after;
        let saved = match self.cache.state() {
            Some(_) if self.options.reference.is_commit() => Duration::MAX,
            Some(state) => state.time_until_due(interval),
            None => Duration::ZERO,
        };
        let failed_at = lock(&self.unsaved_error).as_ref().map(|it| it.time);
        saved.max(failed_at.map_or(Duration::ZERO, |time| interval.saturating_sub(time.elapsed())))
    }

    fn note(&self, failure: Option<&Failure>) {
        *lock(&self.unsaved_error) = failure.map(|failure| UnsavedError {
            cause: failure.to_string(),
            time: Instant::now(),
            after_ms: self.cache.state().map(|state| state.attempted_ms),
        });
    }

    fn trouble(&self, state: &State) -> Option<String> {
        let keeps_being_cut = state.unfinished as usize > GRACE.len();
        let too_slow = keeps_being_cut.then(|| "each refresh is cut short when the process ends".to_owned());
        // Another process, or a later listing, may have done better since.
        let unsaved = lock(&self.unsaved_error).clone().filter(|it| it.after_ms == Some(state.attempted_ms));
        unsaved.map(|it| it.cause).or(state.error.clone()).or(too_slow)
    }

    fn differs_from_listed(&self) -> bool {
        let Some(state) = self.cache.state() else { return false };
        let listed = lock(&self.listed).clone();
        listed.map_or_else(
            || self.cache.checkout(&state.commit).is_some(),
            |listed| state.commit != listed.commit || self.trouble(&state) != listed.trouble,
        )
    }

    fn cached(&self) -> Option<View> {
        let state = self.cache.state()?;
        Some(View {
            checkout: self.cache.checkout(&state.commit)?,
            trouble: self.trouble(&state),
            commit: state.commit,
            damage: None,
        })
    }

    fn cached_or_fetched(&self) -> Result<View, Failure> {
        self.find_or_make(|| self.cached(), |writer| self.update(writer, State::first_attempt()))
    }

    /// Fetches a commit again, and puts it where it was, so that the paths which the host holds stay good.
    fn repair(&self, commit: &str) -> Result<Checkout, Failure> {
        let is_sound = |checkout: &Checkout| checkout.manifest.is_some() && checkout.damage("").is_empty();
        let fetch = |writer: &Writer<'_>| {
            let must_stop = || self.shutdown.must_stop();
            let git = Git::new(&writer.scratch, &self.options.remote, &must_stop);
            publish(writer, &Repository::fetch_commits(&git, &[commit])?, commit)
        };
        self.find_or_make(|| self.cache.checkout(commit).filter(is_sound), fetch)
    }

    /// Returns what `find` finds in the cache, once this process or another has made it.
    fn find_or_make<T>(
        &self,
        find: impl Fn() -> Option<T>,
        make: impl FnOnce(&Writer<'_>) -> Result<(), Failure>,
    ) -> Result<T, Failure> {
        let _work = self.shutdown.begin_work();
        loop {
            if let Some(found) = find() {
                return Ok(found);
            }
            if let Some(writer) = self.cache.try_lock()? {
                if find().is_none() {
                    make(&writer)?;
                }
                return find().ok_or_else(|| Failure::Other("the cache was changed meanwhile".into()));
            }
            if !self.shutdown.rest(LOCK_RETRY) {
                return Err(Failure::Stopped);
            }
        }
    }

    /// Fails only if the outcome cannot be saved.
    fn refresh_if_unlocked(&self) -> Result<(), Failure> {
        let _work = self.shutdown.begin_work();
        let Some(writer) = self.cache.try_lock()? else { return Ok(()) };
        let Some(mut state) = self.cache.state() else {
            return self.update(&writer, State::first_attempt());
        };
        if !state.time_until_due(self.options.refresh_after).is_zero() {
            return Ok(());
        }
        // Saved first, so that a remote that hangs holds up one process an interval and not every one.
        state.attempted_ms = now_ms();
        state.unfinished = state.unfinished.saturating_add(1);
        writer.save(&state)?;
        match self.update(&writer, state.clone()) {
            Ok(()) | Err(Failure::Stopped) => Ok(()),
            Err(failure) => {
                Ok(writer.save(&State { error: Some(failure.to_string()), unfinished: 0, ..state })?)
            }
        }
    }

    fn update(&self, writer: &Writer<'_>, mut state: State) -> Result<(), Failure> {
        let must_stop = || self.shutdown.must_stop();
        let git = Git::new(&writer.scratch, &self.options.remote, &must_stop);
        let advertisement = git.ask(&self.options.reference)?;
        let fingerprint = digest([advertisement.text.as_str()]);
        if fingerprint != state.fingerprint || self.cache.checkout(&state.commit).is_none() {
            let (repository, commit) = Repository::fetch(&git, &self.options.reference, &advertisement)?;
            if self.cache.checkout(&commit).is_none() {
                publish(writer, &repository, &commit)?;
            }
            state.commit = commit;
        }
        let state = State { fingerprint, error: None, unfinished: 0, ..state };
        writer.save(&state)?;
        Ok(writer.sweep(&state.commit)?)
    }
}

fn publish(writer: &Writer<'_>, repository: &Repository<'_>, commit: &str) -> Result<(), Failure> {
    let folder = writer.scratch.join("checkout");
    let tree = repository.check_out(commit, &folder.join(FILES_FOLDER))?;
    checkout::seal(&folder, &tree)?;
    Ok(writer.publish(&folder, commit)?)
}
