//! `survlab run`.

use std::sync::Arc;
use std::time::Instant;

use survlab_runner::{Folder, IfUnable, Observer, RunCounts, RunOptions, Shard, Study};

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
        let study = self.study.load_with_sources(IfUnable::Refuse)?;
        let overspending = study.overspending_bounds();
        let progress = Progress::start()?;
        let (counts, folder) = progress.finish(self.compute(study, &progress))?;
        if self.shard.is_none() && !tables::print_stored(&folder)? {
            tables::write_and_print(&folder, &progress)?;
        }
        output::warn(&overspending);
        output::warn(&survlab_runner::imprecise_truths(&folder.plan().outline));
        output::message(&format!(
            "computed {} fits and reused {} in {}; results are in {}",
            counts.computed,
            counts.reused,
            output::duration(started.elapsed().as_secs_f64()),
            folder.path().display()
        ));
        Ok((counts, folder))
    }

    fn compute(
        &self,
        mut study: Study,
        progress: &Progress,
    ) -> Result<(RunCounts, Folder), survlab_runner::Error> {
        let options = RunOptions {
            shard: self.shard.unwrap_or(Shard::WHOLE),
            retry_failed: self.retry_failed,
        };
        let (path, mut searched) = (self.study.folder(), RunCounts::default());
        if study.is_unsolved() {
            let folder = Folder::for_search(&path, &study, options.shard, progress)?;
            match survlab_runner::solve(&study, &folder, options, progress)? {
                (Some(solved), counts) if self.shard.is_none() => {
                    (study, searched) = (solved, counts);
                }
                (_, counts) => {
                    progress.notice("when all shards are done, `survlab run` finishes the study");
                    return Ok((counts, folder));
                }
            }
        }
        let folder = match self.shard {
            Some(_) => Folder::join(&path, &study, progress)?,
            None => Folder::claim(&path, &study, progress)?,
        };
        let counts = survlab_runner::run(&Arc::new(study), &folder, options, progress)?;
        Ok((searched + counts, folder))
    }
}
