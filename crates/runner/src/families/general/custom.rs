//! The keys of a design that is written out variable by variable.

use survlab_core::options::{Key, Kind};
use survlab_core::{Frame, distinct, keys, suggest};
use survlab_estimate::catalogue::NO_EFFECT;
use survlab_generate::episodes::COLUMNS;
use survlab_generate::{
    CLUSTER, Clusters, Design, Domain, ENTRY, Population, Recipe, Source, Truths, Variable,
};

use super::looks::{self, Monitoring};
use super::scenario::{Scenario, Syntax};
use super::seen::{STATUSES, heading};
use super::{future, recurrent, test_set};
use crate::config::grid::Replacement;
use crate::config::{ConfigError, GENERATOR, Settings};
use crate::families::{keys, variable};
use crate::family::Estimand;
use crate::outside::{GENERATOR_KEY, Generator};

/// The number of subjects on which every formula is tried before a study starts.
const TRIED_ROWS: usize = 4096;
const MOST_KINDS_OF_EVENT: usize = 10;

pub(crate) struct Custom;

impl Syntax for Custom {
    const NAME: &str = "custom";
    const ABOUT: &str =
        "Any data-generating mechanism, written as a list of variables that are drawn in order.";
    const NOT_TERMS: &[&str] = &["time", "event", "cause", "status", ENTRY, CLUSTER];
    const REPLACEMENTS: &[Replacement] = &[(
        GENERATOR,
        &["cluster_size", "per_cluster", "keep", "cohort"],
    )];
    const KEYS: &[Key] = keys![
        /// The number of subjects in each sample. A formula in the parameters is rounded up.
        keys::N,
        /// The variables, in the order in which they are drawn. Each is a formula, or a table such as {
        /// hazard = "0.1*sqrt(t)" }. It may use the variables above it, the parameters, `n`, `horizon` and
        /// `row`, the subject's number. A value may be missing only where its formula says NA or uses a
        /// missing value.
        Key::new("variables", Kind::Table(&variable::KIND)).optional(),
        /// The variables that the methods receive; by default all. Reports take the share censored from an
        /// observed `cause`, `event` or `status`, which is 0 for a censored time.
        Key::new("observed", Kind::List(&Kind::Text)).optional().sharing_streams(),
        /// The number of subjects in a cluster: a number, or a formula that may use the `per_cluster`
        /// variables. It adds the variable `cluster`, which numbers the clusters. A sample ends at `n`
        /// subjects, even within a cluster.
        Key::new("cluster_size", Kind::Formula).optional(),
        /// The variables that are drawn once for each cluster, such as a shared frailty.
        Key::new("per_cluster", Kind::Table(&variable::KIND)).optional(),
        /// A condition for being in the sample, such as "time > entry" for left truncation. Subjects are
        /// drawn until `n` meet it, with at most 1000 draws for each. It may not depend on `row` or
        /// `cluster`.
        Key::new("keep", Kind::Formula).optional(),
        looks::KEY,
        test_set::KEY,
        /// The time τ at which survival and cumulative incidence are estimated, and up to which restricted
        /// means run. Formulas may use it as `horizon`.
        Key::new("horizon", Kind::POSITIVE).optional().sharing_streams(),
        self::GENERATOR_KEY,
    ];

    fn read(settings: &Settings) -> Result<Scenario, ConfigError> {
        let (design, generator) = (design(settings)?, Generator::new(settings)?);
        recurrent::check(settings, &design)?;
        let tried = match generator {
            Some(_) => None,
            None => Some(tried(settings, &design)?),
        };
        let mut observed = observed(settings, &design, tried.as_ref())?;
        let is_seen = |name: &&str| {
            let is_usual =
                *name == "event" || recurrent::columns(&design).contains(&name.to_string());
            (observed.as_ref()).map_or(is_usual, |all| all.iter().any(|it| it == name))
        };
        let statuses = Vec::from_iter(STATUSES.into_iter().filter(is_seen));
        let mut monitoring = Monitoring::read(settings, Some(ENTRY), &statuses)?;
        let uncut = monitoring.as_mut().map(|monitoring| {
            check_looks(
                settings,
                &design,
                monitoring,
                observed.as_deref(),
                tried.as_ref(),
            )
        });
        let uncut = uncut.transpose()?.unwrap_or_default();
        if let Some(observed) = &mut observed {
            observed.retain(|name| !uncut.contains(name));
        }
        Ok(Scenario {
            status: statuses
                .first()
                .map(|&name| (name, kinds_of_event(name, tried.as_ref()))),
            facts: Vec::new(),
            // A method that never gives an estimate needs a row in which to fail.
            estimands: vec![Estimand::new(NO_EFFECT.name, None)],
            truths: Truths::default(),
            mechanism: None,
            uncut,
            design,
            generator,
            observed,
            monitoring,
        })
    }
}

fn design(settings: &Settings) -> Result<Design, ConfigError> {
    let (rows, mut variables) = (settings.value("n"), keys::of_cohort(settings));
    variables.extend(variable::table(settings, "variables", Domain::Any)?);
    let per_cluster = variable::table(settings, "per_cluster", Domain::Any)?;
    keys::check_size(settings, rows, &[&variables[..], &per_cluster].concat())?;
    if variables.is_empty() && !settings.has(GENERATOR) {
        return Err(settings.error(
            "variables",
            "the design needs `variables`, or a `generator`",
        ));
    }
    if !per_cluster.is_empty() && !settings.has("cluster_size") {
        return Err(settings.error("per_cluster", "`per_cluster` needs a `cluster_size`"));
    }
    let clusters = settings.optional_term("cluster_size").map(|size| Clusters {
        variables: per_cluster,
        size,
    });
    Design::new(rows, clusters, variables, settings.optional_term("keep"))
        .map_err(settings.locate())
}

/// A trial draw of subjects from the population, with every column, on which formulas are checked.
fn tried(settings: &Settings, design: &Design) -> Result<Frame, ConfigError> {
    let mut keeps_none = false;
    let rows = design.rows_of(|set| {
        let drawn = design.population(&mut Source::lattice(), TRIED_ROWS, set)?;
        keeps_none = drawn.kept.is_some_and(|kept| !kept.contains(&true));
        Ok(drawn.frame)
    });
    match keeps_none {
        true => Err(settings.error(
            "keep",
            format!("none of {TRIED_ROWS} simulated subjects meets this condition"),
        )),
        false => rows.map_err(settings.locate()),
    }
}

/// The columns that methods see, if they are known before a generator runs.
fn observed(
    settings: &Settings,
    design: &Design,
    tried: Option<&Frame>,
) -> Result<Option<Vec<String>>, ConfigError> {
    let Some(named) = settings.optional::<Vec<String>>("observed") else {
        return Ok(tried.map(|frame| frame.names().map(String::from).collect()));
    };
    let unknown =
        tried.and_then(|frame| Some((named.iter().find(|it| frame.column(it).is_none())?, frame)));
    match unknown {
        Some((name, frame)) => {
            let hint = suggest(name, frame.names());
            Err(settings.error("observed", format!("there is no variable `{name}`; {hint}")))
        }
        None if named.is_empty() && design.recurrence().is_none() => {
            Err(settings.error("observed", "`observed` must list at least one variable"))
        }
        None => Ok(Some(distinct([recurrent::columns(design), named].concat()))),
    }
}

/// The heading and the value of each kind of event, if there are several.
fn kinds_of_event(status: &str, tried: Option<&Frame>) -> Vec<(&'static str, f64)> {
    let mut kinds = tried
        .and_then(|it| it.numbers(status))
        .unwrap_or_default()
        .to_vec();
    kinds.retain(|kind| kind.abs() > 0.0);
    kinds.sort_by(f64::total_cmp);
    kinds.dedup();
    if kinds == [1.0] || kinds.len() > MOST_KINDS_OF_EVENT {
        return Vec::new();
    }
    kinds
        .into_iter()
        .map(|kind| (heading(format!("share with {status} {kind}")), kind))
        .collect()
}

/// Refuses a design whose looks cannot be taken, or that lists under `observed` a column which would reveal
/// follow-up after a look. Returns the other columns that would, which are hidden from methods.
fn check_looks(
    settings: &Settings,
    design: &Design,
    monitoring: &mut Monitoring,
    observed: Option<&[String]>,
    tried: Option<&Frame>,
) -> Result<Vec<String>, ConfigError> {
    tried
        .map(|frame| monitoring.check(frame))
        .transpose()
        .map_err(settings.locate())?;
    let variables = design.variables();
    let entry = variables
        .iter()
        .position(|it| it.name == ENTRY)
        .unwrap_or(0);
    if let Some(blocks) = variables[..entry]
        .iter()
        .find(|it| matches!(it.recipe, Recipe::Blocks(_)))
    {
        return Err(settings.error(
            &blocks.key,
            "blocks follow the order of `entry`; define that first",
        ));
    }
    let is_seen = |name: &String| observed.is_none_or(|all| all.contains(name));
    let shows_visits =
        |it: &&Variable| matches!(it.recipe, Recipe::Visits(_)) && it.columns().iter().any(is_seen);
    if let Some(visits) = variables.iter().find(shows_visits) {
        let message = "`looks` cannot censor interval-censored times; leave `looks` out, and end the visits with `until = \"date - entry\"`";
        return Err(settings.error(&visits.key, message));
    }
    let Some((tried, observed)) = tried.zip(observed) else {
        let undeclared = observed.and_then(|columns| monitoring.undeclared(columns));
        return undeclared.map_or(Ok(Vec::new()), |reason| {
            Err(settings.error("observed", reason))
        });
    };
    let uncut = match design.recurrence() {
        Some((counter, _)) => {
            let baseline: Vec<String> = settings.optional("looks.baseline").unwrap_or_default();
            let unknown = future::unknown_at_entry(design, tried, &counter.name, &baseline);
            let is_unknown =
                |name: &&String| unknown.contains(*name) && !COLUMNS.contains(&name.as_str());
            observed.iter().filter(is_unknown).cloned().collect()
        }
        None => monitoring.cut_the_future(design, tried, observed),
    };
    match uncut.first().filter(|_| settings.has("observed")) {
        Some(name) => Err(settings.error("observed", looks::hindsight(name))),
        None => Ok(uncut),
    }
}
