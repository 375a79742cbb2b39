//! Batch scripts, and the SLURM commands that take them.

use std::path::Path;
use std::process::Command;

use super::arguments::text;
use crate::error::Error;

/// What each job asks the cluster for.
#[derive(clap::Args)]
pub struct Resources {
    /// CPUs, and so threads, for each job
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=4096))]
    cpus: u16,
    /// SLURM's partition
    #[arg(long, value_parser = plain_word)]
    partition: Option<String>,
    /// The time limit of each job, as SLURM writes it: 90, 2:00:00, 1-12
    #[arg(long, value_parser = plain_word)]
    time: Option<String>,
    /// The memory of each job, as SLURM writes it: 4G
    #[arg(long, visible_alias = "memory", value_parser = plain_word)]
    mem: Option<String>,
    /// The account to charge
    #[arg(long, value_parser = plain_word)]
    account: Option<String>,
}

/// `#SBATCH` lines have no reliable quoting, so only these characters may stand in them.
fn is_plain(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_-.,:+@/".contains(character)
}

fn plain_word(text: &str) -> Result<String, &'static str> {
    match !text.is_empty() && text.chars().all(is_plain) {
        true => Ok(text.to_owned()),
        false => Err("use only letters, digits and _-.,:+@/"),
    }
}

/// `words` as one shell command, in which each stays one word and is not expanded.
pub fn quoted(words: &[String]) -> Result<String, Error> {
    shlex::try_join(words.iter().map(String::as_str))
        .map_err(|error| Error::Input(format!("cannot write the job script: {error}")))
}

/// A batch script, and the options that stand in its directives.
pub struct Job {
    pub script: String,
    options: Vec<String>,
}

impl Job {
    /// A job that runs the shell command `command` in the current folder.
    pub fn new(
        title: &str,
        resources: &Resources,
        more: &[String],
        command: &str,
    ) -> Result<Self, Error> {
        let mut name = title.replace(|it: char| !it.is_ascii_alphanumeric(), "-");
        name.truncate(40);
        let mut options = vec![format!("--job-name=survlab-{name}"), "--requeue".to_owned()];
        let asked = [
            ("partition", &resources.partition),
            ("time", &resources.time),
            ("mem", &resources.mem),
            ("account", &resources.account),
        ];
        let asked = asked.map(|(option, value)| Some(format!("--{option}={}", value.as_ref()?)));
        options.extend(asked.into_iter().flatten());
        options.extend([
            format!("--cpus-per-task={}", resources.cpus),
            "--open-mode=append".to_owned(),
        ]);
        options.extend_from_slice(more);
        let directives: String = options.iter().map(|it| format!("#SBATCH {it}\n")).collect();
        let here =
            std::env::current_dir().map_err(survlab_runner::Error::io("find", Path::new(".")))?;
        let here = quoted(&[text(&here)?])?;
        Ok(Self {
            script: format!("#!/bin/sh\n{directives}set -e\ncd {here}\nexec {command}\n"),
            options,
        })
    }

    /// `SBATCH_*` variables override a script's directives, but not the command line. So they
    /// hold, as a site or its user means them to, only where no option says otherwise.
    fn sbatch(&self) -> Command {
        let mut sbatch = Command::new("sbatch");
        sbatch.args(&self.options);
        // These would make an array of any job, and keep `submit` waiting until it has ended.
        sbatch
            .env_remove("SBATCH_ARRAY_INX")
            .env_remove("SBATCH_WAIT");
        if self.options.iter().any(|it| it.starts_with("--mem=")) {
            sbatch
                .env_remove("SBATCH_MEM_PER_CPU")
                .env_remove("SBATCH_MEM_PER_GPU");
        }
        sbatch
    }
}

/// Submits `job`, and keeps its script in `folder` as `<job id>.sh`, beside its logs.
pub fn submit(folder: &Path, job: &Job, log_pattern: &str) -> Result<u64, Error> {
    let draft = format!("submitting-{}.sh", std::process::id());
    let path = folder.join(&draft);
    let unwritable = survlab_runner::Error::io("write", &path);
    survlab_io::write_atomically(&path, job.script.as_bytes()).map_err(&unwritable)?;
    let logs = text(&std::path::absolute(folder).map_err(&unwritable)?)?;
    // SLURM reads % in the whole path of a log as a pattern, unless there is a backslash in it.
    let logs = match logs.contains('\\') {
        true => logs.replace('\\', "\\\\"),
        false => logs.replace('%', "%%"),
    };
    let output = format!("--output={logs}/{log_pattern}");
    let arguments = ["--parsable", &output, &draft];
    let answer = ask(job.sbatch().args(arguments).current_dir(folder));
    let id = answer.and_then(|answer| {
        // The last line is `id` or `id;cluster`; a site may print notices above it.
        let last = answer.lines().last();
        let id = last.and_then(|line| line.split(';').next()?.parse().ok());
        id.ok_or_else(|| Error::Failure(format!("sbatch gave no job id: {answer}")))
    });
    match id {
        Ok(id) => keep_script(&path, folder, id),
        Err(_) => std::fs::remove_file(&path),
    }
    .map_err(&unwritable)?;
    id
}

/// Names `draft` after its job. A file of that name, the user's or that of a job from before the
/// ids started again, becomes `<job id>.sh.1`.
fn keep_script(draft: &Path, folder: &Path, id: u64) -> std::io::Result<()> {
    let path = folder.join(format!("{id}.sh"));
    if path.exists() {
        let mut others = (1..).map(|number| folder.join(format!("{id}.sh.{number}")));
        let free = others.find(|it| !it.exists()).expect("some number is free");
        std::fs::rename(&path, free)?;
    }
    std::fs::rename(draft, path)
}

/// The id of each of the user's jobs that is still to run or running, once for each task, with the
/// task's index if it is an array.
pub fn queue() -> Result<Vec<(u64, Option<u32>)>, Error> {
    // The other states are those of a job that is held, requeued or suspended.
    const OVER: [&str; 11] = [
        "BF", "CA", "CD", "CG", "DL", "F", "NF", "OOM", "PR", "RV", "TO",
    ];
    let mut squeue = Command::new("squeue");
    // `SQUEUE_*` variables filter the list, and `--all` shows hidden partitions.
    for (name, _) in std::env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"SQUEUE_") {
            squeue.env_remove(name);
        }
    }
    squeue.envs(std::env::var_os("SBATCH_CLUSTERS").map(|it| ("SLURM_CLUSTERS", it)));
    squeue.args(["--me", "--all", "--noheader", "--array", "--states=all"]);
    let listing = ask(squeue.arg("--format=%F %K %t"))?;
    let task = |line: &str| match Vec::from_iter(line.split_whitespace())[..] {
        [job, index, state] if !OVER.contains(&state) => {
            Some((job.parse().ok()?, index.parse().ok()))
        }
        _ => None,
    };
    Ok(listing.lines().filter_map(task).collect())
}

fn ask(command: &mut Command) -> Result<String, Error> {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|error| {
        Error::Failure(format!(
            "cannot run {program}: {error}; without SLURM, --dry-run prints the script, \
             and `run --shard i/n` suits other schedulers"
        ))
    })?;
    if !output.status.success() {
        let reason = String::from_utf8_lossy(&output.stderr);
        let message = format!("{program} refused: {}", reason.trim());
        return Err(Error::Failure(message));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

#[cfg(test)]
mod tests {
    use std::fs;

    #[test]
    fn a_script_replaces_no_file_of_its_name() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        for text in ["first", "second", "third"] {
            fs::write(path("draft"), text).unwrap();
            super::keep_script(&path("draft"), folder.path(), 7).unwrap();
        }
        let texts = ["7.sh.1", "7.sh.2", "7.sh"].map(|it| fs::read_to_string(path(it)).unwrap());
        assert_eq!(texts, ["first", "second", "third"]);
    }
}
