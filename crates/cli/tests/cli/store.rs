//! A results folder never shows a stale number, and never loses a file.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use crate::harness::{Scratch, select};
use crate::outside_failures::wait_until;
use crate::resume::chunks;
use crate::run::{results, run, scratch_with};
use crate::signals::{interrupt, start_interruptible};

const TRIAL: &str = "replications = 20
[design]
family = 'trial'
baseline = 'weibull(1.5, 10)'
effect = '-0.5*treatment + 0.3*age'
covariates = { age = 'normal(0, 1)' }
n = [40, 60]
censoring = 0.3
[methods.m1]
method = 'cox'
[methods.m2]
method = 'cox'
terms = ['treatment']
";

/// The content of every file below `folder`, by its path from there.
pub fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let (mut found, mut paths) = (BTreeMap::new(), vec![folder.to_owned()]);
    while let Some(path) = paths.pop() {
        match fs::read_dir(&path) {
            Ok(entries) => paths.extend(entries.map(|it| it.unwrap().path())),
            Err(_) => {
                let name = path.strip_prefix(folder).unwrap().to_owned();
                found.extend(fs::read(&path).map(|content| (name, content)));
            }
        }
    }
    found
}

#[test]
fn tables_are_current_only_if_their_content_says_so() {
    let swapped = TRIAL
        .replace("m1", "m0")
        .replace("m2", "m1")
        .replace("m0", "m2");
    let scratch = scratch_with(&swapped);
    run(&scratch, "other", &[]);
    scratch.write("study.toml", TRIAL);
    let expected = run(&scratch, "out", &[]).1;
    // As if a run of the swapped study had been killed among its tables, which have our sizes.
    for name in ["replications.parquet", "summary.md"] {
        let path = |out: &str| scratch.path(&format!("{out}/{name}"));
        let own = fs::read(path("out")).unwrap();
        fs::copy(path("other"), path("out")).unwrap();
        let (messages, tables) = run(&scratch, "out", &[]);
        assert!(messages.contains("computed 0 fits") && tables == expected);
        assert!(fs::read(path("out")).unwrap() == own);
    }
}

#[test]
fn a_users_own_files_are_never_replaced() {
    for (name, text) in [
        ("study.json", "{\"mine\": 1}"),
        ("study.json", "my notes"),
        ("tables.json", "[1]"),
        ("scenarios.parquet", "mine"),
        ("plots/a.svg", "mine"),
    ] {
        let scratch = scratch_with(TRIAL);
        scratch.write(&format!("out/{name}"), text);
        let before = files(&scratch.path("out"));
        for more in ["--threads=1", "--shard=1/2"] {
            let refusal = scratch.refusal(&["run", "study.toml", "--out=out", more]);
            assert!(refusal.contains("choose another folder"), "{refusal}");
        }
        assert!(files(&scratch.path("out")) == before);
    }

    // One that comes later, under a table's name or beside the tables, and an edited table.
    let scratch = scratch_with(TRIAL);
    scratch.run(&["run", "study.toml", "--out=out", "--shard=1/1"]);
    scratch.write("out/report.html", "mine");
    assert!(
        scratch
            .refusal(&["tables", "out"])
            .contains("did not write")
    );
    fs::rename(
        scratch.path("out/report.html"),
        scratch.path("out/mine.html"),
    )
    .unwrap();
    scratch.write("out/plots/mine.svg", "mine");
    run(&scratch, "out", &[]);
    scratch.write("out/summary.md", "edited");
    run(&scratch, "out", &[]);
    assert_eq!(scratch.read("out/previous/1/summary.md"), "edited");
    run(&scratch, "out", &["--seed=1"]);
    assert!(scratch.path("out/previous/2/summary.parquet").exists());
    assert_eq!(scratch.read("out/plots/mine.svg"), "mine");
}

#[test]
fn a_lost_or_edited_record_of_the_study_gets_a_message_and_a_run_resumes() {
    let scratch = scratch_with(TRIAL);
    let expected = run(&scratch, "out", &[]).1;
    let record: serde_json::Value = serde_json::from_str(&scratch.read("out/study.json")).unwrap();
    let edited = |version: u32, list: &str| {
        let mut record = record.clone();
        record["format_version"] = version.into();
        record
            .pointer_mut(list)
            .unwrap()
            .as_array_mut()
            .unwrap()
            .pop();
        Some(record.to_string())
    };
    for text in [
        None,
        Some(String::new()),
        Some(record.to_string()[..99].to_owned()),
        Some(record.to_string().replace("\"m1\"", "\"m3\"")),
        edited(2, "/plan/cells"),
        // That format had no checksum.
        edited(1, "/plan/cells/0"),
        edited(1, "/plan/estimands"),
        edited(1, "/plan/outline/scenarios/0/levels"),
    ] {
        match text {
            Some(text) => scratch.write("out/study.json", text),
            None => fs::remove_file(scratch.path("out/study.json")).unwrap(),
        }
        for command in ["status", "tables"] {
            assert!(scratch.refusal(&[command, "out"]).contains("`survlab run`"));
        }
        let status = scratch.run(&["status", "study.toml", "--out=out"]).stdout;
        assert!(status.contains("\ncomplete: "));
        let (messages, tables) = run(&scratch, "out", &[]);
        assert!(messages.contains("computed 0 fits") && tables == expected);
    }
}

#[test]
fn whole_tables_are_kept_though_their_receipt_and_a_cell_are_gone() {
    let scratch = scratch_with(TRIAL);
    let whole = run(&scratch, "out", &[]).1;
    fs::remove_file(scratch.path("out/tables.json")).unwrap();
    fs::remove_file(&chunks(&scratch, "out")[0]).unwrap();
    assert!(scratch.run(&["tables", "out"]).stderr.contains("partial"));
    assert!(results(&scratch, "out/previous/1") == whole);
}

#[test]
fn a_signal_stops_the_tables_and_leaves_the_earlier_ones() {
    let scratch = scratch_with(&TRIAL.replace("[40, 60]", "10"));
    let before = run(&scratch, "out", &[]).1;
    scratch.run(&[
        "run",
        "study.toml",
        "--out=out",
        "--reps=30000",
        "--shard=1/1",
    ]);
    let mut command = scratch.command(&["tables", "out", "--threads=1"]);
    let mut tables = start_interruptible(command.stderr(Stdio::null()));
    let is_draft = |it: fs::DirEntry| it.file_name().to_string_lossy().starts_with(".unfinished");
    let has_draft = || {
        fs::read_dir(scratch.path("out"))
            .unwrap()
            .flatten()
            .any(is_draft)
    };
    wait_until(has_draft);
    interrupt(&tables);
    assert_eq!(tables.wait().unwrap().code(), Some(130));
    assert!(!has_draft() && results(&scratch, "out") == before);
}

#[test]
fn shards_leave_few_files_and_tables_one_for_each_cell() {
    let scratch = scratch_with(TRIAL);
    // The first seed leaves cells behind, and a shard of another count overlaps these.
    let shards = (1..=10).map(|index| format!("--shard={index}/10"));
    for seed in ["--seed=1", "--seed=2"] {
        for shard in shards.clone() {
            scratch.run(&["run", "study.toml", "--out=out", seed, &shard]);
        }
    }
    assert!(chunks(&scratch, "out").len() <= 2 * 2 * 11);
    scratch.run(&["run", "study.toml", "--out=also", "--seed=2", "--shard=2/3"]);
    for file in chunks(&scratch, "also") {
        let name = file.strip_prefix(scratch.path("also")).unwrap();
        fs::copy(&file, scratch.path("out").join(name)).unwrap();
    }
    scratch.run(&["tables", "out"]);
    assert_eq!(chunks(&scratch, "out").len(), 2 * 4);
    assert!(results(&scratch, "out") == run(&scratch, "fresh", &["--seed=2"]).1);
    assert!(
        run(&scratch, "out", &["--seed=1"])
            .0
            .contains("computed 0 ")
    );
}

#[test]
fn a_run_merges_small_chunks_and_leaves_large_ones_to_tables() {
    let scratch = scratch_with(&TRIAL.replace("[40, 60]", "30"));
    for (out, reps, files) in [("small", "--reps=200", 1), ("large", "--reps=12000", 2)] {
        let arguments = ["run", "study.toml", "--methods=m1", reps, "--out", out];
        // Each shard's files are made one, however often it saved.
        for shard in ["1/2", "2/2"] {
            let own = format!("{out}-{}", &shard[..1]);
            scratch.run(&[&arguments[..5], &[&own, "--shard", shard]].concat());
            scratch.run(&["tables", &own]);
            for file in chunks(&scratch, &own) {
                let name = file.strip_prefix(scratch.path(&own)).unwrap();
                let copy = scratch.path(out).join(name);
                fs::create_dir_all(copy.parent().unwrap()).unwrap();
                fs::copy(&file, copy).unwrap();
            }
        }
        assert!(scratch.run(&arguments).stderr.contains("computed 0 "));
        assert_eq!(chunks(&scratch, out).len(), files);
        let before = results(&scratch, out);
        scratch.run(&["tables", out]);
        assert!(chunks(&scratch, out).len() == 1 && results(&scratch, out) == before);
    }
    // A large file that repeats another is not kept.
    let (repeat, whole) = (
        &chunks(&scratch, "large-2")[0],
        &chunks(&scratch, "large")[0],
    );
    fs::copy(repeat, whole.with_file_name(repeat.file_name().unwrap())).unwrap();
    run(&scratch, "large", &["--methods=m1", "--reps=12000"]);
    assert_eq!(chunks(&scratch, "large").len(), 1);
}

#[test]
fn a_damaged_byte_costs_a_block_and_not_a_cell() {
    let scratch = scratch_with(&TRIAL.replace("[40, 60]", "10"));
    let more = ["--reps=3000", "--methods=m2"];
    let expected = run(&scratch, "out", &more).1;
    let file = &chunks(&scratch, "out")[0];
    let mut bytes = fs::read(file).unwrap();
    bytes[1000] ^= 1;
    fs::write(file, bytes).unwrap();
    let (messages, tables) = run(&scratch, "out", &more);
    let computed = messages.split(" fits and reused").next().unwrap();
    let computed: u32 = computed.rsplit(' ').next().unwrap().parse().unwrap();
    assert!(
        (1..1000).contains(&computed) && tables == expected,
        "{messages}"
    );
}

#[test]
fn only_old_unfinished_files_are_removed() {
    let scratch = scratch_with(TRIAL);
    run(&scratch, "out", &[]);
    let cell = chunks(&scratch, "out")[0].parent().unwrap().to_owned();
    let named = |name| [scratch.path("out"), cell.clone()].map(|it| it.join(name));
    let yesterday = SystemTime::now() - Duration::from_secs(86_400);
    for (old, new) in named(".unfinished-old")
        .iter()
        .zip(named(".unfinished-new"))
    {
        File::create(old).unwrap().set_modified(yesterday).unwrap();
        File::create(new).unwrap();
    }
    scratch.run(&["tables", "out"]);
    assert!(named(".unfinished-old").iter().all(|it| !it.exists()));
    assert!(named(".unfinished-new").iter().all(|it| it.exists()));
}

#[test]
#[cfg(unix)]
#[ignore = "needs strace"]
fn a_quota_that_shows_only_when_a_file_is_synced_fails_the_run_and_leaves_no_file() {
    let scratch = scratch_with(TRIAL);
    let script = "strace -f -o /dev/null -e trace=fsync -e inject=fsync:error=EDQUOT \
                  \"$0\" run study.toml --out out --shard 2/2";
    // First it is the record of the study, and then a chunk.
    for _ in 0..2 {
        let mut before = files(&scratch.path("out"));
        before.insert(".lock".into(), Vec::new());
        let ended = scratch.in_shell(&["sh"], script);
        assert!(
            ended.code == Some(1) && ended.stderr.contains("uota"),
            "{ended:?}"
        );
        assert!(files(&scratch.path("out")) == before);
        scratch.run(&["run", "study.toml", "--out=out", "--shard=1/2"]);
    }
}

#[test]
#[cfg(unix)]
#[ignore = "needs strace"]
fn a_failure_to_lock_ends_the_run_unless_the_file_system_has_no_locks() {
    for (error, code, message) in [
        ("EIO", 1, "cannot lock out/.lock"),
        ("EBADF", 1, "cannot lock out/.lock"),
        ("ENOSYS", 0, "cannot lock files"),
        ("ENOLCK", 0, "cannot lock files"),
    ] {
        let scratch = scratch_with(TRIAL);
        let script = format!(
            "strace -f -o /dev/null -e trace=flock -e inject=flock:error={error} \
             \"$0\" run study.toml --out out"
        );
        let ended = scratch.in_shell(&["sh"], &script);
        assert!(
            ended.code == Some(code) && ended.stderr.contains(message),
            "{ended:?}"
        );
        assert_eq!(scratch.path("out/study.json").exists(), code == 0);
    }
}

#[test]
fn a_study_past_the_limits_is_refused_before_it_starts() {
    let sizes = format!("{:?}", Vec::from_iter(10..1010));
    let scratch = scratch_with(&TRIAL.replace("[40, 60]", &sizes));
    for command in [
        "check",
        "run",
        #[cfg(unix)]
        "submit",
    ] {
        let refusal = scratch.refusal(&[command, "study.toml", "--reps=1000000"]);
        assert!(refusal.contains("limit of 1000000000 fits"), "{refusal}");
    }
    assert!(!scratch.path("results").exists());
}

#[test]
fn a_label_stays_text_on_the_terminal() {
    let scratch = scratch_with(&TRIAL.replace("m1", r#""m\u001b[2J""#));
    for command in ["check", "run", "status"] {
        let ended = scratch.run(&[command, "study.toml"]);
        assert!(ended.stdout.contains("[2J") && !ended.stdout.contains('\u{1b}'));
    }
    let refusal = scratch.refusal(&["run", "study.toml", "--methods=x"]);
    assert!(refusal.contains("[2J") && !refusal.contains('\u{1b}'));
}

#[test]
fn parquet_files_have_the_truth_and_the_censoring_achieved() {
    let scratch = scratch_with(TRIAL);
    let [_, summary] = run(&scratch, "out", &["--reps=200"]).1;
    let rows = select(&summary, &[("method", "m1"), ("estimand", "log_hr:age")]);
    assert!(!rows.is_empty() && rows.iter().all(|row| row["truth"] == "0.3"));
    let facts = scratch.rows("out/scenarios.parquet");
    let achieved = &select(&facts, &[("n", "60"), ("measure", "censoring achieved")])[0];
    let [value, mcse] = ["value", "mcse"].map(|it| achieved[it].parse::<f64>().unwrap());
    // The share of 12,000 subjects.
    let binomial = (0.3f64 * 0.7 / 12_000.0).sqrt();
    assert!((value - 0.3).abs() < 4.0 * binomial && (mcse / binomial - 1.0).abs() < 0.2);
}

#[test]
fn an_infinite_estimate_keeps_its_test_in_a_summary() {
    let table = "rep,b,p\n1,Inf,0.01\n2,1,0.01\n3,-Inf,0.5\n4,,0.01\n";
    let scratch = Scratch::with("fits.csv", table);
    let roles = ["--estimate=b", "--p-value=p", "--rep=rep"];
    scratch.run(&[&["summarise", "fits.csv", "--out=out"], &roles[..]].concat());
    let power = &select(
        &scratch.rows("out/summary.parquet"),
        &[("measure", "power")],
    )[0];
    assert_eq!((&*power["value"], &*power["n_ok"]), ("0.5", "1"));
}

#[test]
fn a_file_in_the_place_of_a_folder_of_tables_is_refused_before_any_fit() {
    let scratch = scratch_with(TRIAL);
    scratch.run(&["run", "study.toml", "--out=out", "--shard=1/2"]);
    scratch.write("out/plots", "mine");
    let before = files(&scratch.path("out"));
    let refusal = scratch.refusal(&["run", "study.toml", "--out=out"]);
    assert!(
        refusal
            .replace('\\', "/")
            .contains("did not write out/plots"),
        "{refusal}"
    );
    assert!(files(&scratch.path("out")) == before);
}
