//! Shares a long list of folders between a few threads.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// Entries in a batch. Their heads then fit in the memory that the allocator keeps between batches.
const CHUNK: usize = 64;

/// Below this many items, starting a thread costs more than it saves.
const PARALLEL_FROM: usize = 3 * CHUNK;

const MAX_THREADS: usize = 8;

/// A host keeps about 2 KB for each skill, which is one of the blocks of [`grow_heap`] for each chunk.
const CHUNKS_PER_GROWTH: usize = 16;

/// Calls `work` on each chunk of `items`, and returns all results in no fixed order.
pub(crate) fn map_chunks<T: Sync, R: Send>(items: &[T], work: impl Fn(&[T]) -> Vec<R> + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let drain = || {
        let mut results = Vec::new();
        let chunks = std::iter::from_fn(|| items.chunks(CHUNK).nth(next.fetch_add(1, Ordering::Relaxed)));
        for (done, chunk) in chunks.enumerate() {
            if done % CHUNKS_PER_GROWTH == 1 && items.len() >= PARALLEL_FROM {
                grow_heap();
            }
            results.extend(work(chunk));
        }
        results
    };
    if items.len() < PARALLEL_FROM {
        return drain();
    }
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let threads = cores.min(MAX_THREADS).min(items.len() / CHUNK);
    thread::scope(|scope| {
        // If a thread cannot start, the others do its share.
        let workers: Vec<_> =
            (1..threads).filter_map(|_| thread::Builder::new().spawn_scoped(scope, drain).ok()).collect();
        let mut results = drain();
        for worker in workers {
            results.extend(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    })
}

/// Makes room in this thread's heap for the next chunks. glibc grows such a heap by what each allocation
/// needs, which costs a system call for every page. What it has made writable stays so after it is freed.
fn grow_heap() {
    /// A larger block would get a mapping of its own.
    const BLOCK_BYTES: usize = 124 << 10;
    if cfg!(all(target_os = "linux", target_env = "gnu")) {
        let mut blocks = [const { Vec::<u8>::new() }; CHUNKS_PER_GROWTH];
        blocks.iter_mut().for_each(|block| _ = block.try_reserve_exact(BLOCK_BYTES));
        std::hint::black_box(&blocks);
    }
}
