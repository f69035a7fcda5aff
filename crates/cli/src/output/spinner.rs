//! A sign of life on a terminal, for work that turns out to be long.

use std::io::IsTerminal;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

const DELAY: Duration = Duration::from_millis(400);
const TICK: Duration = Duration::from_millis(100);

/// Draws on standard error, and only if that is a terminal. Clones are the same spinner.
#[derive(Clone)]
pub struct Spinner {
    bar: Option<ProgressBar>,
    paused: Arc<AtomicBool>,
}

/// Clears the line however the work ends.
struct Clear<'a>(&'a ProgressBar);

impl Drop for Clear<'_> {
    fn drop(&mut self) {
        hide(self.0);
    }
}

fn hide(bar: &ProgressBar) {
    bar.finish_and_clear();
    bar.set_draw_target(ProgressDrawTarget::hidden());
    bar.reset();
}

impl Spinner {
    pub fn new(wanted: bool) -> Self {
        let style = || ProgressStyle::with_template("{spinner} {wide_msg}").ok();
        let bar = (wanted && std::io::stderr().is_terminal()).then(style).flatten();
        Self { bar: bar.map(|style| ProgressBar::hidden().with_style(style)), paused: Arc::default() }
    }

    pub async fn during<T>(&self, message: &str, work: impl Future<Output = T>) -> T {
        let Some(bar) = &self.bar else { return work.await };
        self.say(message);
        let _clear = Clear(bar);
        let mut work = std::pin::pin!(work);
        let mut wait = DELAY;
        loop {
            if let Ok(outcome) = tokio::time::timeout(wait, &mut work).await {
                return outcome;
            }
            wait = TICK;
            if !self.paused.load(Ordering::SeqCst) {
                if bar.is_hidden() {
                    bar.set_draw_target(ProgressDrawTarget::stderr());
                }
                bar.tick();
            }
        }
    }

    /// Does as [`during`](Self::during), and asks for the message again before each tick.
    pub async fn following<T>(&self, message: impl Fn() -> String, work: impl Future<Output = T>) -> T {
        let follow = async {
            loop {
                tokio::time::sleep(TICK).await;
                self.say(&message());
            }
        };
        let first = message();
        tokio::select! {
            outcome = self.during(&first, work) => outcome,
            never = follow => never,
        }
    }

    pub fn say(&self, message: &str) {
        self.bar.iter().for_each(|bar| bar.set_message(super::one_line(message)));
    }

    /// Clears the line, for something else to be printed. The next tick draws it again.
    pub fn make_way(&self) {
        self.bar.iter().for_each(hide);
    }

    /// Stays off the screen while the user is asked something.
    pub async fn paused<T>(&self, work: impl Future<Output = T>) -> T {
        self.paused.store(true, Ordering::SeqCst);
        self.make_way();
        let outcome = work.await;
        self.paused.store(false, Ordering::SeqCst);
        outcome
    }
}
