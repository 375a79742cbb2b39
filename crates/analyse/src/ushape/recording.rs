//! How finely the biomarker is recorded, and whether that limits the critical point.

use survlab_estimate::ushape::Resolution;
use survlab_report::Format;

use super::page::Fitted;
use crate::findings::Draft;

const STEP: Format = Format::Significant(2);

/// How finely the biomarker is recorded.
#[derive(Debug, serde::Serialize)]
pub struct Recording {
    /// The number of distinct values of the biomarker.
    pub distinct: usize,
    /// The gap between neighbouring values near each group's critical point, where one is reported.
    pub steps: Vec<Option<f64>>,
}

pub fn report(
    draft: &mut Draft,
    fitted: &Fitted<'_>,
    resolution: &Resolution,
    jittered: bool,
) -> Recording {
    let (name, distinct) = (
        &fitted.sample.subjects().biomarker_name,
        resolution.distinct(),
    );
    let mut text = format!("`{name}` has {distinct} different values.");
    let mut steps = vec![None; fitted.questions.at.groups()];
    for (group, point) in fitted.critical_points() {
        let (step, within) = (resolution.step_near(point.estimate), fitted.within(group));
        steps[group] = Some(step);
        text += &format!(
            " Near the critical point{within} they are {} apart.",
            STEP.show(step)
        );
        if !jittered && point.se.is_some_and(|se| step > 2.0 * se) {
            draft.warnings.push(format!(
                "`{name}` is recorded in steps of {}, more than twice the standard error of the \
                 critical point{within}, so the interval may be too narrow; refit with --jitter to \
                 see how much the rounding matters",
                STEP.show(step)
            ));
        }
    }
    if jittered {
        text += " Before the fit, each was moved at random by up to half its step.";
    } else if 10 * distinct < fitted.sample.subjects().rows() {
        text += " The method takes it to be continuous; --jitter refits with the ties spread out.";
    }
    draft.say(text);
    Recording { distinct, steps }
}
