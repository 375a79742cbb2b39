//! Studies that are killed, damaged, edited and enlarged.

use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::time::Duration;

use survlab_core::{StreamKey, open_uniform};

use crate::harness::{Scratch, select};
use crate::run::{STUDY, results, run, scratch_with};
use crate::signals::{interrupt, start_interruptible};

/// Fits in one replication of `STUDY`: the two supervised methods serve both values of N.
const FITS: u32 = 8;

fn counted(computed: u32, reused: u32) -> String {
    format!("computed {computed} fits and reused {reused} ")
}

pub fn chunks(scratch: &Scratch, out: &str) -> Vec<PathBuf> {
    let inside = |path| {
        std::fs::read_dir(path)
            .into_iter()
            .flatten()
            .map(|it| it.unwrap().path())
    };
    let files = inside(scratch.path(out).join("chunks")).flat_map(inside);
    let mut files: Vec<_> = files
        .filter(|it| it.extension() == Some("chunk".as_ref()))
        .collect();
    files.sort();
    files
}

fn start(scratch: &Scratch, out: &str, reps: u32) -> Child {
    let reps = reps.to_string();
    let mut command = scratch.command(&["run", "study.toml", "--out", out, "--reps", &reps]);
    start_interruptible(command.stdout(Stdio::null()).stderr(Stdio::piped()))
}

#[test]
fn twenty_kills_at_random_moments_change_no_value() {
    let scratch = scratch_with(STUDY);
    let mut moments = StreamKey::new(1).stream();
    let (mut kills, mut reps) = (0, 100);
    while kills < 20 {
        let mut child = start(&scratch, "killed", reps);
        std::thread::sleep(Duration::from_secs_f64(0.4 * open_uniform(&mut moments)));
        child.kill().unwrap();
        let ended = child.wait_with_output().unwrap();
        // On a fast machine a run may end first; the next then has more to do.
        if ended.status.success() {
            reps += 100;
        } else {
            assert!(
                !String::from_utf8_lossy(&ended.stderr).contains("error"),
                "{ended:?}"
            );
            assert_eq!(ended.status.code(), cfg!(windows).then_some(1), "{ended:?}");
            kills += 1;
        }
    }
    let reps = ["--reps", &reps.to_string()];
    assert!(run(&scratch, "killed", &reps).1 == run(&scratch, "unbroken", &reps).1);
}

fn assert_ends_with_its_work_saved(stop: fn(&Child), code: i32) {
    let scratch = scratch_with(STUDY);
    let mut child = start(&scratch, "out", 1_000_000);
    while chunks(&scratch, "out").is_empty() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(10));
    }
    stop(&child);
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(code));
    let status = scratch.run(&["status", "out"]).stdout;
    assert!(
        status.contains("incomplete: ") && !status.contains(": 0 fits"),
        "{status}"
    );
}

#[test]
fn an_interrupt_ends_the_run_with_its_work_saved() {
    assert_ends_with_its_work_saved(interrupt, 130);
}

#[test]
#[cfg(unix)]
fn a_schedulers_signal_ends_the_run_with_its_work_saved() {
    let terminate =
        |child: &Child| assert!(crate::signals::signal("TERM", &child.id().to_string()));
    assert_ends_with_its_work_saved(terminate, 143);
}

#[test]
fn damaged_chunks_are_found_and_computed_again() {
    let scratch = scratch_with(STUDY);
    let expected = run(&scratch, "out", &[]).1;
    let files = chunks(&scratch, "out");
    let mut bytes = std::fs::read(&files[0]).unwrap();
    std::fs::write(&files[0], &bytes[..bytes.len() / 2]).unwrap();
    std::fs::write(&files[1], "").unwrap();
    // A sound chunk under another's name, and one wrong bit.
    std::fs::write(&files[2], &bytes).unwrap();
    bytes = std::fs::read(&files[3]).unwrap();
    bytes[20] ^= 1;
    std::fs::write(&files[3], &bytes).unwrap();

    assert!(scratch.run(&["status", "out"]).stdout.contains("damaged"));
    let (messages, _) = run(&scratch, "out", &[]);
    assert_eq!(messages.matches("is damaged").count(), 4, "{messages}");
    assert!(
        scratch
            .run(&["status", "out"])
            .stdout
            .contains("\ncomplete: 96 fits done")
    );
    scratch.run(&["tables", "out"]);
    assert_eq!(results(&scratch, "out"), expected);
}

#[test]
#[cfg(unix)]
fn a_write_that_fails_part_way_leaves_a_study_that_goes_on() {
    let scratch = scratch_with(STUDY);
    let reps = ["--reps", "100"];
    let expected = run(&scratch, "unbroken", &reps).1;
    // In blocks of 512 bytes: too small for the manifest, for a chunk, and for the tables.
    for limit in [1, 18, 80] {
        let script = format!("trap '' XFSZ; ulimit -f {limit}; \"$0\" run study.toml --reps 100");
        let ended = scratch.in_shell(&["sh"], &script);
        assert_eq!(ended.code, Some(1), "{ended:?}");
        assert!(ended.stderr.contains("cannot write"), "{ended:?}");
    }
    assert!(run(&scratch, "results/study", &reps).1 == expected);
}

#[test]
#[cfg(unix)]
#[ignore = "needs the right to mount a file system"]
fn a_full_disk_leaves_a_study_that_goes_on() {
    let scratch = scratch_with(STUDY);
    let script = "mkdir disk && mount -t tmpfs -o size=64k none disk || exit 9
        \"$0\" run study.toml --reps 100 --out disk/out; code=$?; cp -r disk/out saved; exit $code";
    let ended = scratch.in_shell(&["unshare", "--mount", "sh"], script);
    assert_eq!(ended.code, Some(1), "{ended:?}");
    assert!(ended.stderr.contains("No space left"), "{ended:?}");
    let (messages, resumed) = run(&scratch, "saved", &["--reps", "100"]);
    assert!(
        !messages.contains("reused 0 ") && !messages.contains("damaged"),
        "{messages}"
    );
    assert!(resumed == run(&scratch, "unbroken", &["--reps", "100"]).1);
}

#[test]
fn a_hundred_replications_extended_to_two_hundred_compute_a_hundred() {
    let scratch = scratch_with(STUDY);
    run(&scratch, "extended", &["--reps", "100"]);
    let (messages, extended) = run(&scratch, "extended", &["--reps", "200"]);
    assert!(
        messages.contains(&counted(100 * FITS, 100 * FITS)),
        "{messages}"
    );
    assert!(extended == run(&scratch, "at-once", &["--reps", "200"]).1);
    assert!(!scratch.path("extended/previous").exists());
}

#[test]
fn an_edit_computes_only_what_is_new_and_loses_nothing() {
    let scratch = scratch_with(STUDY);
    let original = run(&scratch, "out", &[]).1;
    for (index, (old, new, computed, reused)) in [
        ("Small", "Renamed", 0, 8),
        ("[0.1, 0.3]", "[0.2, 0.1, 0.3]", 4, 8),
        (
            "[methods.q-learning]",
            "[methods.q-learning]\n[methods.sup]",
            2,
            8,
        ),
        ("resamples = 4", "resamples = 5", 2, 6),
        ("x1 + x2", "x1 - x2", 8, 0),
        ("replications", "seed = 7\nreplications", 8, 0),
    ]
    .into_iter()
    .enumerate()
    {
        scratch.write("study.toml", STUDY.replace(old, new));
        let (messages, edited) = run(&scratch, "out", &[]);
        assert!(
            messages.contains(&counted(12 * computed, 12 * reused)),
            "{new}: {messages}"
        );
        assert!(
            edited == run(&scratch, &format!("fresh{index}"), &[]).1,
            "{new}"
        );
    }
    assert!(scratch.path("out/previous/1/replications.parquet").exists());
    scratch.write("study.toml", STUDY);
    let (messages, restored) = run(&scratch, "out", &[]);
    assert!(messages.contains(&counted(0, 12 * FITS)) && messages.contains("previous"));
    assert!(restored == original);
}

#[test]
fn runs_at_the_same_time_share_a_folder_safely() {
    let scratch = scratch_with(STUDY);
    for child in [(); 3].map(|()| start(&scratch, "out", 100)) {
        assert!(child.wait_with_output().unwrap().status.success());
    }
    assert!(results(&scratch, "out") == run(&scratch, "alone", &["--reps", "100"]).1);
}

#[test]
fn partial_tables_say_what_they_hold() {
    let scratch = scratch_with(STUDY);
    scratch.run(&["run", "study.toml", "--shard", "1/8"]);
    let status = scratch.run(&["status", "study.toml"]).stdout;
    assert!(
        status.contains("5-12") && status.contains("84 missing"),
        "{status}"
    );
    let tables = scratch.run(&["tables", "results/study"]);
    assert!(tables.stderr.contains("partial"));
    for text in [tables.stdout, scratch.read("results/study/summary.md")] {
        assert!(text.contains("4 of"), "{text}");
    }
    assert_eq!(results(&scratch, "results/study")[1][0]["n_ok"], "4");
    assert_eq!(run(&scratch, "results/study", &[]).1[1][0]["n_ok"], "12");
}

#[test]
fn a_precision_stops_each_scenario_at_the_same_count_however_it_is_run() {
    let study = STUDY
        .replace("replications = 12", "precision = { bias = 0.007 }")
        .replace("n = 100\nunlabelled = [50, 200]", "n = [100, 1000]");
    let scratch = scratch_with(&study);
    let only = ["--methods", "q-learning"];
    let expected = run(&scratch, "one", &[&only[..], &["--threads", "1"]].concat()).1;
    assert!(run(&scratch, "two", &only).1 == expected);
    for shard in ["3/3", "1/3", "2/3"] {
        let words = ["run", "study.toml", "--out", "shards", "--shard", shard];
        scratch.run(&[&words[..], &only].concat());
    }
    scratch.run(&["tables", "shards"]);
    assert!(results(&scratch, "shards") == expected);

    let worst = |summary: &[crate::harness::Row], n| {
        let rows = select(
            summary,
            &[("measure", "bias"), ("n", n), ("censoring", "0.3")],
        );
        let errors = rows.iter().map(|row| row["mcse"].parse().unwrap());
        (
            errors.fold(0.0, f64::max),
            rows[0]["n_ok"].parse::<u32>().unwrap(),
        )
    };
    assert_eq!(worst(&expected[1], "1000").1, 200);
    let (mcse, count) = worst(&expected[1], "100");
    assert!(
        mcse <= 0.007 && count > 200 && count % 100 == 0,
        "{mcse} at {count}"
    );
    let earlier = (count - 100).to_string();
    let [_, summary] = run(
        &scratch,
        "one",
        &[&only[..], &["--reps", &earlier]].concat(),
    )
    .1;
    assert!(worst(&summary, "100").0 > 0.007);
}

#[test]
fn a_precision_is_not_met_by_a_few_usable_fits_or_an_unjudged_score() {
    let study = STUDY.replace(
        "replications = 12",
        "replications = 400\nprecision.pcd = 0.5",
    );
    let scratch = scratch_with(&study.replace("n = 100", "n = 10"));
    run(
        &scratch,
        "results/study",
        &["--methods=q-learning", "--reps=200"],
    );
    let status = scratch
        .run(&["status", "study.toml", "--methods=q-learning"])
        .stdout;
    assert!(status.contains("incomplete: "), "{status}");
    let (messages, _) = run(&scratch, "results/study", &["--methods=q-learning"]);
    assert!(messages.contains("on 200 usable fits"), "{messages}");
}

#[test]
fn fuller_tables_are_never_lost_to_emptier_ones() {
    let scratch = scratch_with(STUDY);
    let whole = run(&scratch, "out", &[]).1;
    let edited = STUDY.replace("\"Small\"", "\"Wider\"") + "[methods.sup]";
    scratch.write("study.toml", edited);
    scratch.run(&["run", "study.toml", "--out", "out", "--shard", "1/6"]);
    assert!(scratch.run(&["tables", "out"]).stdout.starts_with("Wider"));
    scratch.refusal(&["tables", "out/previous/1"]);
    assert_eq!(results(&scratch, "out/previous/1"), whole);

    // A shard of a study with less in it is that study's, though all its fits are stored.
    scratch.write("study.toml", STUDY);
    scratch.run(&["run", "study.toml", "--out", "out", "--shard", "1/1"]);
    scratch.run(&["tables", "out"]);
    std::fs::remove_dir_all(scratch.path("out/chunks")).unwrap();
    scratch.refusal(&["tables", "out"]);
    assert_eq!(results(&scratch, "out"), whole);
}
