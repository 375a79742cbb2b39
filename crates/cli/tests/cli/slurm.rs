//! Job scripts, under a plain shell and under SLURM.

use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::harness::{Ended, Scratch};
use crate::run::{STUDY, results, run, scratch_with};

const CONFIG: &str = "it's \"my\" $HOME `touch x` study.toml";
const OUT: &str = "-out 'a' \"b\" $(touch x) 100%a";

fn awkward_study() -> Scratch {
    let study = STUDY.replace("\"Small\"", r#""$(touch x) 'a' \"b\"\ntouch x""#);
    let scratch = scratch_with(&study);
    scratch.write(CONFIG, study);
    scratch
}

#[test]
fn a_printed_script_keeps_text_as_text_and_lists_only_missing_shards() {
    let scratch = awkward_study();
    let out = format!("--out={OUT}");
    let resources = [
        "--partition=main",
        "--time=1:30:00",
        "--mem=2G",
        "--account=lab_7",
    ];
    let submit = [
        &["submit", CONFIG, &out, "--shards=4", "--dry-run"],
        &resources[..],
    ]
    .concat();
    let script = scratch.run(&submit).stdout;
    for directive in resources.into_iter().chain(["--array=1-4"]) {
        assert!(
            script.contains(&format!("\n#SBATCH {directive}\n")),
            "{script}"
        );
    }
    assert!(!scratch.path(OUT).exists());

    scratch.write("job.sh", script);
    let task = |index: &str| {
        let mut shell = Command::new("sh");
        shell
            .arg(scratch.path("job.sh"))
            .env("SLURM_ARRAY_TASK_ID", index);
        let ended = Ended::from(shell.output().unwrap());
        assert_eq!(ended.code, Some(0), "{ended:?}");
    };
    task("2");
    assert!(scratch.run(&submit).stdout.contains("--array=1,3-4\n"));
    ["1", "3", "4"].into_iter().for_each(task);
    scratch.run(&["tables", "--", OUT]);
    assert_eq!(results(&scratch, OUT), run(&scratch, "local", &[]).1);
    assert!(!scratch.path("x").exists());
    scratch.refusal(&["submit", CONFIG, "--dry-run", "--account=a\ntouch x"]);
}

fn slurm(words: &[&str]) -> String {
    let ended = Ended::from(Command::new(words[0]).args(&words[1..]).output().unwrap());
    assert_eq!(ended.code, Some(0), "{words:?}: {}", ended.stderr);
    ended.stdout
}

pub fn wait_for_an_empty_queue() {
    for _ in 0..600 {
        if slurm(&["squeue", "--noheader"]).is_empty() {
            return;
        }
        std::thread::sleep(Duration::from_millis(200));
    }
    panic!("jobs are still queued: {}", slurm(&["squeue"]));
}

/// The cluster, for one test at a time.
pub fn cluster() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    // The tests stop and start a partition, which they must never do to a real cluster.
    assert!(slurm(&["scontrol", "show", "config"]).contains("survlab-test"));
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn partition(state: &str) {
    slurm(&["scontrol", "update", "PartitionName=test", state]);
}

#[test]
#[ignore = "needs the one-node SLURM of scripts/slurm-loopback.sh"]
fn slurms_variables_override_no_option_and_hide_no_job_and_cancelled_tables_are_sent_again() {
    let _turn = cluster();
    let scratch = scratch_with(STUDY);
    let submit = || {
        let asked = ["--account=lab", "--time=5", "--mem=200M", "--cpus=2"];
        let mut command = scratch.command(&["submit", "study.toml", "--out=out", "--shards=2"]);
        command.args(asked).envs([
            ("SBATCH_ACCOUNT", "other"),
            ("SBATCH_TIMELIMIT", "1"),
            ("SBATCH_MEM_PER_CPU", "1"),
            ("SBATCH_ARRAY_INX", "7-9"),
            ("SBATCH_WAIT", "1"),
            ("SQUEUE_ACCOUNT", "other"),
            ("SQUEUE_NAMES", "other"),
            ("SQUEUE_PARTITION", "other"),
        ]);
        let ended = Ended::from(command.output().unwrap());
        assert_eq!(ended.code, Some(0), "{ended:?}");
        ended.stdout
    };
    let assert_queue_is_as_asked = || {
        let listing = slurm(&["squeue", "--noheader", "--array", "--format=%K %a %l %m %C"]);
        let mut lines = Vec::from_iter(listing.lines());
        lines.sort_unstable();
        assert_eq!(
            lines,
            ["1", "2", "N/A"].map(|it| format!("{it} lab 5:00 200M 2"))
        );
    };
    partition("State=DOWN");
    let first = submit();
    assert_eq!(submit(), "2 tasks are still in the queue\n");
    assert_queue_is_as_asked();
    let tables = first.lines().last().unwrap().split(' ').nth(1).unwrap();
    slurm(&["scancel", tables]);
    assert!(submit().contains("then writes the tables"));
    assert_queue_is_as_asked();
    partition("State=UP");
    wait_for_an_empty_queue();
    assert_eq!(results(&scratch, "out"), run(&scratch, "local", &[]).1);
}

#[test]
#[ignore = "needs the one-node SLURM of scripts/slurm-loopback.sh"]
fn an_array_with_a_cancelled_task_is_completed_by_a_second_submit() {
    let _turn = cluster();
    let scratch = awkward_study();
    let out = format!("--out={OUT}");
    let submit = [
        "submit",
        CONFIG,
        &out,
        "--shards=4",
        "--partition=test",
        "--time=5",
        "--mem=200M",
    ];

    // With the partition down nothing starts, so task 3 is certainly cancelled in time.
    partition("State=DOWN");
    let first = scratch.run(&submit).stdout;
    assert!(first.contains("shards 1-4 of 4"), "{first}");
    assert_eq!(
        scratch.run(&submit).stdout,
        "4 tasks are still in the queue\n"
    );
    slurm(&[
        "scancel",
        &format!("{}_3", first.split(' ').nth(1).unwrap()),
    ]);
    partition("State=UP");
    wait_for_an_empty_queue();
    let partial = results(&scratch, OUT)[1].clone();
    assert!(partial[0]["n_ok"] == "12" && partial.iter().any(|row| row["n_ok"] != "12"));

    let second = scratch.run(&submit).stdout;
    assert!(second.contains("shards 3 of 4"), "{second}");
    wait_for_an_empty_queue();
    assert_eq!(results(&scratch, OUT), run(&scratch, "local", &[]).1);
    assert!(scratch.run(&submit).stdout.contains("nothing is missing"));
    assert!(!scratch.path("x").exists());
}
