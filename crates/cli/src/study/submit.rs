//! `survlab submit`.

use std::collections::BTreeSet;
use std::path::Path;

use survlab_runner::{Folder, IfUnable, Plan, Shard, Study};

use super::arguments::{StudyArguments, text};
use super::progress::Progress;
use super::slurm::{self, Job, Resources, quoted};
use crate::error::Error;
use crate::output;

/// Under `afterok`, one failed task would leave the tables pending for ever.
const AFTER: &str = "--dependency=afterany:";

#[derive(clap::Args)]
pub struct Submit {
    #[command(flatten)]
    study: StudyArguments,
    /// The number of array tasks to divide the study into; SLURM usually allows up to 1000
    #[arg(long, value_name = "N", default_value_t = 10)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1000))]
    shards: u32,
    #[command(flatten)]
    resources: Resources,
    /// Print the array's script, and neither write nor submit anything
    #[arg(long, visible_alias = "print")]
    dry_run: bool,
}

/// What an earlier `submit` of the same study has in the queue.
#[derive(Default)]
struct Queued {
    /// The job and the shard of each task.
    tasks: Vec<(u64, u32)>,
    /// The script of each job that is to write the tables.
    tables: Vec<String>,
}

impl Submit {
    pub fn execute(self) -> Result<(), Error> {
        if !cfg!(unix) {
            return Err(Error::Input(
                "`submit` needs SLURM, so run it on the cluster; to divide a study between Windows \
                 machines, give each `survlab run --shard i/n`"
                    .into(),
            ));
        }
        let study = self.study.load_with_sources(IfUnable::TrustSoftware)?;
        let path = self.study.folder();
        // The last line of each script, by which a later `submit` knows its work.
        let mark = format!(
            "# Study {} in {} shards.\n",
            study.fingerprint(),
            self.shards
        );
        let unfinished = |plan: &Plan| match study.is_unsolved() {
            true => Ok(study.search_progress(&path)?.unfinished_shards(self.shards)),
            false => survlab_runner::unfinished_shards(plan, &path, self.shards),
        };
        if self.dry_run {
            let plan = study.plan()?;
            return match unfinished(&plan)? {
                shards if shards.is_empty() => {
                    output::message("nothing is missing");
                    Ok(())
                }
                shards => output::print(&self.array_job(&plan, &shards, &mark)?.script),
            };
        }
        // Without SLURM, the folder is left as it is.
        slurm::queue()?;
        let (progress, jobs) = (Progress::start()?, path.join("slurm"));
        let folder = progress.finish(match study.is_unsolved() {
            true => Folder::for_search(&path, &study, Shard::WHOLE, &progress),
            false => Folder::claim(&path, &study, &progress),
        })?;
        // The queue is read under the folder's lock, so that two `submit`s send a shard once, and
        // before the chunks, so that a task that ends in between is not missed.
        let (queued, plan) = (queued(&jobs, &mark)?, folder.plan());
        let mut shards = unfinished(plan)?;
        if shards.is_empty() && folder.has_current_tables() {
            return output::print("nothing is missing, and the tables are current\n");
        }
        shards.retain(|shard| queued.tasks.iter().all(|(_, index)| index != shard));

        let mut awaited: BTreeSet<u64> = queued.tasks.iter().map(|(job, _)| *job).collect();
        if !awaited.is_empty() {
            output::print(&format!(
                "{} tasks are still in the queue\n",
                queued.tasks.len()
            ))?;
        }
        if !shards.is_empty() {
            let job = slurm::submit(&jobs, &self.array_job(plan, &shards, &mark)?, "%A_%a.log")?;
            awaited.insert(job);
            let (indices, count) = (indices(&shards), self.shards);
            output::print(&format!("job {job} computes shards {indices} of {count}\n"))?;
        }
        if queued
            .tables
            .iter()
            .any(|it| awaited.is_subset(&dependencies(it)))
        {
            return match awaited.is_empty() {
                true => output::print("the job that writes the tables is still in the queue\n"),
                false => Ok(()),
            };
        }
        let job = self.tables_job(&study, plan, &awaited, &mark)?;
        let job = slurm::submit(&jobs, &job, "%j.log")?;
        let path = path.display();
        output::print(&format!("job {job} then writes the tables in {path}\n"))
    }

    fn array_job(&self, plan: &Plan, shards: &[u32], mark: &str) -> Result<Job, Error> {
        let (program, words) = (program()?, quoted(&self.study.words()?)?);
        let shard = format!("\"$SLURM_ARRAY_TASK_ID/{}\"", self.shards);
        let command = format!("{program} run --shard {shard} {words}");
        self.job(
            plan,
            &[format!("--array={}", indices(shards))],
            &command,
            mark,
        )
    }

    /// A study that solves for something ends with a run at the solved values.
    fn tables_job(
        &self,
        study: &Study,
        plan: &Plan,
        awaited: &BTreeSet<u64>,
        mark: &str,
    ) -> Result<Job, Error> {
        let jobs = survlab_core::joined(awaited, ":");
        let after = Vec::from_iter((!awaited.is_empty()).then(|| format!("{AFTER}{jobs}")));
        let (program, folder) = (program()?, text(&self.study.folder())?);
        let command = match study.is_unsolved() {
            true => format!("{program} run {}", quoted(&self.study.words()?)?),
            false => format!("{program} tables -- {}", quoted(&[folder])?),
        };
        self.job(plan, &after, &command, mark)
    }

    fn job(
        &self,
        plan: &Plan,
        options: &[String],
        command: &str,
        mark: &str,
    ) -> Result<Job, Error> {
        let mut job = Job::new(&plan.outline.title, &self.resources, options, command)?;
        job.script += mark;
        Ok(job)
    }
}

/// The jobs in the queue whose scripts, which are kept in `jobs`, end with `mark`.
fn queued(jobs: &Path, mark: &str) -> Result<Queued, Error> {
    let mut queued = Queued::default();
    for (job, index) in slurm::queue()? {
        let script = std::fs::read_to_string(jobs.join(format!("{job}.sh"))).ok();
        match (script.filter(|it| it.ends_with(mark)), index) {
            (Some(_), Some(index)) => queued.tasks.push((job, index)),
            (script, _) => queued.tables.extend(script),
        }
    }
    Ok(queued)
}

/// The jobs that `script` waits for.
fn dependencies(script: &str) -> BTreeSet<u64> {
    let directives = script.lines().filter_map(|it| it.strip_prefix("#SBATCH "));
    let lists = directives.filter_map(|it| it.strip_prefix(AFTER));
    lists
        .flat_map(|it| it.split(':'))
        .flat_map(str::parse)
        .collect()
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
