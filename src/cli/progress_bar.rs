//! Shows long work's progress on standard error, when that is a terminal.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::progress::{Progress, Stage};

pub struct StageBar(ProgressBar);

impl StageBar {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{msg:24} {wide_bar} {percent:>3}% {elapsed}");
        Self(
            ProgressBar::new(1)
                .with_style(style.expect("a valid template"))
                .with_finish(ProgressFinish::AndClear),
        )
    }

    pub fn show(&self, stage: Stage) {
        self.0.set_message(stage.name);
        self.0.set_length(stage.total.max(1));
        self.0.set_position(stage.done);
    }
}

/// Runs `work` while a bar follows its progress.
pub fn with_bar<T>(work: impl FnOnce(&Progress) -> T) -> T {
    let progress = &Progress::default();
    std::thread::scope(|scope| {
        let (_running, ended) = channel::<()>();
        scope.spawn(move || {
            let bar = StageBar::new();
            while ended.recv_timeout(Duration::from_millis(100)) == Err(RecvTimeoutError::Timeout) {
                bar.show(progress.stage());
            }
        });
        work(progress)
    })
}
