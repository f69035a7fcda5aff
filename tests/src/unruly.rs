//! A real library that crashes, hangs or floods at the call that a test chooses. See `unruly.c`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use skillrack::{Call, HostSkill, Mount, Rack, RackBuilder, Session, Trust};

use crate::{Sandbox, dist, patiently};

const PLACE_OF_ORDER: &[u8] = b"ORDER-OF-THE-TEST";

static BUILT: LazyLock<Vec<u8>> =
    LazyLock::new(|| fs::read(Sandbox::new().c_library("libunruly.so", include_str!("unruly.c"))).unwrap());

/// The library's file in a sandbox.
pub struct Unruly {
    /// Where it is installed.
    pub path: PathBuf,
}

/// What an invocation of its skill gave.
#[derive(Debug, PartialEq, Eq)]
pub struct UnrulyAnswer {
    /// The build that answered.
    pub build: u32,
    /// The process that did.
    pub process_id: i32,
}

impl Unruly {
    /// Installs build 0, with an order such as `get abort`, or an empty one.
    pub fn new(sandbox: &Sandbox, order: &str) -> Self {
        let unruly = Self { path: sandbox.write("vendor/libunruly.so", "") };
        unruly.install(0, order);
        unruly
    }

    /// Returns the file of a build.
    pub fn bytes(build: u32, order: &str) -> Vec<u8> {
        let (mut bytes, order) = (BUILT.clone(), format!("{build} {order}\0"));
        let place = bytes.windows(PLACE_OF_ORDER.len()).position(|it| it == PLACE_OF_ORDER).unwrap();
        bytes[place..place + order.len()].copy_from_slice(order.as_bytes());
        bytes
    }

    /// Renames another build over the file.
    pub fn install(&self, build: u32, order: &str) {
        self.install_bytes(&Self::bytes(build, order));
    }

    /// Renames anything over the file.
    pub fn install_bytes(&self, bytes: &[u8]) {
        let partial = self.path.with_extension("partial");
        fs::write(&partial, bytes).unwrap();
        fs::set_permissions(&partial, fs::Permissions::from_mode(0o755)).unwrap();
        fs::rename(partial, &self.path).unwrap();
    }

    /// Returns its mount, isolated and local.
    pub fn mount(&self) -> Mount {
        Mount::library(&self.path).isolated(true).trust(Trust::Local).priority(500)
    }

    /// Starts a rack with `mount` above a source that has the skill `other`, and an `unruly` of its own.
    pub fn rack(sandbox: &Sandbox, mount: Mount) -> RackBuilder {
        let low = Mount::skills("low", [HostSkill::new("unruly", "low"), HostSkill::new("other", "other")]);
        let builder = Rack::builder(sandbox.path("project")).environment(sandbox.environment());
        builder.isolation_program(dist().join("bin/skillrack")).mount(mount).mount(low)
    }

    /// Invokes its skill. The test fails if another source's skill of that name runs.
    pub async fn invoke(session: &Session) -> skillrack::Result<UnrulyAnswer> {
        let body = session.invoke(Call::by_user("unruly")).await?.rendered().body.clone();
        let (build, process_id) =
            body.split_once(' ').unwrap_or_else(|| panic!("the wrong skill ran: {body}"));
        Ok(UnrulyAnswer { build: build.parse().unwrap(), process_id: process_id.parse().unwrap() })
    }
}

/// Tries `attempt` until it gives a value, for a state that no event announces.
pub async fn eventually<T>(mut attempt: impl AsyncFnMut() -> Option<T>) -> T {
    patiently(async {
        loop {
            match attempt().await {
                Some(value) => break value,
                None => tokio::time::sleep(Duration::from_millis(2)).await,
            }
        }
    })
    .await
}
