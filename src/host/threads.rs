//! Work that is done side by side.

use std::thread;

const MOST_AT_ONCE: usize = 32;

/// The results in the order of `items`. Work for which there is no thread is done on this one.
pub fn side_by_side<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let batch = |items: &[T]| {
        thread::scope(|scope| {
            let threads: Vec<_> = items
                .iter()
                .map(|item| (item, thread::Builder::new().spawn_scoped(scope, || work(item))))
                .collect();
            threads
                .into_iter()
                .map(|(item, thread)| {
                    thread.ok().and_then(|thread| thread.join().ok()).unwrap_or_else(|| work(item))
                })
                .collect::<Vec<R>>()
        })
    };
    items.chunks(MOST_AT_ONCE).flat_map(batch).collect()
}
