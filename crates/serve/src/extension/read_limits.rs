//! Says when a skill may be read. No two skills share a lock, and no two origins a limit.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use skillrack::Skill;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// How many skills of one server, repository or other origin may be read at once. It bounds memory.
const READS_PER_ORIGIN: usize = 8;

#[derive(Default)]
pub(super) struct ReadLimits {
    /// By name, so that requests that want one skill at once read it once.
    skills: Semaphores<String>,
    origins: Semaphores<MountAndOrigin>,
}

/// A mount, and where it got the skill.
type MountAndOrigin = (String, Option<String>);

/// Ends when it is dropped.
pub(super) struct ReadPermit {
    _permits: [Option<OwnedSemaphorePermit>; 2],
}

impl ReadLimits {
    pub(super) async fn wait_for(&self, skill: &Skill) -> ReadPermit {
        self.wait(skill.name().to_owned(), (skill.mount().to_owned(), skill.origin().map(Into::into))).await
    }

    async fn wait(&self, name: String, origin: MountAndOrigin) -> ReadPermit {
        // In this order, a crowd that waits for one skill takes no place from the others.
        let own = self.skills.semaphore(name, 1).acquire_owned().await;
        let shared = self.origins.semaphore(origin, READS_PER_ORIGIN).acquire_owned().await;
        ReadPermit { _permits: [own.ok(), shared.ok()] }
    }
}

/// A semaphore lasts while somebody holds it or waits at it.
#[derive(Default)]
struct Semaphores<Key>(Mutex<HashMap<Key, Weak<Semaphore>>>);

impl<Key: Eq + Hash> Semaphores<Key> {
    fn semaphore(&self, key: Key, places: usize) -> Arc<Semaphore> {
        let mut semaphores = self.0.lock();
        if let Some(semaphore) = semaphores.get(&key).and_then(Weak::upgrade) {
            return semaphore;
        }
        if semaphores.len() == semaphores.capacity() {
            semaphores.retain(|_, semaphore| semaphore.strong_count() > 0);
        }
        let semaphore = Arc::new(Semaphore::new(places));
        semaphores.insert(key, Arc::downgrade(&semaphore));
        semaphore
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    fn permit<'a>(
        read_limits: &'a ReadLimits,
        server: &str,
        skill: usize,
    ) -> impl Future<Output = ReadPermit> + use<'a> {
        read_limits.wait(format!("{server}:{skill}"), ("mcp".into(), Some(server.into())))
    }

    #[test]
    fn an_origin_at_its_limit_holds_up_only_itself() {
        let read_limits = ReadLimits::default();
        let at_once = |server, skill| permit(&read_limits, server, skill).now_or_never();
        let mut held: Vec<_> = (0..READS_PER_ORIGIN).map_while(|skill| at_once("slow", skill)).collect();
        assert_eq!(held.len(), READS_PER_ORIGIN);
        assert!(at_once("slow", READS_PER_ORIGIN).is_none());
        assert!(at_once("quick", 0).is_some());
        held.pop();
        assert!(at_once("slow", READS_PER_ORIGIN).is_some());
    }

    #[test]
    fn a_crowd_that_waits_for_one_skill_takes_one_place() {
        let read_limits = ReadLimits::default();
        let mut crowd: Vec<_> = (0..100).map(|_| Box::pin(permit(&read_limits, "team", 0))).collect();
        let served: Vec<_> = crowd.iter_mut().filter_map(FutureExt::now_or_never).collect();
        assert_eq!(served.len(), 1);
        assert!(permit(&read_limits, "team", 1).now_or_never().is_some());
    }

    #[test]
    fn a_semaphore_is_shared_while_it_is_held_and_forgotten_afterwards() {
        let semaphores = Semaphores::default();
        let held = semaphores.semaphore(0, 1).try_acquire_owned();
        assert!(held.is_ok());
        for key in 1..10_000 {
            assert!(semaphores.semaphore(key, 1).try_acquire().is_ok());
        }
        assert!(semaphores.semaphore(0, 1).try_acquire().is_err());
        assert!(semaphores.0.lock().len() < 10);
    }
}
