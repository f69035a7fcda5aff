//! The methods of a rack, a pool and a stream of events.

use std::sync::Arc;
use std::time::Duration;

use skillrack::{BoxFuture, SourcePool};

use crate::callbacks::{AuditQueue, Callbacks};
use crate::engine::{Latch, Shared};
use crate::json::Args;
use crate::object::{Kind, Returned};
use crate::session::Session;
use crate::source::{Contexts, read_mount};
use crate::{Error, Result, options};

/// Bounds the wait for an audit callback that is stuck, or that is itself closing the rack.
const AUDIT_PATIENCE: Duration = Duration::from_secs(10);

/// Something whose processes must not outlive the host.
pub(crate) trait Closable: Send + Sync {
    fn close(&self) -> BoxFuture<'_, ()>;
}

pub(crate) struct Rack {
    inner: skillrack::Rack,
    pub(crate) closed: Latch,
    contexts: Contexts,
    audit: Option<AuditQueue>,
    /// The engine closes only the pools that something still holds.
    _pool: Option<Arc<Pool>>,
}

impl Rack {
    pub(crate) async fn open(
        engine: &Shared,
        pool: Option<&Arc<Pool>>,
        args: Args,
        callbacks: &Callbacks,
    ) -> Result<Returned> {
        let contexts = Contexts::default();
        let (mut builder, is_audited) = args.read(|args| {
            Ok((options::rack(args, callbacks, &contexts)?, args.or_default::<bool>("audit")?))
        })?;
        let audit = is_audited.then(|| AuditQueue::start(callbacks.clone()));
        if let Some(queue) = audit.clone() {
            builder = builder.audit(move |event| queue.record(event));
        }
        if let Some(pool) = pool {
            builder = builder.pool(&pool.inner);
        }
        let inner = builder.open().await?;
        let rack = Arc::new(Self { inner, closed: Latch::default(), contexts, audit, _pool: pool.cloned() });
        engine.close_on_stop(&rack);
        Returned::with((), Kind::Rack(rack))
    }

    pub(crate) fn call_now(
        self: &Arc<Self>,
        method: &str,
        args: Args,
        callbacks: &Callbacks,
    ) -> Result<Returned> {
        match method {
            "session" => {
                self.returned(args.read(|args| options::session(args, &self.inner, callbacks))?.start())
            }
            "subscribe" => {
                let (inner, rack_closed) = (self.inner.subscribe().into(), self.closed.clone());
                Returned::with(
                    (),
                    Kind::Events(Arc::new(Events { inner, rack_closed, closed: Latch::default() })),
                )
            }
            "cwd" => Returned::value(self.inner.cwd().to_string_lossy()),
            "sources" => Returned::value(self.inner.sources()),
            "diagnostics" => Returned::value(self.inner.diagnostics()),
            "source_changed" => {
                let name: String = args.only("name")?;
                let context = self.contexts.lock().get(&name).cloned();
                context
                    .ok_or_else(|| Error::not_found(format!("no custom source is open as {name:?}")))?
                    .changed();
                Returned::value(())
            }
            _ => Err(Error::no_method(method)),
        }
    }

    pub(crate) async fn call(
        self: &Arc<Self>,
        method: &str,
        args: Args,
        callbacks: &Callbacks,
    ) -> Result<Returned> {
        let rack = &self.inner;
        let mount = |args: Args| args.read(|args| read_mount(args, callbacks, &self.contexts));
        match method {
            "restore" => {
                let (saved, builder) = args.read(|args| {
                    Ok((args.required::<String>("saved")?, options::session(args, rack, callbacks)?))
                })?;
                return self.returned(builder.restore(&saved).await?);
            }
            "prepare_search" => _ = rack.prepare_search().await?,
            "load_all" => rack.load_all().await,
            "reload" => rack.reload().await,
            "add_source" => rack.add_source(mount(args)?).await?,
            "replace_source" => rack.replace_source(mount(args)?).await?,
            "remove_source" => {
                let name: String = args.only("name")?;
                rack.remove_source(&name).await?;
                self.contexts.lock().remove(&name);
            }
            "set_priority" => {
                let (name, priority) =
                    args.read(|it| Ok((it.required::<String>("name")?, it.required("priority")?)))?;
                rack.set_priority(&name, priority).await?;
            }
            "close" => {
                self.close().await;
                if let Some(audit) = &self.audit {
                    let _overdue = tokio::time::timeout(AUDIT_PATIENCE, audit.flush()).await;
                }
            }
            _ => return Err(Error::no_method(method)),
        }
        Returned::value(())
    }

    /// The value that comes with a session is its id.
    fn returned(self: &Arc<Self>, inner: skillrack::Session) -> Result<Returned> {
        let id = inner.id().to_owned();
        Returned::with(id, Kind::Session(Session { inner, rack: self.clone(), supervisor: None }))
    }
}

impl Closable for Rack {
    fn close(&self) -> BoxFuture<'_, ()> {
        self.closed.set();
        Box::pin(self.inner.close())
    }
}

pub(crate) struct Pool {
    inner: SourcePool,
    pub(crate) closed: Latch,
}

impl Pool {
    pub(crate) fn create(engine: &Shared, args: Args) -> Result<Returned> {
        let watch = args.read(|args| args.choice("watch", &options::WATCHES))?.unwrap_or_default();
        let pool = Arc::new(Self { inner: SourcePool::new(watch), closed: Latch::default() });
        engine.close_on_stop(&pool);
        Returned::with((), Kind::Pool(pool))
    }
}

impl Closable for Pool {
    fn close(&self) -> BoxFuture<'_, ()> {
        self.closed.set();
        Box::pin(self.inner.close())
    }
}

pub(crate) struct Events {
    inner: tokio::sync::Mutex<skillrack::Events>,
    rack_closed: Latch,
    closed: Latch,
}

impl Events {
    /// Returns `null` once the stream or its rack is closed.
    pub(crate) async fn next(&self) -> Result<Returned> {
        Returned::value(tokio::select! {
            biased;
            () = self.closed.wait() => None,
            event = async { self.inner.lock().await.next().await } => event,
            () = self.rack_closed.wait() => None,
        })
    }

    pub(crate) fn close(&self) -> Result<Returned> {
        self.closed.set();
        Returned::value(())
    }
}
