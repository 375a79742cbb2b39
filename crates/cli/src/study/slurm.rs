//! Batch scripts, and the SLURM commands that take them.

use std::path::Path;
use std::process::Command;

use super::arguments::text;
use crate::error::Error;

/// What each job asks the cluster for.
#[derive(clap::Args)]
pub struct Resources {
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

/// A script that runs the shell command `command` in the current folder.
pub fn script(
    title: &str,
    resources: &Resources,
    directives: &[String],
    command: &str,
) -> Result<String, Error> {
    let mut name = title.replace(|it: char| !it.is_ascii_alphanumeric(), "-");
    name.truncate(40);
    let mut script = format!("#!/bin/sh\n#SBATCH --job-name=survlab-{name}\n#SBATCH --requeue\n");
    let asked = [
        ("partition", &resources.partition),
        ("time", &resources.time),
        ("mem", &resources.mem),
        ("account", &resources.account),
    ];
    let asked = asked.map(|(option, value)| Some(format!("--{option}={}", value.as_ref()?)));
    for directive in asked.iter().flatten().chain(directives) {
        script += &format!("#SBATCH {directive}\n");
    }
    let here =
        std::env::current_dir().map_err(survlab_runner::Error::io("find", Path::new(".")))?;
    let here = quoted(&[text(&here)?])?;
    Ok(format!("{script}set -e\ncd {here}\nexec {command}\n"))
}

/// Submits `script`, and keeps it in `folder` as `<job id>.sh`, beside its logs.
pub fn submit(folder: &Path, script: &str, log_pattern: &str) -> Result<u64, Error> {
    let draft = format!("submitting-{}.sh", std::process::id());
    let path = folder.join(&draft);
    let unwritable = survlab_runner::Error::io("write", &path);
    survlab_io::write_atomically(&path, script.as_bytes()).map_err(&unwritable)?;
    let logs = text(&std::path::absolute(folder).map_err(&unwritable)?)?;
    // SLURM reads % in the whole path of a log as a pattern, unless there is a backslash in it.
    let logs = match logs.contains('\\') {
        true => logs.replace('\\', "\\\\"),
        false => logs.replace('%', "%%"),
    };
    let output = format!("--output={logs}/{log_pattern}");
    let arguments = ["--parsable", &output, &draft];
    let answer = ask(Command::new("sbatch").args(arguments).current_dir(folder));
    let id = answer.and_then(|answer| {
        // The last line is `id` or `id;cluster`; a site may print notices above it.
        let last = answer.lines().last();
        let id = last.and_then(|line| line.split(';').next()?.parse().ok());
        id.ok_or_else(|| Error::Failure(format!("sbatch gave no job id: {answer}")))
    });
    match id {
        Ok(id) => std::fs::rename(&path, folder.join(format!("{id}.sh"))),
        Err(_) => std::fs::remove_file(&path),
    }
    .map_err(&unwritable)?;
    id
}

/// The job id and the index of each of the user's array tasks that is waiting or running.
pub fn queued_tasks() -> Result<Vec<(u64, u32)>, Error> {
    let states = "--states=PENDING,CONFIGURING,RUNNING,SUSPENDED";
    let arguments = ["--me", "--noheader", "--array", states, "--format=%F %K"];
    let listing = ask(Command::new("squeue").args(arguments))?;
    let task = |line: &str| {
        let (job, index) = line.trim().split_once(' ')?;
        Some((job.parse().ok()?, index.parse().ok()?))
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
