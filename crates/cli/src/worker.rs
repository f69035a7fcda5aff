//! Runs the installer, which blocks, on a thread that a signal can ask to stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};

use skillrack_install::Watcher;

use crate::failure::Failure;
use crate::output::Spinner;

struct Link {
    spinner: Spinner,
    must_stop: AtomicBool,
}

impl Watcher for Link {
    fn progress(&self, message: &str) {
        self.spinner.say(message);
    }

    fn must_stop(&self) -> bool {
        self.must_stop.load(Ordering::Relaxed)
    }
}

/// Holds the exit back until the thread has ended git and removed its temporary files.
struct Worker(Arc<Link>, Option<JoinHandle<()>>);

impl Drop for Worker {
    fn drop(&mut self) {
        self.0.must_stop.store(true, Ordering::Relaxed);
        let _ = self.1.take().map(JoinHandle::join);
    }
}

pub async fn run<T: Send + 'static>(
    spinner: &Spinner,
    work: impl FnOnce(&dyn Watcher) -> skillrack_install::Result<T> + Send + 'static,
) -> Result<T, Failure> {
    let link = Arc::new(Link { spinner: spinner.clone(), must_stop: AtomicBool::new(false) });
    let (sender, outcome) = tokio::sync::oneshot::channel();
    let wait = async {
        let watcher = Arc::clone(&link);
        let thread = thread::Builder::new().spawn(move || drop(sender.send(work(&*watcher))))?;
        let _worker = Worker(link, Some(thread));
        outcome.await.map_err(std::io::Error::other)
    };
    Ok(spinner.during("Reading the skills", wait).await??)
}
