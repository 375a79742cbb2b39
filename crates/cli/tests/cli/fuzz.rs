//! Mutated study files: each is accepted or refused, and none panics.
//!
//! `SURVLAB_FUZZ_CASES=1000000 cargo test --release mutated` searches further.

use rand::RngExt;
use rand::seq::IndexedRandom;
use survlab_core::{Stream, StreamKey};
use survlab_runner::{Error, Overrides, Study};

use crate::harness::repository;

#[rustfmt::skip]
const VALUES: [&str; 30] = [
    "0", "1", "2", "-1", "0.5", "0.999999", "1e308", "-1e308", "1e-320", "nan", "0x10",
    "9223372036854775808", "true", "1979-05-27", "\"\"", "\"x1\"", "'''\né'''", "\"1/0\"",
    "\"t(0.01)\"", "\"normal(800, 1)\"", "\"\\u0000(\"", "\"truth\"", "[]", "[[]]", "[1, [2]]",
    "[1, 2]", "{}", "{ a = 1 }", "[{ x1 = \"1\" }, {}]", "{ \"a.b\" = [1, 2] }",
];
#[rustfmt::skip]
const PIECES: [&str; 14] = [
    "[", "]", "{", "\"", "=", ".", ",", "\n", "\r", "\t", "é", "\u{feff}", "\n[[scenarios]]\n",
    "\nprecision.bias = 0.1\n",
];

fn mutate(text: &str, all_lines: &[&str], stream: &mut Stream) -> String {
    let mut lines: Vec<String> = text.split('\n').map(str::to_owned).collect();
    let index = stream.random_range(0..lines.len());
    let line = &mut lines[index];
    let at = line.floor_char_boundary(stream.random_range(0..=line.len()));
    match stream.random_range(0..6) {
        0 => line.truncate(at),
        1 => line.insert_str(at, PIECES.choose(stream).unwrap()),
        2 => line.push_str(&format!("\n{}", all_lines.choose(stream).unwrap())),
        3 => line.clear(),
        _ => {
            let key = line.split('=').next().unwrap_or_default();
            *line = format!("{key}= {}", VALUES.choose(stream).unwrap());
        }
    }
    lines.join("\n")
}

#[test]
fn a_mutated_study_is_accepted_or_refused_with_its_place() {
    let folders = ["configs", "configs/literature", "configs/methods"]
        .map(|it| std::fs::read_dir(repository(it)));
    let mut studies: Vec<String> = folders
        .into_iter()
        .flat_map(Result::unwrap)
        .map(|file| file.unwrap().path())
        .filter(|path| path.extension().is_some_and(|it| it == "toml"))
        .map(|path| std::fs::read_to_string(path).unwrap())
        .collect();
    studies.sort();
    // Beside the R files that some of the studies name.
    let path = repository("configs/literature/study.toml");
    let all_lines: Vec<&str> = studies.iter().flat_map(|study| study.lines()).collect();
    let cases = std::env::var("SURVLAB_FUZZ_CASES").map_or(3000, |count| count.parse().unwrap());
    let mut accepted = 0;
    for case in 0..cases {
        let mut stream = StreamKey::new(case).stream();
        let mut text = studies.choose(&mut stream).unwrap().clone();
        for _ in 0..stream.random_range(1..4) {
            text = mutate(&text, &all_lines, &mut stream);
        }
        let outcome = std::panic::catch_unwind(|| {
            let study = Study::parse(&text, &path, &Overrides::default())?;
            // Calibration takes far longer than reading, so only some cases go on to it.
            if case % 40 == 0 {
                study.plan()
            } else {
                Ok(study.uncalibrated_plan())
            }
        });
        match outcome {
            Ok(Ok(_)) => accepted += 1,
            Ok(Err(Error::Input(message))) if message.starts_with("line ") => {}
            other => panic!("case {case} gave {other:?} for\n{text}"),
        }
    }
    assert!(
        (cases / 20..cases / 2).contains(&accepted),
        "{accepted} accepted"
    );
}
