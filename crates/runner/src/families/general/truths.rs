//! A trial's automatic truths. A method gets one only for a quantity that it estimates.

use survlab_core::formula::Formula;
use survlab_core::sample::Purpose;
use survlab_core::{Covariates, Frame, Groups, stats};
use survlab_estimate::Projection;
use survlab_estimate::catalogue::{
    Analysis, Estimand, Form, INCIDENCE, LOG_HAZARD_RATIO, LOG_SUBHAZARD_RATIO, LOG_TIME_RATIO,
    RESTRICTED_MEAN, SURVIVAL, TIME_LOST, Target,
};
use survlab_estimate::frame::{Columns, Model, Role};
use survlab_generate::{
    DesignError, EffectScale, Effects, Intervention, Mean, Population, Term, Truth, Truths,
};

const TREATMENT: &str = "treatment";
/// A model counts as correct if it leaves less than this share of the true linear predictor's variance
/// unexplained.
const EXACT: f64 = 1e-16;
/// A model counts as nearly correct, as a spline may be, if it leaves this share unexplained. Its
/// coefficients then shrink by about a thousandth.
const CLOSE: f64 = 1e-3;

const OTHER_OUTCOME: &str =
    "its outcome is not the design's, or its rows or terms depend on the outcome";
const OTHER_MODEL: &str =
    "the model omits part of the design's hazard, or the design's effects are not constant";
const IN_TIME: &str = "its terms change with time; state their coefficients under `truth`";

/// A method's truth for an estimand, or why it has none; `None` leaves the design's.
pub(super) type Automatic = Option<Result<f64, &'static str>>;

/// The model that generates a trial's event times.
pub(super) struct Mechanism {
    pub effects: Effects,
    /// The name of the variable that is the event time.
    pub event_time: String,
    /// Each column's true log hazard ratio and log time ratio, given all the others.
    pub coefficients: Vec<(String, [Option<f64>; 2])>,
    pub censoring_depends_on_arm: bool,
}

/// The subjects whose mean a curve estimates.
#[derive(Default)]
pub(super) struct Subjects {
    /// Each subject's weight, as a formula.
    weight: Option<String>,
    /// The formula that says who is treated; `None` if the design's arms do and the weight does not use
    /// them.
    arm: Option<String>,
}

impl Mechanism {
    /// The truths of `estimands` for one method. `subjects` are some of the population, and
    /// `horizon` is the design's.
    pub fn truths(
        &self,
        design: &dyn Population,
        subjects: impl FnOnce() -> Option<Frame>,
        (model, analysis): (&Model, &Analysis),
        estimands: &[Estimand],
        horizon: Option<f64>,
    ) -> Vec<Automatic> {
        let found = match analysis.method().form {
            Form::Test | Form::Summary => return vec![None; estimands.len()],
            form => subjects().ok_or(OTHER_OUTCOME).and_then(|population| {
                let columns = model.columns(&population).map_err(|_| OTHER_OUTCOME)?;
                let rows = columns.rows.as_ref();
                let population =
                    rows.map_or_else(|| population.clone(), |it| population.select(it));
                let end = end_of_follow_up(model, &columns, &population).ok_or(OTHER_OUTCOME)?;
                let curves = || self.of_curves(design, model, analysis, estimands, horizon);
                if form != Form::Regression {
                    return curves();
                }
                // The strata of an accelerated failure time model share its intercept, and absorb nothing.
                let has_scales = analysis.method().quantities.contains(&LOG_TIME_RATIO);
                let mut columns = columns;
                columns
                    .roles
                    .retain(|(role, _)| !has_scales || *role != Role::Strata);
                let mut found = match model.depends_on_time() {
                    true => vec![Some(Err(IN_TIME)); estimands.len()],
                    false => self.of_regression(model, &columns, &population, end, estimands),
                };
                if analysis.reads_curves() {
                    let curves =
                        curves().unwrap_or_else(|reason| vec![Some(Err(reason)); estimands.len()]);
                    let pairs = found.iter_mut().zip(curves).zip(estimands);
                    for ((own, curve), _) in pairs.filter(|(_, own)| own.quantity.is_of_a_curve()) {
                        *own = curve;
                    }
                }
                Ok(found)
            }),
        };
        let found = found.unwrap_or_else(|reason| vec![Some(Err(reason)); estimands.len()]);
        let quantities = analysis.method().quantities;
        let own = |(estimand, found): (&Estimand, Automatic)| {
            found.filter(|_| {
                quantities.contains(estimand.quantity) || estimand.quantity.is_of_a_curve()
            })
        };
        estimands.iter().zip(found).map(own).collect()
    }

    fn of_curves(
        &self,
        design: &dyn Population,
        model: &Model,
        analysis: &Analysis,
        estimands: &[Estimand],
        usual_horizon: Option<f64>,
    ) -> Result<Vec<Automatic>, &'static str> {
        let horizon = analysis
            .fixed_horizon()
            .ok_or("its horizon depends on the sample")?;
        if model.formula(Role::Entry).is_some() {
            return Err(
                "with delayed entry a curve is conditional on surviving to the first entries",
            );
        }
        let subjects = Subjects::of(model);
        let is_adjusted =
            analysis.method().form == Form::Regression || model.has(Purpose::Propensity);
        if is_adjusted && subjects.arm.is_some() {
            return Err(
                "its arms are adjusted for covariates, and are not the randomised arms of all subjects",
            );
        }
        let is_usual = |estimand: &Estimand| {
            let has_arms = self.coefficients.iter().any(|(name, _)| name == TREATMENT);
            let is_of_everyone = subjects.weight.is_none() && subjects.arm.is_none();
            [SURVIVAL, RESTRICTED_MEAN].contains(estimand.quantity)
                && is_of_everyone
                && has_arms != (estimand.target == Target::Everyone)
                && usual_horizon == Some(horizon)
                && analysis.name(estimand) == estimand.name()
        };
        let wanted = Vec::from_iter(estimands.iter().filter(|it| !is_usual(it)).cloned());
        let values = (self.means(&wanted, horizon, &subjects))
            .and_then(|truths| truths.computed(design))
            .map_err(|_| "too few subjects meet its conditions")?;
        let truth = |estimand: &Estimand| {
            let value = values.iter().find(|value| value.name == estimand.name());
            value.map(|truth| Ok(truth.value))
        };
        Ok(estimands.iter().map(truth).collect())
    }

    /// The truths of those `estimands` that are means over the `subjects`, at `horizon`.
    pub fn means(
        &self,
        estimands: &[Estimand],
        horizon: f64,
        subjects: &Subjects,
    ) -> Result<Truths, DesignError> {
        let (time, term) = (&self.event_time, |text: &str| Term::parse("horizon", text));
        let everyone_in =
            |arm: &str| term(arm).map(|arm| Intervention(vec![(TREATMENT.into(), arm)]));
        let (mut truths, mut differences) = (Vec::new(), Vec::new());
        for estimand in estimands {
            let of = match *estimand.quantity {
                SURVIVAL => format!("{time} > {horizon}"),
                RESTRICTED_MEAN => format!("pmin({time}, {horizon})"),
                INCIDENCE => format!("{time} <= {horizon}"),
                TIME_LOST => format!("pmax({horizon} - {time}, 0)"),
                _ => continue,
            };
            let mut mean = Mean {
                of: term(&of)?,
                weight: subjects.weight.as_deref().map(term).transpose()?,
                set: Intervention::default(),
                minus: None,
                event: None,
            };
            let arm = if estimand.target == Target::Control {
                "0"
            } else {
                "1"
            };
            match (&estimand.target, &subjects.arm) {
                (Target::Everyone | Target::Term(_), _) => {}
                (Target::Difference, None) => {
                    (mean.set, mean.minus) = (everyone_in("1")?, Some(everyone_in("0")?));
                }
                (_, None) => mean.set = everyone_in(arm)?,
                (Target::Difference, Some(_)) => {
                    let [control, treated] = [Target::Control, Target::Treated]
                        .map(|arm| estimand.quantity.of(arm).name());
                    let difference = term(&format!("`{treated}` - `{control}`"))?;
                    differences.push((estimand.name(), Truth::Formula(difference)));
                    continue;
                }
                (_, Some(treated)) => {
                    let weight = subjects.weight.as_deref().unwrap_or("1");
                    mean.weight = Some(term(&format!("{weight}*(({treated}) == {arm})"))?);
                }
            }
            truths.push((estimand.name(), Truth::Population(mean)));
        }
        Ok(Truths([truths, differences].concat()))
    }

    /// The truths of a regression's coefficients. They exist if the method's columns and strata reproduce
    /// the design's hazard.
    fn of_regression(
        &self,
        model: &Model,
        columns: &Columns<'_>,
        population: &Frame,
        end: f64,
        estimands: &[Estimand],
    ) -> Vec<Automatic> {
        let fit = self.projection(columns, population, end);
        let curves = Vec::from_iter(columns.coding.0.iter().filter(|coded| coded.is_curved()));
        let on_knots = Vec::from_iter(curves.iter().flat_map(|coded| coded.names()));
        let truth = |estimand: &Estimand| {
            let Target::Term(name) = &estimand.target else {
                return Err(OTHER_MODEL);
            };
            if on_knots.contains(name) || curves.iter().any(|coded| coded.parts().len() > 1) {
                return Err("the coefficients of ns() and poly() depend on the sample");
            }
            let scale = match *estimand.quantity {
                LOG_HAZARD_RATIO | LOG_SUBHAZARD_RATIO => EffectScale::Hazard,
                LOG_TIME_RATIO => EffectScale::Time,
                _ => {
                    return Err(
                        "the design's effects are not constant on the scale of its coefficients",
                    );
                }
            };
            let listed = self.coefficients.iter().find(|(own, _)| own == name);
            let listed =
                listed.and_then(|(_, truths)| truths[usize::from(scale == EffectScale::Time)]);
            let column = columns
                .regressors
                .names()
                .iter()
                .position(|own| own == name);
            let fitted = fit
                .as_ref()
                .zip(column)
                .and_then(|(fit, at)| fit.coefficient(at, scale));
            let is_exact = fit
                .as_ref()
                .is_some_and(|fit| fit.residual_variance < EXACT);
            let slack = if is_exact { 1e-9 } else { 0.01 };
            match (fitted, listed) {
                (Some(fitted), Some(listed)) if (fitted - listed).abs() < slack => Ok(listed),
                (Some(fitted), _) if is_exact => Ok(fitted),
                _ if name == TREATMENT && self.is_inert(model, population) => Ok(0.0),
                _ => Err(OTHER_MODEL),
            }
        };
        estimands
            .iter()
            .map(|estimand| Some(truth(estimand)))
            .collect()
    }

    /// The true linear predictor as a function of the method's columns, if it is close to being one
    /// throughout the follow-up that the method uses.
    fn projection(&self, columns: &Columns<'_>, population: &Frame, end: f64) -> Option<TrueModel> {
        let (effects, rows) = (&self.effects, population.rows());
        let strata = Groups::new(
            &Vec::from_iter(columns.of(Role::Strata)),
            (0..rows).collect(),
        );
        let values = |term: &Term| term.evaluate_any(population).ok();
        let is_shared = |term: &Term| {
            let agree = |own: &[f64]| {
                strata
                    .iter()
                    .all(|it| it.iter().all(|&row| own[row] == own[it[0]]))
            };
            values(term).is_some_and(|own| agree(&own))
        };
        let mut predictors = vec![values(&effects.effect)?];
        let mut changes = false;
        if let Some(late) = &effects.late {
            let (later, (first, last)) =
                (values(&late.effect)?, stats::range(&values(&late.from)?));
            let start = columns
                .of(Role::Entry)
                .next()
                .map_or(0.0, |it| stats::range(it).0);
            let differs = predictors[0]
                .iter()
                .zip(&later)
                .any(|(a, b)| (a - b).abs() > 1e-9);
            changes = differs && first < end && last > 0.0;
            if start >= last {
                predictors = vec![later];
            } else if changes {
                is_shared(&late.from).then(|| predictors.push(later))?;
            }
        }
        let is_proportional = !changes || effects.scale == EffectScale::Hazard;
        (is_proportional && effects.baseline.arguments().iter().all(is_shared)).then_some(())?;

        let centred = |own: &[f64]| within(&strata, own);
        let with =
            |design: Covariates, (name, own): (&str, &[f64])| design.with(name, centred(own));
        let design = columns.regressors.iter().fold(Covariates::new(rows), with);
        let fits = predictors
            .iter()
            .map(|own| Projection::of(&centred(own), &design));
        let fits = fits.collect::<Option<Vec<_>>>()?;
        // What a change adds to the predictor must be the same for everyone in a stratum.
        let change = predictors[0].iter().zip(&predictors[predictors.len() - 1]);
        let change = centred(&Vec::from_iter(change.map(|(early, late)| late - early)));
        let is_right = change.iter().all(|it| it.abs() < 1e-9) && fits[0].residual_variance < CLOSE;
        let visible = |(slope, own): (&Option<f64>, &Vec<f64>)| {
            slope.map(|slope| {
                if (slope * stats::sd(own)).abs() < 1e-10 {
                    0.0
                } else {
                    slope
                }
            })
        };
        is_right.then(|| TrueModel {
            slopes: fits[0]
                .slopes
                .iter()
                .zip(design.columns())
                .map(visible)
                .collect(),
            residual_variance: fits[0].residual_variance,
            scale: effects.scale,
            weibull_shape: effects.baseline.weibull_shape().filter(|_| !changes),
        })
    }

    /// Whether the arms are alike in all that a method sees, so that any model's coefficient is 0.
    fn is_inert(&self, model: &Model, population: &Frame) -> bool {
        let mut swapped = population.clone();
        let arms = population.numbers(TREATMENT).unwrap_or_default();
        if arms.len() != population.rows() {
            return false;
        }
        swapped.set(TREATMENT, Vec::from_iter(arms.iter().map(|arm| 1.0 - arm)));
        let is_unmoved = |term: &Term| term.evaluate_any(population) == term.evaluate_any(&swapped);
        let formulas = model
            .roles()
            .iter()
            .map(|(_, formula)| formula)
            .chain(model.variables());
        let is_own_term =
            |term: &survlab_estimate::frame::Term| term.text == TREATMENT && term.label.is_none();
        self.effects.terms().all(is_unmoved)
            && !self.censoring_depends_on_arm
            && model.terms().iter().any(is_own_term)
            && formulas.filter(|formula| formula.uses(TREATMENT)).count() == 1
    }
}

/// The design's effects in terms of one method's columns.
struct TrueModel {
    /// The true coefficient of each column; `None` for a column that is aliased.
    slopes: Vec<Option<f64>>,
    residual_variance: f64,
    /// Whether the slopes are log hazard ratios or log time ratios.
    scale: EffectScale,
    weibull_shape: Option<f64>,
}

impl TrueModel {
    /// The true coefficient of `column` on `scale`. A model has both a hazard ratio and a time ratio only
    /// if it is Weibull, or has no effect at all.
    fn coefficient(&self, column: usize, scale: EffectScale) -> Option<f64> {
        let slope = self.slopes[column]?;
        let value = match (scale, self.weibull_shape) {
            _ if scale == self.scale => slope,
            (EffectScale::Hazard, Some(shape)) => -shape * slope,
            (EffectScale::Time, Some(shape)) => -slope / shape,
            _ => self
                .slopes
                .iter()
                .flatten()
                .all(|&slope| slope == 0.0)
                .then_some(0.0)?,
        };
        // The last digits are rounding error, and adding zero turns −0 into 0.
        format!("{value:.11e}")
            .parse()
            .ok()
            .map(|value: f64| value + 0.0)
    }
}

impl Subjects {
    fn of(model: &Model) -> Self {
        let formula = |role: Role| model.formula(role);
        let filter = formula(Role::Where).map(|it| format!("(({}) != 0)", it.text()));
        let weights = formula(Role::Weights).map(|it| format!("({})", it.text()));
        let uses_arms = [Role::Where, Role::Weights]
            .iter()
            .any(|&role| formula(role).is_some_and(|it| it.uses(TREATMENT)));
        let is_randomised =
            |arm: &&Formula| arm.uses(TREATMENT) && arm.call().is_none() && !uses_arms;
        let arm = formula(Role::Treatment).filter(|arm| !is_randomised(arm));
        Self {
            weight: filter
                .into_iter()
                .chain(weights)
                .reduce(|a, b| format!("{a}*{b}")),
            arm: arm.map(|arm| arm.text().to_owned()),
        }
    }
}

/// The end of the follow-up that a method uses. It is `None` unless the method analyses the design's
/// outcome, perhaps censored at one time for all, and none of its other columns depends on that outcome.
fn end_of_follow_up(model: &Model, columns: &Columns<'_>, population: &Frame) -> Option<f64> {
    let is_outcome = |role: &Role| {
        matches!(
            role,
            Role::Time | Role::Event | Role::Competing | Role::Dropout
        )
    };
    let others = model.roles().iter().filter(|(role, _)| !is_outcome(role));
    let mut others = others.map(|(_, formula)| formula).chain(model.variables());
    if others.any(|formula| formula.uses("time") || formula.uses("event")) {
        return None;
    }
    let (own_time, own_event) = (
        columns.of(Role::Time).next()?,
        columns.of(Role::Event).next()?,
    );
    let (time, event) = (population.numbers("time")?, population.numbers("event")?);
    let (competing, (_, end)) = (columns.of(Role::Competing).next(), stats::range(own_time));
    let agrees = |row: usize| {
        own_time[row] == time[row].min(end)
            && own_event[row] == if time[row] > end { 0.0 } else { event[row] }
            && competing.is_none_or(|other| other[row] <= own_event[row])
    };
    (0..time.len()).all(agrees).then_some(end)
}

/// `values` less the mean of each one's stratum.
fn within(strata: &Groups, values: &[f64]) -> Vec<f64> {
    let mut centred = values.to_vec();
    for rows in strata.iter() {
        // Taking the first value off leaves exactly 0 of a column that is constant there.
        let shifted = |row: usize| values[row] - values[rows[0]];
        let mean = rows.iter().map(|&row| shifted(row)).sum::<f64>() / rows.len() as f64;
        rows.iter()
            .for_each(|&row| centred[row] = shifted(row) - mean);
    }
    centred
}
