//! Runs the steps of a wave side by side, but one at any moment, so that a seed always gives the
//! same run. A step that waits for its server lets the others go on first.

use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

/// A thread tells when it has begun to wait, and is told when to go on. Its end closes the channel.
struct Turn {
    waits: Sender<()>,
    may_go_on: Receiver<()>,
}

thread_local! {
    static TURN: RefCell<Option<Turn>> = const { RefCell::new(None) };
    static IS_IN_THE_BACKGROUND: Cell<bool> = const { Cell::new(false) };
}

pub fn run(count: usize, step: &(dyn Fn(usize) + Sync)) {
    if count <= 1 {
        return (0..count).for_each(step);
    }
    let next = AtomicUsize::new(0);
    let take_steps = |turn: Turn| {
        TURN.set(Some(turn));
        // The turn is dropped on a panic too, so that the wave ends.
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            while next.load(Ordering::SeqCst) < count {
                step(next.fetch_add(1, Ordering::SeqCst));
            }
        }));
        TURN.set(None);
        result.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    };
    thread::scope(|scope| {
        let mut waiting = Vec::new();
        while next.load(Ordering::SeqCst) < count {
            let ((waits, has_stopped), (go_on, may_go_on)) = (mpsc::channel(), mpsc::channel());
            scope.spawn(move || take_steps(Turn { waits, may_go_on }));
            if has_stopped.recv().is_ok() {
                waiting.push((go_on, has_stopped));
            }
        }
        while !waiting.is_empty() {
            waiting.retain(|(go_on, has_stopped)| {
                go_on.send(()).is_ok() && has_stopped.recv().is_ok()
            });
        }
    });
}

pub fn let_the_other_steps_go_on() {
    TURN.with_borrow(|turn| {
        if let Some(turn) = turn {
            turn.waits.send(()).unwrap();
            turn.may_go_on.recv().unwrap();
        }
    });
}

/// Runs another operator's command, whose steps have no part in this thread's wave.
pub fn apart<T>(work: impl FnOnce() -> T) -> T {
    let turn = TURN.take();
    let result = work();
    TURN.set(turn);
    result
}

/// The renewals of the lock do not count as a run's requests, and meet no fault of their own.
pub fn in_the_background(renewal: &dyn Fn()) {
    let was = IS_IN_THE_BACKGROUND.replace(true);
    renewal();
    IS_IN_THE_BACKGROUND.set(was);
}

pub fn is_in_the_background() -> bool {
    IS_IN_THE_BACKGROUND.get()
}
