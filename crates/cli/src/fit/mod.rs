//! The commands that apply an estimator to a user's own table. `survlab-analyse` does the work.

mod common;
mod folder;
mod method;
mod predict;
mod reading;

use std::path::PathBuf;

use survlab_analyse::DataTable;
use survlab_analyse::cure::{self, CureRoles};
use survlab_analyse::itr::{self, ItrRoles};
use survlab_analyse::metabric::{self, MetabricOptions};
use survlab_analyse::ushape::{self, UShapeRoles};
use survlab_core::options::{Given, Key, Options, Value};
use survlab_estimate::cure::CureOptions;
use survlab_estimate::itr::{ItrOptions, learner_keys, method_key};
use survlab_estimate::ushape::UShapeOptions;

use crate::error::Error;
use crate::flags::{Declared, Flags};
use common::{CommonArgs, file_name};
pub use predict::Predict;
pub use reading::Reading;

const COLUMNS: &str = "The data";
const METHOD: &str = "The method";

/// The default number of resamples of `fit itr`. A study resamples only when asked, but a report on
/// patients needs intervals.
const ITR_RESAMPLES: &str = "200";
const USHAPE_RESAMPLES: &str = "500";

#[derive(clap::Subcommand)]
pub enum Fit {
    /// Estimate an individualised treatment rule, from censored and partly labelled data
    Itr(Arguments<ItrRoles>),
    /// Fit a mixture cure Cox model, when origin and event are exact or known only to intervals
    Cure {
        #[command(flatten)]
        arguments: Arguments<CureRoles>,
        /// A table of covariate values at which to give cure fractions and curves
        #[arg(long, value_name = "FILE")]
        patterns: Option<PathBuf>,
    },
    /// Find the biomarker value of lowest risk, if the data support a U shape
    Ushape(Arguments<UShapeRoles>),
    #[command(flatten)]
    Method(method::FitMethod),
}

#[derive(clap::Args)]
pub struct Arguments<D: Declared> {
    #[command(flatten)]
    common: CommonArgs,
    #[command(flatten)]
    flags: Flags<D>,
}

impl Declared for ItrRoles {
    fn headings() -> Vec<(&'static str, Vec<Key>)> {
        let shared = [vec![method_key()], ItrOptions::keys_except(&["method"])].concat();
        let shared = resampling(&shared, ITR_RESAMPLES);
        let own = (
            "Options of some methods; `survlab methods NAME` lists each one's",
            learner_keys(),
        );
        vec![(COLUMNS, Self::keys().to_vec()), (METHOD, shared), own]
    }
}

impl Declared for UShapeRoles {
    fn headings() -> Vec<(&'static str, Vec<Key>)> {
        let (mut method, columns): (Vec<Key>, _) =
            Self::keys().iter().partition(|key| key.name == "method");
        method.extend(resampling(UShapeOptions::keys(), USHAPE_RESAMPLES));
        vec![(COLUMNS, columns), (METHOD, method)]
    }
}

impl Declared for CureRoles {
    fn headings() -> Vec<(&'static str, Vec<Key>)> {
        vec![
            (COLUMNS, Self::keys().to_vec()),
            (METHOD, CureOptions::keys().to_vec()),
        ]
    }
}

impl Declared for MetabricOptions {
    fn headings() -> Vec<(&'static str, Vec<Key>)> {
        vec![(METHOD, Self::keys().to_vec())]
    }
}

fn resampling(keys: &[Key], resamples: &'static str) -> Vec<Key> {
    let with_default = |key: &Key| match key.name {
        "resamples" => key.default(resamples),
        _ => *key,
    };
    keys.iter().map(with_default).collect()
}

/// Splits `given` into the column roles and the other options, which get this number of `resamples`
/// by default.
fn split<R: Options>(mut given: Given, resamples: &str) -> Result<(R, Given), Error> {
    let roles = R::read(&given)?;
    given.retain(|name, _| R::keys().iter().all(|key| key.name != name));
    given
        .entry("resamples".into())
        .or_insert(Value::Text(resamples.into()));
    Ok((roles, given))
}

impl Fit {
    pub fn execute(self) -> Result<(), Error> {
        match self {
            Self::Method(method) => method.execute(),
            Self::Itr(Arguments { common, flags }) => {
                let (roles, given) = split::<ItrRoles>(flags.0, ITR_RESAMPLES)?;
                let options = ItrOptions::with_method(&given)?;
                options.entry()?;
                let values = [
                    roles.values(),
                    options.values(),
                    options.method.options.clone(),
                ];
                let files = "each patient's recommendation, the plots and the saved rule";
                common.run(("itr", files), &values, |table, request| {
                    itr::fit(table, &roles, &options, request)
                })
            }
            Self::Ushape(Arguments { common, flags }) => {
                let (roles, given) = split::<UShapeRoles>(flags.0, USHAPE_RESAMPLES)?;
                let options = UShapeOptions::read(&given)?;
                let values = [roles.values(), options.values()];
                let files = "the curves of risk and hazard ratio";
                common.run(("ushape", files), &values, |table, request| {
                    ushape::fit(table, &roles, &options, request)
                })
            }
            Self::Cure {
                arguments: Arguments { common, flags },
                patterns,
            } => {
                let (roles, options) = (CureRoles::read(&flags.0)?, CureOptions::read(&flags.0)?);
                options.check_all()?;
                let named = patterns
                    .iter()
                    .map(|path| ("patterns".into(), Value::Text(file_name(path))));
                let values = [roles.values(), options.values(), named.collect()];
                let files = "the survival curves";
                common.run(("cure", files), &values, |table, request| {
                    let patterns = patterns.as_deref().map(DataTable::read).transpose()?;
                    cure::fit(table, &roles, patterns.as_ref(), &options, request)
                })
            }
        }
    }
}

impl Arguments<MetabricOptions> {
    pub fn execute(self) -> Result<(), Error> {
        let options = MetabricOptions::read(&self.flags.0)?;
        let fit = |table: &_, request: &_| metabric::fit(table, &options, request);
        self.common
            .run(("metabric", "the plots"), &[options.values()], fit)
    }
}
