//! The standard methods, each in one file, for simulated samples and users' tables alike.
//!
//! A [`Method`] declares its version, its options, the columns that it takes and its
//! [`Quantity`]s. An [`Analysis`] adds what all methods share: a test, a horizon and the bootstrap.
//!
//! ```
//! use survlab_core::options::Given;
//! use survlab_core::{Frame, StreamKey, formula::Formula};
//! use survlab_estimate::catalogue::{self, Analysis, Layout};
//! use survlab_estimate::frame::{Model, ModelFrame, Role, Term};
//!
//! let mut table = Frame::new(6);
//! table.set("days", vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
//! table.set("treatment", vec![0.0, 1.0, 0.0, 0.0, 1.0, 1.0]);
//! let roles = vec![(Role::Time, Formula::parse("days")?), (Role::Event, Formula::parse("1")?)];
//! let model = Model::new(roles, vec![Term::parse("treatment", &table)?], &table)?;
//!
//! let cox = catalogue::method("cox").expect("it is in the catalogue");
//! let layout = Layout { terms: model.terms(), ..Layout::default() };
//! let analysis = Analysis::new(cox, &Given::new(), layout)?;
//! let frame = ModelFrame::new(cox.response, model.columns(&table)?, None)?;
//! let answer = analysis.fit(&frame, StreamKey::new(1))?;
//! assert_eq!(answer.estimates[0].name, "log_hr:treatment");
//! assert!(answer.estimates[0].estimate < 0.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod analysis;
mod answer;
mod bootstrap;
mod clusters;
mod curves;
mod estimand;
mod fitting;
mod hypothesis;
mod imputed;
mod likelihood_ratio;
mod likelihoods;
mod method;
mod predictor;
mod propensity;
mod shared_options;
mod standardised;
mod time_dependent;

pub use analysis::{Analysis, Layout};
pub use answer::{Answer, JointTest};
pub use curves::{ArmCurve, curves};
pub use estimand::{
    Estimand, HORIZON, INCIDENCE, LOG_HAZARD_RATIO, LOG_TIME_RATIO, NO_EFFECT, Quantity,
    RESTRICTED_MEAN, SURVIVAL, Scale, TIME_LOST, Target, is_same_name,
};
pub use fine_gray::LOG_SUBHAZARD_RATIO;
pub use imputed::{Imputation, ImputationOptions, Observed};
pub use likelihoods::FRAILTY_VARIANCE;
pub use method::{Ability, Estimator, Fitted, Form, Method, Question, Variance};
pub use predictor::Predictor;
pub use propensity::{TargetPopulation, effective_size};

/// Declares each method's module, and lists its `METHOD`.
macro_rules! catalogue {
    ($($module:ident,)+) => {
        $(mod $module;)+

        /// Every method, in the order in which they are listed to users.
        pub static METHODS: &[Method] = &[$($module::METHOD),+];
    };
}

catalogue![
    cox,
    aft,
    flexible,
    fine_gray,
    kaplan_meier,
    cumulative_incidence,
    turnbull,
    interval_cox,
    log_rank,
    modest_log_rank,
    maxcombo,
    concordance,
    win_ratio,
];

/// The method called `name`, in any letter case.
pub fn method(name: &str) -> Option<&'static Method> {
    METHODS
        .iter()
        .find(|method| method.name.eq_ignore_ascii_case(name))
}

/// The estimand of some method that is called `name`, with or without a suffix. This is the one
/// place where a name is read, for the estimates of users' functions and for stored results.
pub fn estimand(name: &str) -> Option<Estimand> {
    let of_methods = METHODS.iter().flat_map(|method| method.quantities);
    let mut quantities = of_methods.chain([&NO_EFFECT, &HORIZON]);
    quantities.find_map(|quantity| quantity.estimand_named(name))
}
