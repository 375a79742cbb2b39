//! From the keys by which a built-in method names its columns to its model.

use survlab_core::formula::Formula;
use survlab_core::options::{Key, Kind};
use survlab_core::sample::Purpose;
use survlab_core::{Choice, Frame, distinct, joined, key, suggest};
use survlab_estimate::catalogue::{Analysis, Form, Method};
use survlab_estimate::frame::{Model, Response, Role, TIME, Term, TermError};
use survlab_generate::DesignError;

use super::scenario::{General, Syntax};
use super::{recurrent, wrappers};
use crate::config::{ConfigError, Settings};
use crate::family::Setup;

const TERMS: Key = key! {
    /// The model's terms, such as "x", "factor(stage)", "ns(age, 3)", "poly(age, 2)" or "treatment*x", as a
    /// list or as a table that names them; by default every column with no other role. A term may use the
    /// design's parameters. A factor may have 50 levels, a spline or polynomial 20 columns, and a model 200
    /// columns.
    Key::new("terms", Kind::Either(&Kind::List(&Kind::Text), &Kind::Table(&Kind::Text))).optional()
};

const ARMS: Key = key! {
    /// The treatment indicator that `standardise` and estimated weights use; by default the column
    /// `treatment`. With 0 there are no arms.
    Key::new("treatment", Kind::Formula).optional()
};

/// The keys by which `method` names its columns.
pub(super) fn keys(method: &Method) -> Vec<Key> {
    let of_role = |role: Role| {
        let kind = match role {
            Role::Weights => return wrappers::WEIGHTS,
            Role::Strata => Kind::List(&Kind::Formula),
            _ => Kind::Formula,
        };
        Key {
            help: role.help(),
            ..Key::new(role.name(), kind).optional()
        }
    };
    let terms = (method.form == Form::Regression).then_some([TERMS, ARMS]);
    terms
        .into_iter()
        .flatten()
        .chain(method.roles().into_iter().map(of_role))
        .chain(method.takes_imputation().then_some(wrappers::IMPUTE))
        .collect()
}

/// The model that the options of `method` describe, and any imputation that they ask for.
pub(super) fn read<S: Syntax>(
    setup: &Setup<'_, General<S>>,
    method: &Method,
) -> Result<(Model, Option<wrappers::Imputing>), ConfigError> {
    let options = setup.options;
    // A generator's columns are not known before it runs, so it is taken to give the usual ones.
    let usual = ["time", "event", "cause", "left", "right", "treatment"].map(String::from);
    let mut columns = Frame::new(0);
    for name in setup.columns().unwrap_or(&usual) {
        columns.set(name, Vec::new());
        if let Some(levels) = setup
            .design()
            .cohort
            .as_ref()
            .and_then(|own| own.levels(name))
        {
            columns.set_levels(name, levels);
        }
    }
    let mut roles = roles(options, method, &columns)?;
    recurrent::assign_roles(setup.design(), options, method, &mut roles)?;
    let weight_models = wrappers::weight_models(options, method, &columns)?;
    let terms = match method.form {
        Form::Regression => terms(setup, (&roles, &weight_models), &columns)?,
        Form::Curves | Form::Test | Form::Summary => Vec::new(),
    };
    let refuse = |key: &'static str| move |error| options.error(key, format!("`{key}`: {error}"));
    if method.form == Form::Regression
        && !options.has(ARMS.name)
        && !options.has("weights.propensity")
    {
        // A model that leaves the treatment out has one curve for everyone, and one model of censoring.
        let has_arms = terms
            .iter()
            .any(|term| term.sources().iter().any(|name| name == ARMS.name));
        roles.retain(|(role, _)| *role != Role::Treatment || has_arms);
    }
    let mut model = Model::new(roles, terms, &columns).map_err(refuse(TERMS.name))?;
    for (purpose, terms) in weight_models {
        model = model
            .with_auxiliary(purpose, terms, &columns)
            .map_err(refuse("weights"))?;
    }
    if options.has("weights.propensity") && model.formula(Role::Treatment).is_none() {
        return Err(options.error(
            "weights",
            "a propensity needs two arms; name them as `treatment`",
        ));
    }
    if method.form == Form::Regression && Analysis::standardises(&options.given()) {
        model = model.setting_each_arm();
    }
    if method.response == Response::Hierarchy {
        let compared = (method.prepare)(&options.given())
            .map_err(options.refuse())?
            .compared();
        let compared = compared
            .iter()
            .map(|text| Formula::parse(text).map(|own| setup.design().substituted(&own)));
        model = model.comparing(
            compared
                .collect::<Result<_, _>>()
                .map_err(refuse("outcomes"))?,
        );
    }
    if setup.columns().is_some() {
        check_names(setup, &model, &columns)?;
    }
    check_looks(setup, &model)?;
    let imputing =
        wrappers::Imputing::read(options, &model, (&columns, setup.columns().is_some()))?;
    Ok((model, imputing))
}

fn roles(
    options: &Settings,
    method: &Method,
    columns: &Frame,
) -> Result<Vec<(Role, Formula)>, ConfigError> {
    let formula = |role: Role, text: String| {
        let parsed =
            Formula::parse(&text).map_err(|error| options.error(role.name(), error.message));
        parsed.map(|formula| (role, formula))
    };
    let mut roles = Vec::new();
    let has_arms = method.form == Form::Regression && wrappers::need_arms(options);
    if method.form == Form::Regression && !has_arms && options.has(ARMS.name) {
        let message = "a regression's `treatment` is for `standardise` and estimated weights; list the arm among its `terms`";
        return Err(options.error(ARMS.name, message));
    }
    let dropout = options.optional_term(wrappers::DROPOUT);
    roles.extend(dropout.map(|term| (Role::Dropout, term.formula)));
    for role in method
        .roles()
        .into_iter()
        .chain(has_arms.then_some(Role::Treatment))
    {
        let given = options.terms(role.name()).into_iter();
        roles.extend(given.map(|term| (role, term.formula)));
        let usual = match role {
            _ if options.has(role.name()) => None,
            Role::Event
                if method.response == Response::Causes && columns.column("cause").is_some() =>
            {
                Some("cause")
            }
            Role::Time | Role::Event | Role::Left | Role::Right | Role::Score => {
                role.usual_column(columns.names()).or(Some(role.name()))
            }
            _ => role.usual_column(columns.names()),
        };
        roles.extend(
            usual
                .map(|name| formula(role, format!("`{name}`")))
                .transpose()?,
        );
    }
    // A constant in place of the arms says that there are none.
    roles.retain(|(role, formula)| *role != Role::Treatment || formula.names().next().is_some());

    if method.response == Response::Causes && !options.has(Role::Competing.name()) {
        let position = roles.iter().position(|(role, _)| *role == Role::Event);
        let (_, event) = roles.remove(position.expect("every cause has an event"));
        let [cause] = distinct(event.names())[..] else {
            let message =
                "say which rows have a competing event, as in `competing = \"cause == 2\"`";
            return Err(options.error("event", message));
        };
        roles.push(formula(Role::Competing, format!("`{cause}` != 0"))?);
        roles.push(match event.call() {
            None => formula(Role::Event, format!("`{cause}` == 1"))?,
            Some(_) => (Role::Event, event),
        });
    }
    Ok(roles)
}

/// The term `text` of the option `key`.
pub(super) fn parse_term(
    options: &Settings,
    key: &str,
    text: &str,
    columns: &Frame,
) -> Result<Term, ConfigError> {
    Term::parse(text, columns).map_err(|error| {
        let remedy = match &error {
            TermError::Sum(sum) => {
                let listed = joined(
                    sum.split('+').map(|term| format!("{:?}", term.trim())),
                    ", ",
                );
                format!("; list the terms, as in [{listed}] or, for their sum, write \"({sum})\"")
            }
            _ => String::new(),
        };
        options.error(key, format!("{error}{remedy}"))
    })
}

/// `term` with the design's parameters put in, under its name as it was written.
fn with_parameters<S: Syntax>(
    setup: &Setup<'_, General<S>>,
    mut term: Term,
    columns: &Frame,
) -> Term {
    // A generator's columns are not known, so any name may be one of them.
    let is_parameter = |name: &str| setup.columns().is_some() && columns.column(name).is_none();
    for part in &mut term.parts {
        let formula = Formula::parse(&part.variable)
            .ok()
            .filter(|own| own.names().any(is_parameter));
        let known = formula.as_ref().map(|own| setup.design().substituted(own));
        if let Some(known) = known.filter(|known| Some(known) != formula.as_ref()) {
            part.variable = known.in_full();
            term.label = Some(term.text.clone());
        }
    }
    term
}

/// The roles of a model, and the terms that its weights are estimated from.
type Others<'a> = (&'a [(Role, Formula)], &'a [(Purpose, Vec<Term>)]);

fn terms<S: Syntax>(
    setup: &Setup<'_, General<S>>,
    others: Others<'_>,
    columns: &Frame,
) -> Result<Vec<Term>, ConfigError> {
    let options = setup.options;
    let parse = |key: &str, text: &str| {
        Ok(with_parameters(
            setup,
            parse_term(options, key, text, columns)?,
            columns,
        ))
    };
    let terms: Vec<Term> = if options.get(TERMS.name).is_none() && options.has(TERMS.name) {
        let entries = options.table(TERMS.name);
        let named = entries.map(|it| Ok(parse(&it.key, options.text(&it.key))?.named(it.leaf())));
        named.collect::<Result<_, ConfigError>>()?
    } else {
        let texts = options.optional(TERMS.name);
        let texts = distinct(texts.map_or_else(|| spare(setup, others), Ok)?);
        let terms = texts.iter().map(|text| parse(TERMS.name, text));
        terms.collect::<Result<_, _>>()?
    };
    match terms.is_empty() {
        true => Err(options.error(TERMS.name, "a regression needs two arms or a covariate")),
        false => Ok(terms),
    }
}

/// The columns that have no other role.
fn spare<S: Syntax>(
    setup: &Setup<'_, General<S>>,
    (roles, weight_models): Others<'_>,
) -> Result<Vec<String>, ConfigError> {
    let design = setup.design();
    let is_chosen = design.has("observed") || !design.has("variables");
    let message = "name the model's `terms`, or say under `observed` which variables methods see";
    let known = setup.columns().filter(|_| is_chosen);
    let known = known.ok_or_else(|| setup.options.error(TERMS.name, message))?;
    let weighting = weight_models.iter().flat_map(|(_, terms)| terms);
    let weighting = Vec::from_iter(weighting.flat_map(Term::sources));
    let is_taken = |name: &str| {
        weighting.iter().any(|own| own == name)
            || roles.iter().any(|(role, formula)| match role {
                Role::Where | Role::Treatment => false,
                Role::Weights => formula.call().is_none() && formula.uses(name),
                _ => formula.uses(name),
            })
    };
    let is_constant = |name: &str| {
        let own = design.optional_term(&format!("variables.{name}"));
        own.is_some_and(|term| term.evaluate(&Frame::new(1)).is_ok())
    };
    let is_spare = |name: &&String| {
        let is_outcome = (setup.scenario().cut_outcomes().iter())
            .any(|(time, status)| [time, status].contains(name));
        let has_role = S::NOT_TERMS.contains(&name.as_str()) || is_taken(name) || is_outcome;
        *name == "treatment"
            || !(has_role || is_constant(name) || recurrent::is_outcome(design, name))
    };
    Ok(known.iter().filter(is_spare).cloned().collect())
}

/// Refuses a formula that cannot be evaluated on samples with these `columns`.
fn check_names<S: Syntax>(
    setup: &Setup<'_, General<S>>,
    model: &Model,
    columns: &Frame,
) -> Result<(), ConfigError> {
    let (options, design) = (setup.options, setup.design());
    let roles = model.roles().iter().map(|(role, formula)| match role {
        Role::Dropout => (wrappers::DROPOUT, formula),
        _ => (role.name(), formula),
    });
    let own = model.terms().iter().map(|term| term.parts.len()).sum();
    let variables = model.variables().iter().enumerate();
    let variables =
        variables.map(|(at, formula)| (if at < own { TERMS.name } else { "weights" }, formula));
    let compared = model.compared().iter().map(|formula| ("outcomes", formula));
    let mut with_time = columns.clone();
    with_time.set(TIME, Vec::new());
    for (key, formula) in roles.chain(variables).chain(compared) {
        let columns = if key == TERMS.name {
            &with_time
        } else {
            columns
        };
        if let Some(name) = formula.names().find(|name| columns.column(name).is_none()) {
            let roots = ["variables", "per_cluster"];
            let is_hidden = roots.iter().any(|root| design.names(root).contains(&name));
            let nearest = suggest(name, columns.names());
            let hint = match is_hidden {
                _ if let Some(reason) = setup.scenario().hindsight(name) => {
                    return Err(options.error(key, reason));
                }
                true => "add it to `observed`, if methods should see it".into(),
                false if options.has(key) => nearest,
                false => format!("give the method its `{key}` as a formula; {nearest}"),
            };
            return Err(options.error(key, format!("`{name}` is not a column; {hint}")));
        }
        let coded = design.cohort.as_ref().filter(|_| key == TERMS.name);
        let coded = coded.map(|cohort| cohort.coded(formula)).transpose();
        coded.and(formula.evaluate(columns)).map_err(|error| {
            options.locate()(DesignError {
                span: Some(error.span).filter(|_| {
                    options
                        .get(key)
                        .is_some_and(|own| own.formulas().next().is_some())
                }),
                ..DesignError::new(key, error.message)
            })
        })?;
    }
    Ok(())
}

/// Refuses an outcome that the looks leave as it is, or that takes a time which they cut for an event.
fn check_looks<S: Syntax>(setup: &Setup<'_, General<S>>, model: &Model) -> Result<(), ConfigError> {
    let cut = setup.scenario().cut_outcomes();
    for (role, formula) in model.roles().iter().filter(|_| !cut.is_empty()) {
        let mut censored = Frame::new(1);
        for name in formula.names() {
            let is_status = cut.iter().any(|(_, status)| status == name);
            censored.set(name, vec![f64::from(!is_status)]);
        }
        let is_cut = cut
            .iter()
            .any(|(time, status)| formula.uses(time) || formula.uses(status));
        let text = formula.text().trim_matches('`');
        let message = match role {
            Role::Time | Role::Event | Role::Left | Role::Right if !is_cut => format!(
                "the looks do not censor `{text}`, so the method would see the future; name it in the `time` and `event` of `looks`"
            ),
            Role::Event | Role::Competing
                if formula.evaluate(&censored).is_ok_and(|it| it[0] != 0.0) =>
            {
                format!(
                    "a look sets a status to 0 where it censors the time, and `{text}` would take that for an event; use a status that is 0 for a censored time"
                )
            }
            _ => continue,
        };
        return Err(setup.options.error(role.name(), message));
    }
    Ok(())
}
