//! The win ratio on an ordered list of outcomes, with Finkelstein and Schoenfeld's test.

use survlab_core::formula::Formula;
use survlab_core::options::{Given, OptionError, Options};
use survlab_core::sample::{Purpose, TrialSample};
use survlab_core::{Direction, Failure, Frame, Groups, options, vector};

use super::{Estimator, Fitted, Form, Method, Quantity, Question, Scale, Variance};
use crate::frame::{Response, Role};
use crate::survival::{Endpoint, Influence, Scores, Statistic, WinOptions, WinRatio};

/// With at least this many strata, standard errors come from the variation between strata, which is valid
/// however small each stratum is.
const MANY_STRATA: usize = 30;

const LOG_WIN_RATIO: Quantity = Quantity {
    name: "log_win_ratio",
    label: "win ratio",
    scale: Scale::LogRatio,
    benefit: Some(Direction::Higher),
};

/// The share of pairs that the treated subject wins, less the share that they lose.
const NET_BENEFIT: Quantity = Quantity {
    name: "net_benefit",
    label: "net benefit",
    scale: Scale::Contrast,
    benefit: Some(Direction::Higher),
};

const SHARE_TIED: Quantity = Quantity {
    name: "share_tied",
    label: "share of pairs that tie",
    scale: Scale::Probability,
    benefit: None,
};

pub(super) const METHOD: Method = Method {
    name: "win-ratio",
    version: 1,
    title: "Win ratio",
    about: "Compares each treated subject with each control, on the first of `outcomes` that tells them apart.",
    response: Response::Hierarchy,
    form: Form::Summary,
    extra_roles: &[Role::Treatment, Role::Strata, Role::Weights],
    abilities: &[],
    variance: Variance::Robust,
    quantities: &[LOG_WIN_RATIO, NET_BENEFIT, SHARE_TIED],
    options: WinRatioOptions::keys,
    prepare,
};

options! {
    /// The options of `win-ratio`.
    WinRatioOptions {
        /// The outcomes in order of priority: later(TIME, EVENT) for a censored time, and higher(VALUE) or
        /// lower(VALUE) for a measurement. Each argument is a formula. An optional last argument is a
        /// margin, and a smaller difference does not decide a pair.
        outcomes: Vec<String> = Vec::new(),
    }
}

/// The direction in which one outcome is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Better {
    Later,
    Higher,
    Lower,
}

struct Outcome {
    better: Better,
    /// The formula of the outcome's value and, for a time, the formula of its event.
    formulas: Vec<String>,
    /// The smallest difference that decides a pair.
    margin: f64,
}

struct Hierarchy(Vec<Outcome>);

fn prepare(given: &Given) -> Result<Box<dyn Estimator>, OptionError> {
    const EXAMPLE: &str = "as in later(time, event), lower(admissions/time), higher(score, 5)";
    let refuse = |problem: String| OptionError::new("outcomes", format!("{problem}, {EXAMPLE}"));
    let texts = WinRatioOptions::read(given)?.outcomes;
    if texts.is_empty() {
        return Err(refuse("must list the outcomes in order of priority".into()));
    }
    let list = Formula::parse(&format!("c({})", texts.join(", ")));
    let list = list.map_err(|error| refuse(format!("cannot be read ({error}); write them")))?;
    let items = list.call().map_or(Vec::new(), |(_, items)| items);
    let outcome = |(number, item): (usize, &Formula)| {
        Outcome::read(item).ok_or_else(|| {
            refuse(format!(
                "must say which direction is better for outcome {number}"
            ))
        })
    };
    let outcomes = (1..).zip(&items).map(outcome);
    Ok(Box::new(Hierarchy(outcomes.collect::<Result<_, _>>()?)))
}

impl Outcome {
    fn read(item: &Formula) -> Option<Self> {
        let (name, arguments) = item.call()?;
        let (better, count) = match name {
            "later" => (Better::Later, 2),
            "higher" => (Better::Higher, 1),
            "lower" => (Better::Lower, 1),
            _ => return None,
        };
        let margin = match arguments.get(count..)? {
            [] => 0.0,
            [margin] => margin.evaluate(&Frame::new(1)).ok()?[0],
            _ => return None,
        };
        let formulas = arguments[..count].iter().map(Formula::in_full);
        (margin.is_finite() && margin >= 0.0).then(|| Self {
            formulas: formulas.collect(),
            better,
            margin,
        })
    }
}

impl Estimator for Hierarchy {
    fn compared(&self) -> Vec<String> {
        self.0
            .iter()
            .flat_map(|outcome| outcome.formulas.clone())
            .collect()
    }

    fn fit(&self, sample: &TrialSample, _: &Question<'_>) -> Result<Fitted, Failure> {
        let (Some(treated), Some(columns)) =
            (sample.treatment(), sample.auxiliary(Purpose::Compared))
        else {
            return Err(Failure::new(
                "the win ratio needs two arms and their outcomes",
            ));
        };
        let (mut columns, mut values) = (columns.iter(), Vec::new());
        for outcome in &self.0 {
            let (mut own, mut events) = (
                columns.next().map_or(Vec::new(), |(_, own)| own.to_vec()),
                Vec::new(),
            );
            if let Some((name, status)) = columns.by_ref().take(outcome.formulas.len() - 1).next() {
                if !vector::all(status, |flag| flag == 0.0 || flag == 1.0 || flag.is_nan()) {
                    return Err(Failure(format!(
                        "the event {name} has values other than 0 and 1; write a comparison"
                    )));
                }
                // A time says nothing without its event.
                vector::update(&mut own, status, |time, flag| time + 0.0 * flag);
                events = vector::map(status, |flag| flag == 1.0);
            }
            values.push((own, events));
        }
        let endpoints = self.0.iter().zip(&values).map(|(outcome, (own, events))| {
            let endpoint = match outcome.better {
                Better::Later => Endpoint::time(own, events),
                Better::Higher => Endpoint::higher(own),
                Better::Lower => Endpoint::lower(own),
            };
            endpoint.with_margin(outcome.margin)
        });
        let options = WinOptions {
            strata: sample.strata(),
            weights: sample.weights(),
        };
        let pairs = WinRatio::of(treated, &Vec::from_iter(endpoints), options)?;
        let without_error = |value: f64| Statistic {
            value,
            influence: vec![f64::NAN; treated.len()].into(),
        };
        let log_ratio = pairs
            .log_ratio
            .clone()
            .unwrap_or_else(|_| without_error(f64::NAN));
        let mut statistics = [log_ratio, pairs.net_benefit, without_error(pairs.ties)];
        let has_many =
            |strata: &&Groups| strata.iter().len() >= MANY_STRATA && sample.units().is_none();
        if let Some(strata) = sample.strata().filter(has_many) {
            statistics
                .iter_mut()
                .for_each(|own| pool_within(strata, &mut own.influence));
        }
        let of_harm = statistics[1].influence.times(-1.0);
        let scores = match pairs.test.filter(|_| sample.units().is_none()) {
            Some(test) if test.variance > 0.0 => Scores {
                scores: vec![-test.score],
                covariance: vec![vec![test.variance]],
            },
            _ if pairs.ties == 1.0 => return Err(Failure::new("the outcomes decide no pair")),
            _ => Scores::with_influences(
                vec![-statistics[1].value],
                std::slice::from_ref(&of_harm),
                sample,
            )?,
        };
        let mut fitted = Fitted::of_statistics(statistics, sample);
        fitted
            .flags
            .extend(pairs.log_ratio.err().map(|Failure(reason)| (0, reason)));
        fitted.influence.push(of_harm);
        fitted.scores = Some(scores);
        Ok(fitted)
    }
}

/// Gives each stratum's first row the `influence` of all its rows.
fn pool_within(strata: &Groups, influence: &mut Influence) {
    let totals = strata.totals(&influence.rows);
    influence.rows.fill(0.0);
    (strata.iter().zip(totals)).for_each(|(rows, total)| influence.rows[rows[0]] = total);
}
