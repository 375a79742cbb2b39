//! Sentences that say why estimands have no true value.

use survlab_core::distinct;

use crate::Plan;

/// The most estimands or scenarios that a sentence names.
const MOST_NAMED: usize = 6;

impl Plan {
    /// A sentence for each reason why estimands have no truth, or a doubtful one. It names the
    /// estimands, and the scenarios by their numbers from 1.
    pub fn notes_on_truths(&self) -> Vec<String> {
        let mut remarks: Vec<(String, Vec<String>)> = Vec::new();
        for (scenario, estimands) in self.estimands.iter().enumerate() {
            for note in distinct(
                estimands
                    .iter()
                    .filter_map(|estimand| estimand.note.as_ref()),
            ) {
                let noted = estimands
                    .iter()
                    .filter(|estimand| estimand.note.as_ref() == Some(note));
                let names = abridged(
                    noted
                        .clone()
                        .map(|estimand| format!("`{}`", estimand.name))
                        .collect(),
                );
                let remark = match noted.clone().all(|estimand| estimand.truth.is_none()) {
                    true => format!("there is no true value of {names}: {note}"),
                    false => format!("take care with the true value of {names}: {note}"),
                };
                let number = (scenario + 1).to_string();
                match remarks.iter_mut().find(|(known, _)| *known == remark) {
                    Some((_, scenarios)) => scenarios.push(number),
                    None => remarks.push((remark, vec![number])),
                }
            }
        }
        let sentence = |(remark, scenarios): (String, Vec<String>)| {
            let plural = if scenarios.len() > 1 { "s" } else { "" };
            format!("In scenario{plural} {}, {remark}.", abridged(scenarios))
        };
        let of_methods = self.outline.methods.iter().flat_map(|method| {
            let reasons = distinct(method.without_truth.iter().map(|(_, reason)| reason));
            reasons.into_iter().map(move |reason| {
                let own = method.without_truth.iter().filter(|(_, own)| own == reason);
                let names = abridged(own.map(|(name, _)| format!("`{name}`")).collect());
                format!("`{}` has no true value of {names}: {reason}.", method.label)
            })
        });
        remarks
            .into_iter()
            .map(sentence)
            .chain(of_methods)
            .collect()
    }
}

/// The first few `items` with commas between them, and a count of the rest.
fn abridged(items: Vec<String>) -> String {
    match items.len() {
        ..=MOST_NAMED => items.join(", "),
        all => format!(
            "{} and {} more",
            items[..MOST_NAMED].join(", "),
            all - MOST_NAMED
        ),
    }
}
