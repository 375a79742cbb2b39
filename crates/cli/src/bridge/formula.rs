//! The two sides of an R model formula, as the arguments of whichever fit gets them.

use clap::ArgAction;
use serde::Deserialize;
use serde_json::{Value, json};
use survlab_estimate::catalogue;

use super::words::Options;
use crate::error::Error;
use crate::flags::is_numeric;

/// A formula such as `Surv(time, status) ~ x + strata(site)`, which the package has read.
#[derive(Deserialize)]
pub struct ModelFormula {
    /// The columns of the formula's outcome, strata and cluster, by role.
    roles: Options,
    terms: Vec<String>,
    /// The formula's right side as one column, if it has one term of one variable.
    column: Option<String>,
    /// The indicator of the second value of `column`, if that column has two values.
    arms: Option<String>,
}

/// The `names` of the arguments of `fit` that list text. An R formula for one is a model formula,
/// and for any other it is arithmetic.
pub fn term_lists(fit: &str) -> Result<Value, Error> {
    let mut offered = crate::flags::offered(&["fit", fit])?;
    offered.retain(|(_, flag)| matches!(flag.get_action(), ArgAction::Append) && !is_numeric(flag));
    let aliases = offered.iter().flat_map(|(_, flag)| flag.get_all_aliases());
    let names = offered.iter().map(|(name, _)| name.as_str());
    Ok(json!({ "names": Vec::from_iter(names.chain(aliases.flatten())) }))
}

impl ModelFormula {
    /// Adds the arguments that the formula stands for to the `options` of `fit`.
    pub fn add_to(mut self, options: &mut Options, fit: &str) -> Result<(), Error> {
        let offered = crate::flags::offered(&["fit", fit])?;
        let takes = |role: &str| offered.iter().any(|(name, _)| name == role);
        let refuse = |what: &str| Err(Error::Input(format!("`{fit}` cannot take {what}")));
        for role in self.roles.keys() {
            // The `left` and `right` of a U shape are its two arms.
            let is_interval = ["left", "right"].contains(&role.as_str());
            if !takes(role) || is_interval && catalogue::method(fit).is_none() {
                return refuse(match role.as_str() {
                    "left" | "right" => "interval-censored times",
                    "time" | "event" if takes("left") => {
                        "right-censored times; give it Surv(type = \"interval2\")"
                    }
                    "time" | "event" => "a formula with Surv(); name its columns",
                    "entry" => "Surv(start, stop, event)",
                    "competing" => "competing events; name one, as in Surv(time, status == \"a\")",
                    "strata" => "strata()",
                    _ => "cluster()",
                });
            }
        }
        let is_given = |key: &str| options.get(key).is_some_and(|value| !value.is_null());
        let right_side = match (self.column, self.terms.is_empty()) {
            (_, true) if takes("covariates") || is_given("treatment") => None,
            (_, true) => takes("treatment").then(|| ("treatment", json!("0"))),
            _ if takes("covariates") => Some(("covariates", json!(self.terms))),
            (Some(column), _) if takes("score") => Some(("score", json!(column))),
            (Some(column), _) => Some(("treatment", json!(self.arms.unwrap_or(column)))),
            (None, _) => return refuse("several terms; write `~ arm`, or `~ 1` for one group"),
        };
        self.roles
            .extend(right_side.map(|(key, value)| (key.to_owned(), value)));
        for (key, value) in self.roles {
            if !matches!(options.insert(key.clone(), value), None | Some(Value::Null)) {
                let message = format!("the formula gives `{key}` already; leave that argument out");
                return Err(Error::Input(message));
            }
        }
        Ok(())
    }
}
