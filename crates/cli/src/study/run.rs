//! `survlab run`.

use std::sync::Arc;
use std::time::Instant;

use survlab_runner::{Folder, IfUnable, RunCounts, RunOptions, Shard};

use super::arguments::StudyArguments;
use super::progress::Progress;
use super::tables;
use crate::error::Error;
use crate::output;

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    pub study: StudyArguments,
    /// Compute only part i of n, and write no tables; `survlab tables` does when all are done
    #[arg(long, value_name = "i/n")]
    shard: Option<Shard>,
    /// Make the fits that are stored as failed again, as after a time limit on a busy node
    #[arg(long)]
    retry_failed: bool,
}

impl Run {
    pub fn execute(self) -> Result<(), Error> {
        self.finish().map(drop)
    }

    /// Runs the study, and gives its folder while that is still locked.
    pub fn finish(self) -> Result<(RunCounts, Folder), Error> {
        let started = Instant::now();
        let study = Arc::new(self.study.load_with_sources(IfUnable::Refuse)?);
        let path = self.study.folder();
        let progress = Progress::start()?;
        let enter = if self.shard.is_some() {
            Folder::join
        } else {
            Folder::claim
        };
        let run = enter(&path, &study, &progress).and_then(|folder| {
            let options = RunOptions {
                shard: self.shard.unwrap_or(Shard::WHOLE),
                retry_failed: self.retry_failed,
            };
            survlab_runner::run(&study, &folder, options, &progress).map(|counts| (counts, folder))
        });
        let (counts, folder) = progress.finish(run)?;
        if self.shard.is_none() && !tables::print_stored(&folder)? {
            tables::write_and_print(&folder, &progress)?;
        }
        output::warn(&survlab_runner::imprecise_truths(&folder.plan().outline));
        output::message(&format!(
            "computed {} fits and reused {} in {}; results are in {}",
            counts.computed,
            counts.reused,
            output::duration(started.elapsed().as_secs_f64()),
            path.display()
        ));
        Ok((counts, folder))
    }
}
