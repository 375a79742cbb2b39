//! The sentences that say what a study's figures rest on.

use std::collections::{BTreeMap, BTreeSet};

use survlab_core::summary::{Measure, MethodInfo, Performance, StudySummary, View};
use survlab_core::{Alternative, suggest};

use super::index::{Entry, StudyIndex};

/// The reasons named under a table. The table of failures has the rest.
const MOST_REASONS: usize = 4;
/// A sentence names no more things than this.
const MOST_NAMED: usize = 12;
/// Longer reasons are cut short; `replications.parquet` has them whole.
const LONGEST_REASON: usize = 240;

pub(super) const UNANSWERED: &str =
    "Power is over all replications: a test with no answer did not reject.";

/// A count with its noun, as in `1 scenario` or `12 scenarios`.
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The names as a list in a sentence, as in `a, b and c`.
pub(super) fn listed(names: impl ExactSizeIterator<Item = String>) -> String {
    let more = names.len().saturating_sub(MOST_NAMED);
    let mut names: Vec<String> = names.take(MOST_NAMED).collect();
    names.extend((more > 0).then(|| format!("{more} more")));
    match names.as_slice() {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => names.concat(),
    }
}

/// The range of the counts, as in `1000` or `200 to 1000`.
fn range(counts: impl Iterator<Item = u64> + Clone) -> String {
    match (counts.clone().min().unwrap_or(0), counts.max().unwrap_or(0)) {
        (least, most) if least == most => most.to_string(),
        (least, most) => format!("{least} to {most}"),
    }
}

pub(super) fn shortened(reason: &str) -> String {
    match reason.char_indices().nth(LONGEST_REASON) {
        Some((end, _)) => format!("{}…", &reason[..end]),
        None => reason.to_owned(),
    }
}

/// The size of the study, and how much of it an unfinished run holds.
pub(super) fn size(study: &StudySummary) -> String {
    let scenarios = study.scenarios.iter();
    let replications = range(scenarios.clone().map(|scenario| scenario.replications));
    let plural = if replications == "1" { "" } else { "s" };
    let mut text = format!(
        "{}, {}, {replications} replication{plural} per scenario",
        counted(study.scenarios.len(), "scenario"),
        counted(study.methods.len(), "method"),
    );
    text += &study
        .seed
        .map_or(".".into(), |seed| format!(", seed {seed}."));
    let done: u64 = scenarios.clone().map(|it| it.replications).sum();
    let planned: u64 = scenarios.map(|scenario| scenario.planned).sum();
    if done < planned {
        text += &format!(" This run is unfinished: it holds {done} of {planned} replications.");
    }
    text
}

/// A sentence for each thing that the layout asks for and the results lack. Only the results can show this, since a method
/// in R or Python may give any estimand.
pub(super) fn unmet_wishes(index: &StudyIndex) -> Vec<String> {
    let layout = &index.study.layout;
    if index.entries.is_empty() {
        return Vec::new();
    }
    let is_unknown = |name: &&String| !index.estimands.contains(&name.as_str());
    let unknown = layout.estimands.iter().filter(is_unknown).map(|name| {
        let hint = suggest(name, index.estimands.iter().copied());
        format!("[report] asks for the estimand `{name}`, which no method gave; {hint}")
    });
    let is_had = |&measure: &Measure| (0..index.shown_estimands).any(|at| index.has(at, measure));
    let is_empty = !index.measures().iter().any(is_had);
    let empty =
        is_empty.then(|| "No method has any of the measures that [report] asks for.".into());
    let shown: BTreeSet<usize> = index.shown().map(|e| e.performance.method).collect();
    let mut hidden: BTreeMap<usize, BTreeSet<usize>> = BTreeMap::new();
    for entry in &index.entries {
        let method = entry.performance.method;
        if !shown.contains(&method) {
            hidden.entry(method).or_default().insert(entry.estimand);
        }
    }
    let hidden = hidden.into_iter().map(|(method, given)| {
        format!(
            "{} is left out, since it gives none of the estimands that [report] lists. To show it, add one of {} to `estimands`.",
            index.study.methods[method].marked_label(),
            listed(given.iter().map(|&at| format!("`{}`", index.estimands[at])))
        )
    });
    unknown.chain(empty).chain(hidden).collect()
}

/// The notes for a table of these results.
pub(super) fn under_table(index: &StudyIndex, entries: &[Entry]) -> Vec<String> {
    let study = index.study;
    let scenarios = entries.iter().map(|entry| &study.scenarios[entry.scenario]);
    let mut size = range(scenarios.clone().map(|scenario| scenario.replications));
    if scenarios.clone().any(|s| s.replications < s.planned) {
        size += &format!(" of the {} planned", range(scenarios.map(|s| s.planned)));
    }
    let failures = failures(index, entries);
    let mut notes = vec![format!("Replications: {size}. {failures}")];
    let warnings = commonest(index, entries, |it| &it.warnings);
    notes.extend(
        warnings.map(|it| format!("Fits that gave a warning are included. Warnings: {it}.")),
    );

    let methods: BTreeSet<usize> = entries.iter().map(|e| e.performance.method).collect();
    let methods = || methods.iter().map(|&method| &study.methods[method]);
    let is_shown = |measure: Measure| {
        let has_it = |entry: &Entry| entry.performance.figure(measure).is_some();
        index.measures().contains(&measure) && entries.iter().any(has_it)
    };
    let mut remarks = Vec::new();
    if is_shown(Measure::Eff) || is_shown(Measure::RelativePrecision) {
        remarks.extend(references(study, methods()));
    }
    for &measure in index.measures() {
        let fewer = entries.iter().filter_map(|entry| {
            let figure = entry.performance.figure(measure)?;
            (figure.n_used < entry.performance.n_ok).then_some(figure.n_used)
        });
        if let Some(fewest) = fewer.min() {
            let label = measure.label();
            remarks.push(format!(
                "{label} is based on as few as {fewest} of the replications."
            ));
        }
    }
    if is_shown(Measure::Power) {
        remarks.extend(rejections(study, entries));
    }
    remarks.extend(missing_truths(study, entries));
    if is_shown(Measure::Power) && is_shown(Measure::PowerAnswered) {
        remarks.push(format!(
            "{UNANSWERED} Power if answered leaves those replications out."
        ));
    }
    let is_chance = |entry: &Entry| index.is_chance_of_stopping(&entry.performance.estimand);
    if is_shown(Measure::Mean) && entries.iter().any(is_chance) {
        remarks.push(
            "The mean of efficacy@k or futility@k is the chance of stopping at look k for that \
             reason."
                .into(),
        );
    }
    if methods().any(|method| method.oracle) {
        remarks.push("An oracle is given a true value that a real analysis would not know.".into());
    }
    notes.extend((!remarks.is_empty()).then(|| remarks.join(" ")));
    notes
}

/// What the figures of a view are, unless they are a method's own.
pub(super) fn meaning(view: View) -> Option<&'static str> {
    match view {
        View::Own => None,
        View::Common => Some(
            "The methods failed in different replications, so each measure here uses only the \
             replications in which every method has a result. These are often the easier samples.",
        ),
        View::Paired => Some(
            "Each figure is the method's value minus that of its reference method, over the \
             replications in which both have a result; power uses all replications. Differences of \
             percentages are in percentage points.",
        ),
    }
}

/// The notes for a table of these results in a view that compares methods.
pub(super) fn under_comparison(index: &StudyIndex, view: View, entries: &[Entry]) -> Vec<String> {
    let shown = entries.iter().flat_map(|entry| {
        let measures = index.measures().iter();
        let measures = measures.filter(move |&&it| index.shows(entry.performance, view, it));
        measures.filter_map(move |&it| entry.performance.figure_in(view, it))
    });
    let used = range(shown.clone().map(|figure| figure.n_used));
    let mut sentences = vec![format!("Replications: {used}.")];
    sentences.extend(meaning(view).map(String::from));
    if view == View::Paired || shown.clone().any(|it| it.measure.is_relative()) {
        let methods: BTreeSet<usize> = entries.iter().map(|e| e.performance.method).collect();
        let methods = methods.iter().map(|&method| &index.study.methods[method]);
        sentences.extend(references(index.study, methods));
    }
    vec![sentences.join(" ")]
}

/// Which method each of `methods` is compared with.
pub(super) fn references<'a>(
    study: &StudySummary,
    methods: impl Iterator<Item = &'a MethodInfo>,
) -> Vec<String> {
    let mut compared: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for method in methods {
        if let Some(label) = &method.reference {
            let reference = study.methods.iter().find(|other| other.label == *label);
            let reference = reference.map_or(label.clone(), MethodInfo::marked_label);
            let label = method.marked_label();
            compared.entry(reference).or_default().push(label);
        }
    }
    let sentence = |(reference, methods): (String, Vec<String>)| {
        let methods = listed(methods.into_iter());
        format!("The reference for {methods} is {reference}.")
    };
    compared.into_iter().map(sentence).collect()
}

/// What decided the rejections behind the powers of `entries`.
fn rejections(study: &StudySummary, entries: &[Entry]) -> Vec<String> {
    let tests = entries.iter().map(|entry| entry.performance);
    let tests = tests.filter(|it| it.figure(Measure::Power).is_some());
    let (of_families, tests): (Vec<&Performance>, Vec<_>) =
        tests.partition(|test| study.methods[test.method].method == MethodInfo::HYPOTHESES);
    let (bounded, others): (Vec<&Performance>, Vec<_>) =
        tests.into_iter().partition(|it| it.is_decided_by_bounds);
    let side = match study.alternative() {
        Alternative::TwoSided => "on either side",
        Alternative::Benefit => "on the side of benefit",
        Alternative::Harm => "on the side of harm",
        Alternative::Less => "on the side \"less\", which for a trial's effects is benefit",
        Alternative::Greater => "on the side \"greater\", which for a trial's effects is harm",
    };
    let (mut sentences, alpha) = (Vec::new(), study.alpha);
    if let Some(trial) = bounded.first() {
        let name = &trial.estimand;
        sentences.push(format!(
            "The power of {name} is the share of trials that crossed an efficacy bound, {side}."
        ));
    }
    for method in survlab_core::distinct(of_families.iter().map(|test| test.method)) {
        let family = &study.methods[method];
        let procedure = family.options.iter().find(|(key, _)| key == "procedure");
        let procedure = procedure
            .map_or("with no adjustment for multiplicity".into(), |(_, name)| {
                format!("under the procedure \"{name}\"")
            });
        sentences.push(format!(
            "For {}, power is the share of trials that reject any of its hypotheses, all of them, \
             or the one named, {procedure}.",
            family.marked_label()
        ));
    }
    let subject = if sentences.is_empty() {
        "Power"
    } else {
        "Any other power"
    };
    sentences.extend(others.first().map(|_| match study.alternative() {
        Alternative::TwoSided => {
            format!("{subject} is the share of two-sided p-values below {alpha}.")
        }
        _ => format!("{subject} is the share of one-sided p-values below {alpha}, {side}."),
    }));
    sentences
}

/// Why methods have no truth for the estimands of `entries`, where they have said why.
fn missing_truths(study: &StudySummary, entries: &[Entry]) -> Vec<String> {
    let (with, without): (Vec<_>, Vec<_>) = entries
        .iter()
        .map(|it| it.performance)
        .partition(|it| it.truth.is_some());
    let with_truth: BTreeSet<usize> = with.iter().map(|it| it.method).collect();
    let mut subjects: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
    for performance in without {
        let (method, name) = (&study.methods[performance.method], &performance.estimand);
        let at_any_look = name.rsplit_once('@').map_or(&**name, |(name, _)| name);
        if let Some((_, reason)) = method
            .without_truth
            .iter()
            .find(|(own, _)| own == at_any_look)
        {
            subjects.entry(reason).or_default().insert(
                match with_truth.contains(&performance.method) {
                    true => format!("{} ({at_any_look})", method.marked_label()),
                    false => method.marked_label(),
                },
            );
        }
    }
    let sentence = |(reason, subjects): (&str, BTreeSet<String>)| {
        format!(
            "There is no true value for {}: {reason}.",
            listed(subjects.into_iter())
        )
    };
    subjects.into_iter().map(sentence).collect()
}

/// Whether any fit behind `entries` failed or was flagged, for any of its estimands, and the
/// commonest reasons.
fn failures(index: &StudyIndex, entries: &[Entry]) -> String {
    let lost = |entry: &Entry| entry.performance.n_failed + entry.performance.n_flagged;
    let fits: BTreeSet<_> = entries
        .iter()
        .map(|it| (it.scenario, it.performance.method))
        .collect();
    let is_behind = |entry: &&Entry| fits.contains(&(entry.scenario, entry.performance.method));
    let behind = Vec::from_iter(index.entries.iter().filter(is_behind).copied());
    let reasons = commonest(index, &behind, |it| &it.reasons);
    if entries.iter().all(|entry| lost(entry) == 0) {
        return reasons.map_or(super::solved::no_failures(index).into(), |reasons| {
            format!(
                "No estimate in this table failed or was flagged, but others of the same fits did. \
                 Reasons: {reasons}."
            )
        });
    }
    let has_power = |entry: &Entry| index.shows(entry.performance, View::Own, Measure::Power);
    let has_power = index.measures().contains(&Measure::Power) && entries.iter().any(has_power);
    let mut text = format!(
        "Failed and flagged fits are counted, and left out of the figures{}.",
        if has_power { " other than power" } else { "" }
    );
    if let Some(reasons) = reasons {
        text += &format!(" Reasons: {reasons}.");
    }
    text
}

/// The commonest of the messages that `of` counts, each with its method; `None` if there is none.
fn commonest(
    index: &StudyIndex,
    entries: &[Entry],
    of: fn(&Performance) -> &Vec<(String, u64)>,
) -> Option<String> {
    // A fit that fails does so for each of its estimands, and is counted once.
    let mut in_scenario: BTreeMap<(usize, &str, usize), u64> = BTreeMap::new();
    for entry in entries {
        for (reason, count) in of(entry.performance) {
            let key = (entry.performance.method, reason.as_str(), entry.scenario);
            let most = in_scenario.entry(key).or_default();
            *most = (*most).max(*count);
        }
    }
    let mut totals: BTreeMap<(usize, &str), u64> = BTreeMap::new();
    for ((method, reason, _), count) in in_scenario {
        *totals.entry((method, reason)).or_default() += count;
    }
    let mut totals: Vec<_> = totals.into_iter().collect();
    totals.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let reason = |&((method, reason), count): &((usize, &str), u64)| {
        let method = index.study.methods[method].marked_label();
        format!("{method}: {} ({count})", shortened(reason))
    };
    let mut reasons: Vec<String> = totals.iter().take(MOST_REASONS).map(reason).collect();
    if totals.len() > MOST_REASONS {
        reasons.push(format!("and {} more", totals.len() - MOST_REASONS));
    }
    (!reasons.is_empty()).then(|| reasons.join("; "))
}
