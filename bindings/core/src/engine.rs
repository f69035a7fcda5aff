//! The runtime on which every call runs.

use std::num::NonZero;
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::watch;

use crate::object::{Kind, Object};
use crate::rack::Closable;
use crate::{Error, Result};

/// Sources have threads of their own, so these only coordinate.
const MAX_THREADS: usize = 4;
/// How long stopping waits for sources to close, and then for threads to end.
const PATIENCE: Duration = Duration::from_secs(2);

/// A runtime that belongs to one process. After `fork`, the child needs a new one: every object of the old
/// one then fails with the kind `forked_process`.
pub struct Engine {
    shared: Arc<Shared>,
    runtime: Mutex<Option<Runtime>>,
}

/// What every object knows of its engine.
pub(crate) struct Shared {
    process: u32,
    pub(crate) handle: Handle,
    pub(crate) stopped: Latch,
    open: Mutex<Vec<Weak<dyn Closable>>>,
}

impl Engine {
    /// Starts the threads.
    pub fn new() -> Result<Self> {
        let threads = std::thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS);
        let runtime =
            Builder::new_multi_thread().worker_threads(threads).thread_name("skillrack").enable_all().build();
        let runtime = runtime.map_err(|cause| Error::internal(format!("cannot start threads: {cause}")))?;
        let shared = Shared {
            process: std::process::id(),
            handle: runtime.handle().clone(),
            stopped: Latch::default(),
            open: Mutex::default(),
        };
        Ok(Self { shared: Arc::new(shared), runtime: Mutex::new(Some(runtime)) })
    }

    /// Returns the object that opens racks and pools.
    pub fn root(&self) -> Object {
        Object::new(self.shared.clone(), Kind::Root)
    }

    /// Ends every pending call with the kind `closed`, closes every rack and pool, and ends the threads. It
    /// blocks for a few seconds at most, and waits for no [`Host`](crate::Host). Call it at exit.
    pub fn stop(&self) {
        if self.shared.is_inherited() {
            return;
        }
        let Some(runtime) = self.runtime.lock().take() else { return };
        self.shared.stopped.set();
        let open: Vec<_> = self.shared.open.lock().iter().filter_map(Weak::upgrade).collect();
        runtime.block_on(async {
            let _overdue = tokio::time::timeout(PATIENCE, join_all(open.iter().map(|it| it.close()))).await;
        });
        runtime.shutdown_timeout(PATIENCE);
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        match self.runtime.get_mut().take() {
            Some(runtime) if !self.shared.is_inherited() => runtime.shutdown_background(),
            // Its threads are gone, and may have left its locks held.
            inherited => std::mem::forget(inherited),
        }
    }
}

impl Shared {
    /// Whether this process is a fork of the one that started the engine.
    pub(crate) fn is_inherited(&self) -> bool {
        self.process != std::process::id()
    }

    pub(crate) fn close_on_stop(&self, closable: &Arc<impl Closable + 'static>) {
        let mut open = self.open.lock();
        open.retain(|it| it.strong_count() > 0);
        let weak = Arc::downgrade(closable);
        open.push(weak);
    }
}

/// A flag that is set once, and can be waited for. Clones are the same flag.
#[derive(Clone, Default)]
pub(crate) struct Latch(watch::Sender<bool>);

impl Latch {
    pub(crate) fn set(&self) {
        self.0.send_replace(true);
    }

    pub(crate) fn is_set(&self) -> bool {
        *self.0.borrow()
    }

    pub(crate) async fn wait(&self) {
        let _self_keeps_it_open = self.0.subscribe().wait_for(|set| *set).await.is_ok();
    }
}
