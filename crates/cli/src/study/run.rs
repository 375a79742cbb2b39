//! `survlab run`.

use std::sync::Arc;
use std::time::Instant;

use survlab_runner::{Folder, IfUnable, Shard};

use super::arguments::StudyArguments;
use super::progress::Progress;
use super::tables;
use crate::error::Error;
use crate::output;

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    study: StudyArguments,
    /// Compute only part i of n, and write no tables; `survlab tables` does when all are done
    #[arg(long, value_name = "i/n")]
    shard: Option<Shard>,
}

impl Run {
    pub fn execute(self) -> Result<(), Error> {
        let started = Instant::now();
        let study = Arc::new(self.study.load_with_sources(IfUnable::Refuse)?);
        let (plan, path) = (study.plan()?, self.study.folder());
        let progress = Progress::start()?;
        let enter = if self.shard.is_some() {
            Folder::join
        } else {
            Folder::claim
        };
        let run = enter(&path, &study, plan, &progress).and_then(|folder| {
            let shard = self.shard.unwrap_or(Shard::WHOLE);
            survlab_runner::run(&study, &folder, shard, &progress).map(|counts| (counts, folder))
        });
        let (counts, folder) = progress.finish(run)?;
        if self.shard.is_none() && (counts.computed > 0 || !tables::print_stored(&folder)?) {
            tables::write_and_print(&folder, &progress)?;
        }
        output::message(&format!(
            "computed {} fits and reused {} in {}; results are in {}",
            counts.computed,
            counts.reused,
            output::duration(started.elapsed().as_secs_f64()),
            path.display()
        ));
        Ok(())
    }
}
