//! The options by which a built-in method names its columns, and the sample that they give.

use std::borrow::Cow;

use survlab_core::formula::Formula;
use survlab_core::options::{Key, Kind};
use survlab_core::sample::{Outcomes, TrialSample};
use survlab_core::{Covariates, Failure, Frame, distinct, keys, suggest, vector};
use survlab_generate::{DesignError, Term};

use super::looks;
use super::scenario::{General, Seen, Syntax};
use crate::config::{ConfigError, Settings};
use crate::family::Setup;

const ALL: &[Key] = keys![
    /// The end of follow-up; by default the column `time`.
    Key::new("time", Kind::Formula).optional(),
    /// Whether it ends in the event, such as "cause == 1"; by default the column `event`.
    Key::new("event", Kind::Formula).optional(),
    /// Only the rows where this holds are used.
    Key::new("where", Kind::Formula).optional(),
    /// The model's terms, such as "x" or "treatment*x"; by default every column with no other part.
    Key::new("terms", Kind::List(&Kind::Text)).optional(),
    /// Whether a row is in the treated arm; by default the column `treatment`. With 0 there are no arms.
    Key::new("treatment", Kind::Formula).optional(),
    /// The time after which a row is at risk, for delayed entry.
    Key::new("entry", Kind::Formula).optional(),
    /// Rows that agree on all of these share a baseline hazard.
    Key::new("strata", Kind::List(&Kind::Formula)).optional(),
    /// Each row's weight.
    Key::new("weights", Kind::Formula).optional(),
    /// Rows that agree on this are not independent, and standard errors allow for that.
    Key::new("cluster", Kind::Formula).optional(),
    /// Whether follow-up ends in a competing event; by default any other `cause` but 0.
    Key::new("competing", Kind::Formula).optional(),
];

/// `time`, `event`, `where`, and the keys of these `parts`.
pub(super) fn keys(parts: &[&str]) -> Vec<Key> {
    let (usual, others) = ALL.split_at(3);
    usual
        .iter()
        .chain(others.iter().filter(|key| parts.contains(&key.name)))
        .copied()
        .collect()
}

/// A method's formulas.
pub(super) struct Columns {
    time: Term,
    event: Term,
    /// Whether those two are the columns of their names.
    is_usual: bool,
    competing: Option<Term>,
    treatment: Option<Term>,
    filter: Option<Term>,
    entry: Option<Term>,
    weights: Option<Term>,
    cluster: Option<Term>,
    strata: Vec<Term>,
    /// Each under its name as written.
    pub terms: Vec<(String, Term)>,
}

impl Columns {
    /// Those of a method that has these `parts`.
    pub fn read<S: Syntax>(
        setup: &Setup<'_, General<S>>,
        parts: &[&str],
    ) -> Result<Self, ConfigError> {
        let (options, known) = (setup.options, setup.columns());
        let has = |name: &str| known.is_none_or(|all| all.iter().any(|it| it == name));
        let parse = |key: &str, text: &str| Term::parse(key, text).map_err(options.locate());
        let or_column = |key: &str| {
            options
                .optional_term(key)
                .map_or_else(|| parse(key, key), Ok)
        };
        let (mut event, mut competing) = (or_column("event")?, options.optional_term("competing"));
        if parts.contains(&"competing") {
            if has("cause") && !options.has("event") {
                event = parse("event", "cause")?;
            }
            let message =
                "say which rows have a competing event, as in `competing = \"cause == 2\"`";
            let cause = <[&str; 1]>::try_from(distinct(event.formula.names())).ok();
            let cause = cause.map(|[name]| format!("`{name}`"));
            if let Some(cause) = cause.filter(|_| competing.is_none()) {
                competing = Some(parse("competing", &format!("{cause} != 0"))?);
                if event.formula.call().is_none() {
                    event = parse("event", &format!("{cause} == 1"))?;
                }
            }
            competing
                .as_ref()
                .ok_or_else(|| options.error("event", message))?;
        }
        let has_arms =
            parts.contains(&"treatment") && (options.has("treatment") || has("treatment"));
        let treatment = has_arms.then(|| or_column("treatment")).transpose()?;
        let mut columns = Self {
            time: or_column("time")?,
            is_usual: !options.has("time") && !options.has("event") && competing.is_none(),
            treatment: treatment.filter(|it| it.formula.names().next().is_some()),
            filter: options.optional_term("where"),
            entry: options.optional_term("entry"),
            weights: options.optional_term("weights"),
            cluster: options.optional_term("cluster"),
            strata: options.terms("strata"),
            terms: Vec::new(),
            event,
            competing,
        };
        if parts.contains(&"terms") {
            let names = options
                .optional("terms")
                .map_or_else(|| columns.spare(setup), Ok)?;
            for name in distinct(names) {
                let is_column = known.is_some() && has(&name);
                let term = parse(
                    "terms",
                    &if is_column {
                        format!("`{name}`")
                    } else {
                        name.clone()
                    },
                )?;
                columns.terms.push((name, term));
            }
            if columns.terms.is_empty() {
                return Err(options.error("terms", "a regression needs two arms or a covariate"));
            }
        }
        if let Some(term) = [&columns.time, &columns.event]
            .into_iter()
            .find(|it| !looks::reach(setup.design(), it))
        {
            let message = format!(
                "the looks do not cut `{}`, so the method would see the future; name it in the `time` and `event` of `looks`",
                term.formula.text()
            );
            return Err(options.error(&term.key, message));
        }
        known
            .map(|known| columns.check(options, setup.design(), known))
            .transpose()?;
        Ok(columns)
    }

    pub fn has_arms(&self) -> bool {
        self.treatment.is_some()
    }

    /// The columns that have no other part.
    fn spare<S: Syntax>(&self, setup: &Setup<'_, General<S>>) -> Result<Vec<String>, ConfigError> {
        let design = setup.design();
        let is_chosen = design.has("observed") || !design.has("variables");
        let message =
            "name the model's `terms`, or say under `observed` which variables methods see";
        let known = setup
            .columns()
            .filter(|_| is_chosen)
            .ok_or_else(|| setup.options.error("terms", message))?;
        let plain_weights = self.weights.iter().filter(|it| it.formula.call().is_none());
        let parts = [&self.time, &self.event]
            .into_iter()
            .chain(&self.entry)
            .chain(&self.cluster);
        let parts = Vec::from_iter(parts.chain(&self.strata).chain(plain_weights));
        let is_constant = |name: &str| {
            let own = design.optional_term(&format!("variables.{name}"));
            own.is_some_and(|it| it.evaluate(&Frame::new(1)).is_ok())
        };
        let has_part = |name: &str| {
            S::NOT_TERMS.contains(&name) || parts.iter().any(|it| it.formula.uses(name))
        };
        Ok(known
            .iter()
            .filter(|&name| name == "treatment" || !(has_part(name) || is_constant(name)))
            .cloned()
            .collect())
    }

    fn all(&self) -> impl Iterator<Item = &Term> {
        let optional = [
            &self.competing,
            &self.treatment,
            &self.filter,
            &self.entry,
            &self.weights,
            &self.cluster,
        ];
        let lists = self.strata.iter().chain(self.terms.iter().map(|it| &it.1));
        [&self.time, &self.event]
            .into_iter()
            .chain(optional.into_iter().flatten())
            .chain(lists)
    }

    fn check(
        &self,
        options: &Settings,
        design: &Settings,
        known: &[String],
    ) -> Result<(), ConfigError> {
        let mut no_rows = Frame::new(0);
        known.iter().for_each(|name| no_rows.set(name, Vec::new()));
        for term in self.all() {
            if let Some(name) = term
                .formula
                .names()
                .find(|name| no_rows.column(name).is_none())
            {
                let is_hidden = ["variables", "per_cluster"]
                    .iter()
                    .any(|root| design.names(root).contains(&name));
                let hint = match is_hidden {
                    true => "add it to `observed`, if methods should see it".into(),
                    false if options.has(&term.key) => suggest(name, no_rows.names()),
                    false => format!(
                        "give the method its `{}` as a formula; {}",
                        term.key,
                        suggest(name, no_rows.names())
                    ),
                };
                return Err(options.error(&term.key, format!("`{name}` is no column; {hint}")));
            }
            term.evaluate_any(&no_rows).map_err(options.locate())?;
        }
        Ok(())
    }

    /// The rows that have all that the method needs and are ever at risk, and where events
    /// compete, whether each has that of interest. A competing event is one of the sample's too.
    pub fn sample(&self, seen: &Seen) -> Result<(TrialSample, Vec<bool>), Failure> {
        let values = self
            .all()
            .map(|term| match term.formula.column(&seen.frame) {
                Some(column) => Ok(Cow::from(column)),
                None => term.evaluate_any(&seen.frame).map(Cow::from),
            });
        let mut values = values
            .collect::<Result<Vec<_>, DesignError>>()
            .map_err(|it| Failure(it.to_string()))?;
        // Another method has found those two complete.
        let is_checked = self.is_usual && seen.usual.get().is_some();
        let rows = self.usable_rows(&values, if is_checked { 2 } else { 0 });
        if let Some(rows) = &rows {
            values
                .iter_mut()
                .for_each(|it| *it = rows.iter().map(|&row| it[row]).collect());
        }
        let mut values = values.into_iter();
        let mut next = || values.next().unwrap_or_default();
        let (time, event) = (next(), next());
        let mut optional = |term: &Option<Term>| term.as_ref().map(|_| next());
        let [competing, treatment, _, entry, weights, cluster] = [
            &self.competing,
            &self.treatment,
            &self.filter,
            &self.entry,
            &self.weights,
            &self.cluster,
        ]
        .map(&mut optional);
        let strata = Vec::from_iter(self.strata.iter().map(|_| next().into_owned()));
        let mut regressors = Covariates::new(time.len());
        self.terms
            .iter()
            .for_each(|(name, _)| regressors.push(name, next().into()));

        let mut of_interest = Vec::new();
        let outcomes = || {
            let mut event = flags("event", &event)?;
            if let Some(competing) = competing {
                of_interest.clone_from(&event);
                let both = event.iter_mut().zip(flags("competing", &competing)?);
                both.for_each(|(event, other)| *event |= other);
            }
            Outcomes::new(time.into(), event)
                .map_err(|_| Failure::new("a time is negative or infinite"))
        };
        let outcomes = match self.is_usual && rows.is_none() {
            true => seen.usual.get_or_init(outcomes).clone()?,
            false => outcomes()?,
        };
        let treatment = treatment
            .map(|arms| flags("treatment", &arms))
            .transpose()?;
        let mut sample = TrialSample::new(outcomes, treatment, regressors)?;
        if let Some(entry) = entry {
            sample = sample.entering(entry.into())?;
        }
        if let Some(weights) = weights {
            sample = sample.weighted(weights.into())?;
        }
        if let Some(cluster) = cluster {
            sample = sample.clustered(cluster.into())?;
        }
        if !strata.is_empty() {
            sample = sample.stratified(&strata)?;
        }
        Ok((sample, of_interest))
    }

    /// From the `values` of [`all`](Self::all), of which the first so many are `complete`; `None`
    /// if every row is usable.
    fn usable_rows(&self, values: &[Cow<'_, [f64]>], complete: usize) -> Option<Vec<usize>> {
        let is_whole = |own: &Cow<'_, [f64]>| vector::all(own, |value| !value.is_nan());
        let selects = self.filter.is_some() || self.weights.is_some() || self.entry.is_some();
        if !selects && values[complete..].iter().all(is_whole) {
            return None;
        }
        let mut is_usable = vec![true; values[0].len()];
        for (term, own) in self.all().zip(values) {
            let rows = is_usable.iter_mut().zip(&**own).zip(&*values[0]);
            match term.key.as_str() {
                "where" | "weights" => {
                    rows.for_each(|((usable, own), _)| *usable &= own.abs() > 0.0)
                }
                "entry" => rows.for_each(|((usable, entry), time)| *usable &= entry < time),
                _ => rows.for_each(|((usable, own), _)| *usable &= !own.is_nan()),
            }
        }
        let usable = (0..is_usable.len()).filter(|&row| is_usable[row]);
        is_usable.contains(&false).then(|| usable.collect())
    }
}

/// The term that is the column `treatment`, unless another term uses that too.
pub(super) fn treatment_term(terms: &[(String, Term)]) -> Option<usize> {
    let formulas = || terms.iter().map(|it| &it.1.formula);
    let uses = |formula: &Formula| formula.uses("treatment");
    let position = formulas().position(|it| uses(it) && it.call().is_none());
    position.filter(|_| formulas().filter(|it| uses(it)).count() == 1)
}

fn flags(key: &str, values: &[f64]) -> Result<Vec<bool>, Failure> {
    match vector::all(values, |it| (it == 0.0) | (it == 1.0)) {
        true => Ok(vector::map(values, |it| it == 1.0)),
        false => Err(Failure(format!(
            "`{key}` has values other than 0 and 1; give the method a comparison, as in {key} = \"… == 1\""
        ))),
    }
}
