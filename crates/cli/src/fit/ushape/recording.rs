//! How finely the biomarker is recorded, and whether that limits the critical point.

use serde_json::json;
use survlab_estimate::ushape::Resolution;
use survlab_report::Format;

use super::findings::Findings;
use crate::fit::output::Output;

const STEP: Format = Format::Significant(2);

pub fn report(
    output: &mut Output,
    findings: &Findings<'_>,
    resolution: &Resolution,
    jittered: bool,
) {
    let (name, distinct) = (
        &findings.sample.subjects.biomarker_name,
        resolution.distinct(),
    );
    let mut text = format!("`{name}` has {distinct} different values.");
    let mut steps = vec![None; findings.questions.at.groups()];
    for (group, point) in findings.critical_points() {
        let (step, within) = (resolution.step_near(point.estimate), findings.within(group));
        steps[group] = Some(step);
        text += &format!(
            " Near the critical point{within} they are {} apart.",
            STEP.show(step)
        );
        if !jittered && point.se.is_some_and(|se| step > 2.0 * se) {
            output.warnings.push(format!(
                "`{name}` is recorded in steps of {}, more than twice the standard error of the \
                 critical point{within}, so the interval may be too narrow; refit with --jitter to \
                 see how much the rounding matters",
                STEP.show(step)
            ));
        }
    }
    if jittered {
        text += " Before the fit, each was moved at random by up to half its step.";
    } else if 10 * distinct < findings.sample.subjects.rows() {
        text += " The method takes it to be continuous; --jitter refits with the ties spread out.";
    }
    output.say(text);
    output.set("biomarker", json!({ "distinct": distinct, "steps": steps }));
}
