//! `survlab submit`.

use std::collections::BTreeSet;
use std::path::Path;

use survlab_runner::{Folder, IfUnable, Plan, Shard};

use super::arguments::{StudyArguments, text};
use super::progress::Progress;
use super::slurm::{self, Resources, quoted};
use crate::error::Error;
use crate::output;

#[derive(clap::Args)]
pub struct Submit {
    #[command(flatten)]
    study: StudyArguments,
    /// The tasks to cut the study into; SLURM's arrays usually stop at 1000
    #[arg(long, value_name = "N", default_value_t = 10)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1000))]
    shards: u32,
    /// CPUs, and so threads, for each task
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=4096))]
    cpus: u16,
    #[command(flatten)]
    resources: Resources,
    /// Print the array's script, and neither write nor submit anything
    #[arg(long, visible_alias = "print")]
    dry_run: bool,
}

impl Submit {
    pub fn execute(self) -> Result<(), Error> {
        let study = self.study.load_with_sources(IfUnable::TrustSoftware)?;
        let (plan, path) = (study.plan()?, self.study.folder());
        if self.dry_run {
            return match self.unfinished_shards(&plan)? {
                shards if shards.is_empty() => {
                    output::message("nothing is missing");
                    Ok(())
                }
                shards => output::print(&self.array_script(&plan, &shards)?),
            };
        }
        // The queue is read before the chunks: a task that ends in between is then not missed.
        let jobs = path.join("slurm");
        let queued = self.queued_shards(&plan, &jobs)?;
        let progress = Progress::start()?;
        let folder = progress.finish(Folder::claim(&path, &study, plan, &progress))?;
        let plan = folder.plan();
        let mut shards = self.unfinished_shards(plan)?;
        if shards.is_empty() && folder.has_current_tables() {
            return output::print("nothing is missing, and the tables are current\n");
        }
        shards.retain(|shard| queued.iter().all(|(_, index)| index != shard));

        let mut awaited: BTreeSet<u64> = queued.iter().map(|(job, _)| *job).collect();
        if !queued.is_empty() {
            output::print(&format!("{} tasks are still in the queue\n", queued.len()))?;
        }
        if !shards.is_empty() {
            let job = slurm::submit(&jobs, &self.array_script(plan, &shards)?, "%A_%a.log")?;
            awaited.insert(job);
            let (indices, count) = (indices(&shards), self.shards);
            output::print(&format!("job {job} computes shards {indices} of {count}\n"))?;
        } else if !queued.is_empty() {
            return Ok(());
        }
        let job = slurm::submit(&jobs, &self.tables_script(plan, &awaited)?, "%j.log")?;
        let path = path.display();
        output::print(&format!("job {job} then writes the tables in {path}\n"))
    }

    fn unfinished_shards(&self, plan: &Plan) -> Result<Vec<u32>, Error> {
        let scenarios = survlab_runner::status(plan, &self.study.folder())?;
        let count = self.shards;
        let unfinished = |&index: &u32| {
            let mut scenarios = scenarios.iter().enumerate();
            scenarios.any(|(scenario, it)| it.needs(Shard { index, count }, plan, scenario))
        };
        Ok((1..=self.shards).filter(unfinished).collect())
    }

    /// The job and the index of each task in the queue that computes a shard of this plan.
    fn queued_shards(&self, plan: &Plan, jobs: &Path) -> Result<Vec<(u64, u32)>, Error> {
        let mut tasks = slurm::queued_tasks()?;
        let mark = self.mark(plan);
        tasks.retain(|(job, _)| {
            let script = std::fs::read_to_string(jobs.join(format!("{job}.sh")));
            script.is_ok_and(|script| script.ends_with(&mark))
        });
        Ok(tasks)
    }

    /// The last line of an array's script, by which a later `submit` knows its work.
    fn mark(&self, plan: &Plan) -> String {
        format!("# Plan {} in {} shards.\n", plan.fingerprint(), self.shards)
    }

    fn array_script(&self, plan: &Plan, shards: &[u32]) -> Result<String, Error> {
        let directives = [
            format!("--array={}", indices(shards)),
            format!("--cpus-per-task={}", self.cpus),
            "--open-mode=append".to_owned(),
        ];
        let (program, words) = (program()?, quoted(&self.study.words()?)?);
        let shard = format!("\"$SLURM_ARRAY_TASK_ID/{}\"", self.shards);
        let command = format!("{program} run --shard {shard} {words}");
        let script = slurm::script(&plan.outline.title, &self.resources, &directives, &command)?;
        Ok(script + &self.mark(plan))
    }

    /// It waits with `afterany`: under `afterok` one failed task would leave it pending for ever.
    fn tables_script(&self, plan: &Plan, awaited: &BTreeSet<u64>) -> Result<String, Error> {
        let mut directives = Vec::new();
        if !awaited.is_empty() {
            let jobs: String = awaited.iter().map(|job| format!(":{job}")).collect();
            directives.push(format!("--dependency=afterany{jobs}"));
        }
        let (program, folder) = (program()?, text(&self.study.folder())?);
        let command = format!("{program} tables -- {}", quoted(&[folder])?);
        slurm::script(&plan.outline.title, &self.resources, &directives, &command)
    }
}

/// This binary, which the nodes must see under the same path.
fn program() -> Result<String, Error> {
    let path = std::env::current_exe();
    let path = path.map_err(survlab_runner::Error::io("find", Path::new("survlab")))?;
    quoted(&[text(&path)?])
}

/// Rising indices as SLURM lists them: `1-3,7`.
fn indices(shards: &[u32]) -> String {
    let runs = shards.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    runs.collect::<Vec<_>>().join(",")
}
