//! What the analyst knows of a scenario: each covariate's role, and the questions asked.

use survlab_core::options::OptionType;
use survlab_core::{Covariates, stats, suggest};
use survlab_estimate::ushape::{MOST_SUBGROUPS, Questions, RiskLimit};
use survlab_generate::ushape::Roles;
use survlab_generate::{CovariateModel, Source};

use crate::config::{ConfigError, Settings};
use crate::families::keys;

/// The number of lattice rows from which the subgroups, the medians and the biomarker's range are
/// found.
const ROWS: usize = 4096;

pub(super) struct Inquiry {
    pub covariates: CovariateModel,
    pub roles: Roles,
    pub questions: Questions,
    /// Every covariate of the subject in question, with one row for each group.
    pub at: Covariates,
    /// Every covariate, on rows that stand for the population.
    pub population: Covariates,
}

impl Inquiry {
    pub fn new(design: &Settings) -> Result<Self, ConfigError> {
        let rows = usize::max(design.value("n"), design.value("test_size"));
        let covariates = keys::required_covariates(design, rows, &["time", "event"])?;
        let population = covariates.draw(&mut Source::kronecker(None, 0), ROWS);
        let population = Covariates::from(&population.map_err(design.locate())?);
        let roles = roles(design, &population)?;
        let at = subject(design, &roles, &population)?;
        let number = |key| design.optional(key);
        design.both_or_neither("region_time", "region_risk")?;
        let limit = number("region_time").zip(number("region_risk"));
        let region = limit.map(|(time, risk)| RiskLimit { time, risk });
        let questions = Questions {
            survival_time: number("survival_time"),
            region,
            ..Questions::new(roles.subjects(&at).map_err(design.locate())?)
        };
        Ok(Self {
            covariates,
            roles,
            questions,
            at,
            population,
        })
    }
}

/// The covariate `name`, which the setting `key` mentions.
fn column<'a>(
    design: &Settings,
    key: &str,
    name: &str,
    population: &'a Covariates,
) -> Result<&'a [f64], ConfigError> {
    population.column(name).ok_or_else(|| {
        let hint = suggest(name, population.names().iter().map(String::as_str));
        design.error(key, format!("there is no covariate `{name}`; {hint}"))
    })
}

fn roles(design: &Settings, population: &Covariates) -> Result<Roles, ConfigError> {
    let mut taken: Vec<(&str, String)> = Vec::new();
    let mut take = |key: &'static str| {
        let named = design.get(key).map(|it| &it.value);
        let names = named
            .and_then(Vec::from_value)
            .or(named.and_then(String::from_value).map(|it| vec![it]));
        let names: Vec<String> = names.unwrap_or_default();
        for name in &names {
            column(design, key, name, population)?;
            let clash = |(other, known): &&(&str, String)| {
                known == name && (*other, key) != ("left", "right")
            };
            if let Some((other, _)) = taken.iter().find(clash) {
                let message = format!(
                    "`{name}` is in `{other}` already; only `left` and `right` may overlap"
                );
                return Err(design.error(key, message));
            }
            taken.push((key, name.clone()));
        }
        Ok(names)
    };
    let mut roles = Roles {
        biomarker: take("biomarker")?.concat(),
        left: take("left")?,
        right: take("right")?,
        shared: take("shared")?,
        subgroups: None,
    };
    if design.has("subgroups") {
        let name = take("subgroups")?.concat();
        let mut values = column(design, "subgroups", &name, population)?.to_vec();
        values.sort_by(f64::total_cmp);
        values.dedup();
        if !(2..=MOST_SUBGROUPS).contains(&values.len()) {
            let message =
                format!("`{name}` must take from 2 to {MOST_SUBGROUPS} values to make subgroups");
            return Err(design.error("subgroups", message));
        }
        roles.subgroups = Some((name, values));
    }
    Ok(roles)
}

fn subject(
    design: &Settings,
    roles: &Roles,
    population: &Covariates,
) -> Result<Covariates, ConfigError> {
    for setting in design.table("at") {
        column(design, &setting.key, setting.leaf(), population)?;
    }
    let groups = roles.subgroups.as_ref();
    let mut at = Covariates::new(groups.map_or(1, |(_, values)| values.len()));
    for (name, column) in population.iter() {
        let key = format!("at.{name}");
        let values = match (
            groups.filter(|(grouping, _)| grouping == name),
            design.get(&key),
        ) {
            (Some(_), Some(_)) => {
                return Err(design.error(
                    &key,
                    format!("leave `{name}` out: every subgroup is estimated"),
                ));
            }
            (Some((_, values)), None) => values.clone(),
            (None, Some(_)) => vec![design.value(&key); at.rows()],
            (None, None) => vec![stats::quantile(&mut column.to_vec(), 0.5); at.rows()],
        };
        at.push(name, values);
    }
    Ok(at)
}
