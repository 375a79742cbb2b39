//! Seeded output, pinned: other bits need another numerics version, or stored fits would mix
//! with new ones.
//!
//! `testdata/pinned/` has a small study of each family, and `digests.txt` a line for each family
//! and method. After raising a version, `just pin` rewrites that file. It never changes the
//! digest of a version that is already there; after editing a study, delete its family's lines.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use survlab_runner::catalogue::{FamilyEntry, families};
use survlab_runner::{Overrides, Study, replay};
use xxhash_rust::xxh3::xxh3_64;

const PINNED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata/pinned");

/// The bits of these are the user's own.
const OUTSIDE: [&str; 2] = ["r", "python"];

/// Every number of the family's study, under the name and versions that it depends on.
fn outputs(family: &FamilyEntry) -> BTreeMap<String, String> {
    let path = Path::new(PINNED).join(format!("{}.toml", family.name));
    let study = Study::load(&path, &Overrides::default()).unwrap();
    let (plan, empty) = (study.plan().unwrap(), tempfile::tempdir().unwrap());
    let design = format!("{} {}", family.name, family.version);
    let mut outputs = BTreeMap::new();
    for entry in family
        .methods
        .iter()
        .filter(|it| !OUTSIDE.contains(&it.name))
    {
        let (mut samples, mut fits) = (String::new(), String::new());
        let methods = plan.outline.methods.iter().enumerate();
        for (method, _) in methods.filter(|(_, it)| it.method == entry.name) {
            samples.clear();
            for (scenario, outline) in plan.outline.scenarios.iter().enumerate() {
                for rep in 0..plan.target.replications {
                    let fit = replay(&study, empty.path(), scenario, method, rep).unwrap();
                    write!(samples, "{:?}{:?}", outline.facts, fit.data.unwrap()).unwrap();
                    let failure = fit.records.as_ref().err();
                    assert!(
                        failure.is_none_or(|reason| !reason.contains("panic")),
                        "{}: {failure:?}",
                        entry.name
                    );
                    for (name, it) in fit.records.unwrap_or_default() {
                        let numbers =
                            [it.truth, it.estimate, it.se, it.lower, it.upper, it.p_value];
                        write!(fits, "{name}{numbers:?}{:?}", it.status).unwrap();
                    }
                }
            }
        }
        assert!(
            !fits.is_empty(),
            "{} has no fit of {}",
            path.display(),
            entry.name
        );
        outputs.insert(design.clone(), samples);
        outputs.insert(format!("{design} {} {}", entry.name, entry.version), fits);
    }
    outputs
}

#[test]
fn bits_change_only_with_their_numerics_version() {
    let file = Path::new(PINNED).join("digests.txt");
    let stored = std::fs::read_to_string(&file).unwrap();
    let pinned: BTreeMap<&str, &str> = stored
        .lines()
        .filter_map(|it| it.rsplit_once(' '))
        .collect();
    let (mut current, mut changed) = (String::new(), Vec::new());
    for (version, output) in families().iter().flat_map(outputs) {
        let digest = format!("{:016x}", xxh3_64(output.as_bytes()));
        writeln!(current, "{version} {digest}").unwrap();
        if pinned
            .get(version.as_str())
            .is_some_and(|old| *old != digest)
        {
            changed.push(version);
        }
    }
    assert!(
        changed.is_empty(),
        "these give other bits; raise their versions: {changed:?}"
    );
    match std::env::var_os("SURVLAB_PIN") {
        Some(_) => std::fs::write(&file, current).unwrap(),
        None => assert_eq!(current, stored, "a version is not pinned; run `just pin`"),
    }
}
