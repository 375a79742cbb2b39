//! The sentences and tables of a cure fit.

use survlab_core::Estimate;
use survlab_estimate::cure::{
    CureEvidence, CureFit, CureOptions, Doubt, FollowUp, LikelihoodRatio, OriginMethod, Tail,
};
use survlab_report::{Cell, Format, Table};

use super::patterns::Patterns;
use crate::text::FIGURE;

const SHARE: Format = Format::Percent(1);

/// The first thing to read: whether the data identify a cure fraction, and why.
pub fn headline(fit: &CureFit, options: &CureOptions) -> String {
    let Some(evidence) = fit.evidence() else {
        let model = "This is a Cox model in which nobody is cured.";
        return match fit.doubts().first() {
            Some(doubt) => format!("{model} Do not rely on it: {doubt}."),
            None => model.to_owned(),
        };
    };
    let follow_up = fit.follow_up();
    let (plateau, tests) = (plateau(&follow_up), tests(&evidence));
    let doubts = fit.doubts();
    let reason = match doubts.iter().find(|&&it| it != Doubt::LatencyDiverges) {
        None if follow_up.share() < CureOptions::default().plateau || !evidence.suffices() => {
            return format!(
                "The cure fractions rest on little evidence, and are given only because --plateau was lowered. {plateau}. {tests}."
            );
        }
        None => {
            return format!(
                "Follow-up reaches a plateau, so a cure fraction can be estimated. {plateau}. {tests}."
            );
        }
        Some(_) if follow_up.censored == 0 => "Every subject had the event.".to_owned(),
        Some(Doubt::NoCureFits) => format!(
            "A model in which nobody is cured is not ruled out. {tests}. A cure fraction needs a \
             p-value below {}, both with covariates and without.",
            LikelihoodRatio::LEVEL
        ),
        Some(Doubt::ShortFollowUp) => format!(
            "Follow-up is too short to tell cure from a late event. {plateau}; at least {} should be.",
            SHARE.show(options.plateau)
        ),
        Some(Doubt::IncidenceDiverges) => "The fitted probability of cure runs to 0 or 1, for \
            everyone or for a group in which all or none had the event. The coefficients with \
            huge standard errors show which."
            .to_owned(),
        Some(doubt) => format!("The fit cannot be relied on: {doubt}."),
    };
    format!("These data do not identify a cure fraction, and none is reported. {reason}")
}

fn tests(evidence: &CureEvidence) -> String {
    let test = |ratio: LikelihoodRatio| {
        let (statistic, p) = (
            // A statistic below 1e-4 is only the numerical error of the two maxima.
            FIGURE.show((ratio.statistic * 1e4).round() / 1e4 + 0.0),
            Format::PValue.show(ratio.p_value),
        );
        format!("{statistic} on {} df (p-value {p})", ratio.freedom)
    };
    let stops = evidence.hazard_stops.map_or(String::new(), |ratio| {
        format!(
            ". Without covariates or a cure part the hazard needs {} knots, and the likelihood \
             ratio for a hazard that stops at the last event is {}",
            evidence.knots_without_cure,
            test(ratio)
        )
    });
    format!(
        "The likelihood ratio against a model with no cure part is {}, and with no covariates {}{stops}",
        test(evidence.with_covariates),
        test(evidence.without_covariates)
    )
}

fn plateau(follow_up: &FollowUp) -> String {
    let start = FIGURE.show(follow_up.plateau_start);
    let events = match follow_up.late_events {
        0 => format!("Events may be as late as {start} after the origin"),
        late => format!("All events but at most {late} came within {start} of the origin"),
    };
    format!(
        "{events}, and {} of the {} censored subjects ({}) were followed for longer than that",
        follow_up.on_plateau,
        follow_up.censored,
        SHARE.show(follow_up.share())
    )
}

/// A paragraph on how the model was fitted.
pub fn settings(fit: &CureFit, options: &CureOptions) -> String {
    let origins = match options.method {
        OriginMethod::Turnbull if fit.origins_depend_on_covariates() => {
            "The likelihood is averaged over the estimated distribution of the origins, whose \
             location and spread depend on the covariates"
        }
        OriginMethod::Turnbull => {
            "The likelihood is averaged over the estimated distribution of the origins"
        }
        OriginMethod::Midpoint => "Origins are imputed at their intervals' midpoints",
    };
    let tail = match options.cure && options.tail == Tail::Zero {
        true => "zero",
        false => "linear",
    };
    let errors = match fit.resamples_used() {
        0 => "the information matrix".to_owned(),
        used => format!("{used} of {} bootstrap resamples", options.resamples),
    };
    let knots = fit.knots()[1..].iter().map(|&knot| FIGURE.show(knot));
    format!(
        "{origins}. The baseline has knots at 0, {} and a {tail} tail. Standard errors are from \
         {errors}. Log-likelihood {:.3}.",
        survlab_core::joined(knots, ", "),
        fit.log_likelihood()
    )
}

/// The coefficients of one `part`, `incidence` or `latency`, with their ratios; `None` if it has none.
pub fn ratios(title: &str, part: &str, coefficients: &[Estimate]) -> Option<Table> {
    let ratio = if part == "incidence" {
        "Odds ratio"
    } else {
        "Hazard ratio"
    };
    let headings = [
        "Term",
        "Coefficient",
        "SE",
        ratio,
        "Lower 95%",
        "Upper 95%",
        "p",
    ];
    let mut table = Table::new(title, headings);
    for estimate in coefficients {
        let Some((_, term)) = estimate.name.split_once(':').filter(|(of, _)| *of == part) else {
            continue;
        };
        let mut cells = vec![
            Cell::text(term),
            Cell::number(estimate.estimate, FIGURE),
            Cell::number(estimate.se, FIGURE),
        ];
        // The intercept's exponential is no ratio, but the cure fraction in another form.
        if part != "incidence" || !table.rows.is_empty() {
            let logs = [Some(estimate.estimate), estimate.lower, estimate.upper];
            cells.extend(logs.map(|log| Cell::number(log.map(libm::exp), FIGURE)));
            cells.push(Cell::number(estimate.p_value, Format::PValue));
        }
        table.push(cells);
    }
    if let Some(flag) = coefficients.first().and_then(|it| it.flag.as_ref()) {
        table.note(format!("Do not report these estimates ({flag})."));
    }
    (!table.rows.is_empty()).then_some(table)
}

pub fn cure_fractions(patterns: &Patterns, fractions: &[Estimate]) -> Table {
    let headings = ["Pattern", "Cured", "Lower 95%", "Upper 95%"];
    let mut table = Table::new("Cure fractions", headings);
    for (label, fraction) in patterns.labels.iter().zip(fractions) {
        let figures = [Some(fraction.estimate), fraction.lower, fraction.upper];
        let figures = figures.map(|figure| Cell::number(figure, SHARE));
        table.push([Cell::text(label)].into_iter().chain(figures));
    }
    patterns.notes.iter().for_each(|&note| table.note(note));
    table
}
