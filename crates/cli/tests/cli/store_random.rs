//! Edits, shards, kills and damage in a seeded random order.

use std::fs;
use std::process::Stdio;
use std::time::Duration;

use rand::RngExt;
use rand::seq::IndexedRandom;
use survlab_core::{Stream, StreamKey};

use crate::harness::Scratch;
use crate::resume::chunks;
use crate::store::files;

const OWN: [&str; 4] = [
    "notes.txt",
    "tables/mine.csv",
    "plots/mine.svg",
    "chunks/mine",
];
const RUN: [&str; 3] = ["run", "study.toml", "--out=out"];

/// Writes one of the study's files, in one of a few forms.
fn edit(scratch: &Scratch, file: usize, random: &mut Stream) {
    let mut pick = |choices: &[&'static str]| *choices.choose(random).unwrap();
    match file {
        0 => scratch.write(
            "study.toml",
            format!(
                "{}\n[design]\nfamily = 'trial'\nbaseline = 'exponential(1)'\nn = {}\n\
                 [methods.{}\n[methods.mine]\nmethod = 'python'\nfile = 'm.py'\ncommand = 'python3 -S'",
                pick(&["replications = 30", "replications = 45", "seed = 1\nreplications = 30"]),
                pick(&["20", "[20, 30]", "[30, 20]"]),
                pick(&["cox]", "log-rank]", "cox]\nreference = 'mine'"]),
            ),
        ),
        // One helper is loaded with the file, and the other only by some fits.
        1 => scratch.write(
            "m.py",
            format!(
                "import time, early\ndef fit(d):\n time.sleep(0.005)\n x = d['time'][0]\n \
                 if x > 3: raise ValueError\n if x > 1:\n  import late\n  x += late.K\n \
                 return dict(x={} * x + early.K)",
                pick(&["1", "2"])
            ),
        ),
        2 => scratch.write("early.py", pick(&["K = 1", "K = 2"])),
        _ => scratch.write("late.py", pick(&["K = 10", "K = 20", "K = 30"])),
    }
}

/// Deletes, cuts or alters one of survlab's files. Each kind is as likely as any other.
fn damage(scratch: &Scratch, random: &mut Stream) {
    let kinds = [
        "study.json",
        "tables.json",
        "sources/",
        ".chunk",
        "summary",
        "tables/",
    ];
    let kind = kinds.choose(random).unwrap();
    let mut all = Vec::from_iter(files(&scratch.path("out")));
    all.retain(|(path, bytes)| {
        let name = path.to_str().unwrap();
        name.contains(kind)
            && !name.contains("previous")
            && !OWN.contains(&name)
            && !bytes.is_empty()
    });
    let Some((name, mut bytes)) = all.choose(random).cloned() else {
        return;
    };
    // The start of a record says which format it has, and another is rightly refused.
    let at = random.random_range(bytes.len() / 10..bytes.len());
    let path = scratch.path("out").join(name);
    match random.random_range(0..3) {
        0 => return fs::remove_file(path).unwrap(),
        1 => bytes.truncate(at),
        _ => bytes[at] ^= 1,
    }
    fs::write(path, bytes).unwrap();
}

/// Starts `survlab`, and after a moment kills it or edits a file under it.
fn disturb(scratch: &Scratch, words: &[&str], random: &mut Stream) {
    let mut command = scratch.command(words);
    let log = fs::File::create(scratch.path("log")).unwrap();
    let mut child = command.stdout(Stdio::null()).stderr(log).spawn().unwrap();
    std::thread::sleep(Duration::from_millis(random.random_range(0..600)));
    let mut allowed = vec![Some(0), Some(2)];
    match random.random_range(0..3) {
        0 => edit(scratch, random.random_range(1..4), random),
        1 => {
            child.kill().unwrap();
            allowed.push(cfg!(windows).then_some(1));
        }
        _ => {}
    }
    let code = child.wait().unwrap().code();
    assert!(allowed.contains(&code), "{code:?}: {}", scratch.read("log"));
}

#[test]
#[ignore = "needs Python"]
fn whatever_befalls_a_study_its_tables_are_those_of_a_fresh_run() {
    let seed = std::env::var("SURVLAB_TEST_SEED").map_or(1, |it| it.parse().unwrap());
    let random = &mut StreamKey::new(seed).stream();
    let scratch = Scratch::new();
    (0..4).for_each(|file| edit(&scratch, file, random));
    scratch.run(&RUN);
    OWN.iter()
        .for_each(|name| scratch.write(&format!("out/{name}"), name));

    for round in 0..12 {
        for _ in 0..6 {
            let shard = format!("--shard={}/3", random.random_range(1..=3));
            match random.random_range(0..10) {
                0..3 => edit(&scratch, random.random_range(0..4), random),
                3..6 => damage(&scratch, random),
                6..8 => disturb(&scratch, &[&RUN[..], &[&shard]].concat(), random),
                8 => disturb(&scratch, &RUN, random),
                _ => disturb(&scratch, &["tables", "out"], random),
            }
        }
        let fresh = format!("fresh{round}");
        let printed = scratch.run(&["run", "study.toml", "--out", &fresh]).stdout;
        assert_eq!(scratch.run(&RUN).stdout, printed, "round {round}");
        let resumed = files(&scratch.path("out"));
        for (name, content) in files(&scratch.path(&fresh)) {
            let is_table = !name.starts_with("chunks") && name.extension() != Some("json".as_ref());
            assert!(
                !is_table || resumed.get(&name) == Some(&content),
                "round {round}: {name:?}"
            );
        }
        for name in OWN {
            assert_eq!(scratch.read(&format!("out/{name}")), name);
        }
    }
    scratch.run(&["tables", "out"]);
    let cells = chunks(&scratch, "out");
    assert!(cells.windows(2).all(|it| it[0].parent() != it[1].parent()));
}
