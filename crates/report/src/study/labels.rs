//! A study under the names that its layout gives to methods, estimands, factors and levels.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use survlab_core::suggest;
use survlab_core::summary::{Layout, Level, StudySummary};

/// The study as it is shown, and a sentence for each label that could not be used.
pub(super) fn relabelled(study: &StudySummary) -> (Cow<'_, StudySummary>, Vec<String>) {
    if study.layout.labels.is_empty() {
        return (Cow::Borrowed(study), Vec::new());
    }
    let mut shown = study.clone();
    let mut labeller = Labeller {
        labels: &study.layout.labels,
        known: BTreeSet::new(),
        unmet: Vec::new(),
    };
    let StudySummary {
        methods,
        factors,
        scenarios,
        layout,
        design,
        ..
    } = &mut shown;

    let names = methods.iter_mut();
    labeller.rename(
        names.flat_map(|it| [&mut it.label].into_iter().chain(&mut it.reference)),
        &[],
    );
    let results = scenarios.iter_mut().flat_map(|it| &mut it.performance);
    labeller.rename(
        results
            .map(|it| &mut it.estimand)
            .chain(&mut layout.estimands),
        &[],
    );
    let placed = layout.rows.iter_mut().chain(&mut layout.columns);
    let names = (factors.iter_mut())
        .chain(methods.iter_mut().flat_map(|it| &mut it.ignores))
        .chain(design.iter_mut().map(|it| &mut it.0))
        .chain(placed.filter(|name| !Layout::WORDS.contains(&name.as_str())));
    labeller.rename(names, &Layout::WORDS);
    labeller.rename(scenarios.iter_mut().flat_map(|it| &mut it.name), &[]);
    for factor in 0..factors.len() {
        let levels = scenarios
            .iter_mut()
            .filter_map(|it| match &mut it.levels[factor] {
                Level::Text(text) => Some(text),
                _ => None,
            });
        labeller.rename(levels, &[]);
    }

    let Labeller {
        labels,
        known,
        mut unmet,
    } = labeller;
    unmet.extend(
        labels
            .keys()
            .filter(|name| !known.contains(*name))
            .map(|name| {
                let hint = suggest(name, known.iter().map(String::as_str));
                format!(
                    "[report] has a label for `{name}`, which names nothing in the study; {hint}"
                )
            }),
    );
    (Cow::Owned(shown), unmet)
}

struct Labeller<'a> {
    labels: &'a BTreeMap<String, String>,
    known: BTreeSet<String>,
    unmet: Vec<String>,
}

impl Labeller<'_> {
    /// Renames every mention of some things of one kind, unless two would then share a name, or
    /// one would have a `reserved` name: their figures could not be told apart.
    fn rename<'a>(&mut self, mentions: impl Iterator<Item = &'a mut String>, reserved: &[&str]) {
        let mentions: Vec<&mut String> = mentions.collect();
        let names: BTreeSet<&str> = mentions.iter().map(|name| name.as_str()).collect();
        self.known.extend(names.iter().map(|&name| name.to_owned()));
        let mut taken: BTreeSet<&str> = reserved.iter().copied().collect();
        let mut labels = names
            .iter()
            .map(|&name| self.labels.get(name).map_or(name, |it| it));
        if let Some(label) = labels.find(|label| !taken.insert(label)) {
            if self.labels.values().any(|it| it == label) {
                self.unmet.push(format!(
                    "The label `{label}` would name two things, so the labels of their kind are not used."
                ));
            }
            return;
        }
        for name in mentions {
            if let Some(label) = self.labels.get(name) {
                name.clone_from(label);
            }
        }
    }
}
