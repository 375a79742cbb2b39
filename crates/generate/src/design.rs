//! A design of any kind: variables in order, perhaps of subjects in clusters, perhaps selected.

use std::collections::HashMap;

use survlab_core::formula::Formula;
use survlab_core::{Frame, StreamKey};

use crate::source::{BLOCK_ROWS, LATTICES};
use crate::{DesignError, Drawn, Intervention, Population, Source, Term, Variable};

/// The variable that numbers the clusters, from 1.
pub const CLUSTER: &str = "cluster";
/// The variable that numbers the subjects, unless the design has its own of that name.
const ROW: &str = "row";

/// The most values that are drawn at once to find subjects to keep: 800 MB.
const MOST_CANDIDATE_VALUES: usize = 100_000_000;
/// The most candidates for each subject kept.
const MOST_CANDIDATES: usize = 1000;

/// Subjects who come in groups. A sample ends at its size, even within a cluster.
#[derive(Clone, Debug, PartialEq)]
pub struct Clusters {
    /// The variables that are drawn once for a cluster.
    pub variables: Vec<Variable>,
    /// The number of subjects in a cluster, which may use the cluster's variables.
    pub size: Term,
}

/// A data-generating mechanism: the variables of subjects, with any clusters and any selection.
#[derive(Clone, Debug, PartialEq)]
pub struct Design {
    rows: usize,
    clusters: Option<Clusters>,
    variables: Vec<Variable>,
    /// The condition, and the number of variables that are drawn before it is applied.
    keep: Option<(Term, usize)>,
    numbers_rows: bool,
    /// The approximate number of clusters in a sample.
    cluster_count: f64,
}

impl Design {
    /// Samples of `rows` subjects. With a condition to `keep`, others are drawn until that many
    /// meet it; it is applied as soon as the variables that it uses are there.
    ///
    /// # Errors
    /// If a name is defined twice, or used before it is defined.
    pub fn new(
        rows: usize,
        clusters: Option<Clusters>,
        variables: Vec<Variable>,
        keep: Option<Term>,
    ) -> Result<Self, DesignError> {
        let all = Vec::from_iter(
            clusters
                .iter()
                .flat_map(|it| &it.variables)
                .chain(&variables),
        );
        check_order(&all, clusters.is_some())?;
        let defines =
            |it: &Variable, term: &Term| it.columns().iter().any(|name| term.formula.uses(name));
        let keep = keep.map(|term| {
            let last = variables.iter().rposition(|it| defines(it, &term));
            (term, last.map_or(0, |last| last + 1))
        });
        if let Some((term, early)) = &keep {
            // Candidates are numbered on until enough are kept.
            let early = clusters
                .iter()
                .flat_map(|it| &it.variables)
                .chain(&variables[..*early]);
            let is_counter = |name: &&str| {
                all.iter().all(|it| it.name != *name) && [ROW, CLUSTER].contains(name)
            };
            let uses = early.flat_map(Variable::uses).chain(term.formula.names());
            let mut uses = uses.chain(
                variables
                    .iter()
                    .flat_map(Variable::uses)
                    .filter(|&it| it == CLUSTER),
            );
            if let Some(name) = uses.find(is_counter) {
                let message = format!(
                    "`{name}` would also count those who are not kept; draw at random instead, as with bernoulli(0.5)"
                );
                return Err(DesignError::new(&term.key, message));
            }
        }
        Ok(Self {
            cluster_count: clusters.as_ref().map_or(Ok(0.0), |it| it.count(rows))?,
            numbers_rows: all.iter().all(|it| it.name != ROW)
                && all.iter().any(|it| it.uses().any(|name| name == ROW)),
            rows,
            clusters,
            variables,
            keep,
        })
    }

    /// The variables of subjects, in order.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// Whether a variable of subjects, or the condition to keep them, uses the variable `name`.
    pub(crate) fn uses(&self, name: &str) -> bool {
        let mut used = self.variables.iter().flat_map(Variable::uses);
        used.any(|used| used == name) || self.keep.iter().any(|(term, _)| term.formula.uses(name))
    }

    /// Adds the variables of subjects to columns that come from elsewhere.
    ///
    /// # Errors
    /// If a formula is undefined for a subject.
    pub fn extend(
        &self,
        key: StreamKey,
        mut frame: Frame,
        set: &Intervention,
    ) -> Result<Frame, DesignError> {
        self.number_rows(&mut frame);
        draw_all(&self.variables, &mut Source::random(key), &mut frame, set)?;
        Ok(frame)
    }

    fn number_rows(&self, frame: &mut Frame) {
        if self.numbers_rows {
            frame.set(ROW, counting(frame.rows()));
        }
    }

    /// The first `rows` subjects to come, with what their clusters give them.
    fn candidates(
        &self,
        source: &mut Source,
        rows: usize,
        set: &Intervention,
    ) -> Result<Frame, DesignError> {
        let Some(clusters) = &self.clusters else {
            return Ok(Frame::new(rows));
        };
        let (frame, sizes) = clusters.filling(source, rows, set)?;
        let members = sizes
            .iter()
            .enumerate()
            .flat_map(|(at, &size)| std::iter::repeat_n(at, size as usize));
        Ok(frame.select(&Vec::from_iter(members.take(rows))))
    }

    /// The candidates with the variables that come before any selection.
    fn early(
        &self,
        source: &mut Source,
        rows: usize,
        set: &Intervention,
    ) -> Result<Frame, DesignError> {
        let mut frame = self.candidates(source, rows, set)?;
        self.number_rows(&mut frame);
        draw_all(self.stages().0, source, &mut frame, set)?;
        Ok(frame)
    }

    /// The variables before the selection, and after it.
    fn stages(&self) -> (&[Variable], &[Variable]) {
        self.variables
            .split_at(self.keep.as_ref().map_or(0, |it| it.1))
    }

    /// The subjects who meet `condition` under no intervention, so that every intervention is applied to
    /// the same subjects.
    fn kept(
        &self,
        condition: &Term,
        source: &mut Source,
        set: &Intervention,
    ) -> Result<Frame, DesignError> {
        let mut rows = self.rows;
        // A longer draw begins with the rows of a shorter one, so this is one sequence.
        loop {
            let frame = self.early(source, rows, &Intervention::default())?;
            let meets = source.draw_any(condition, &frame)?;
            let kept = Vec::from_iter((0..rows).filter(|&row| holds(meets[row])).take(self.rows));
            if kept.len() == self.rows {
                let frame = if set.0.is_empty() {
                    frame
                } else {
                    self.early(source, rows, set)?
                };
                return Ok(frame.select(&kept));
            }
            let most = (MOST_CANDIDATES * self.rows)
                .min(MOST_CANDIDATE_VALUES / frame.names().count().max(1));
            if rows >= most {
                return Err(DesignError::new(
                    &condition.key,
                    "too few subjects meet this condition to fill a sample",
                ));
            }
            let needed = rows * self.rows / kept.len().max(1);
            rows = most.min(needed + needed / 4 + 10);
        }
    }
}

impl Population for Design {
    /// Subjects who represent the population. With clusters, each row stands for a cluster, and is weighted
    /// by its size.
    fn population(
        &self,
        source: &mut Source,
        rows: usize,
        set: &Intervention,
    ) -> Result<Drawn, DesignError> {
        let is_numbered = self.numbers_rows || self.clusters.is_some();
        let places = if is_numbered {
            source.uniforms(ROW, rows)
        } else {
            Vec::new()
        };
        let numbers = |among: f64| Vec::from_iter(places.iter().map(|u| (u * among).ceil()));
        let (mut frame, mut sizes) = (Frame::new(rows), None);
        if let Some(clusters) = &self.clusters {
            let drawn = clusters.draw(source, numbers(self.cluster_count), set)?;
            (frame, sizes) = (drawn.0, Some(drawn.1));
        }
        if self.numbers_rows {
            frame.set(ROW, numbers(self.rows as f64));
        }
        let (early, late) = self.stages();
        draw_all(early, source, &mut frame, set)?;
        let kept = self
            .keep
            .as_ref()
            .map(|(term, _)| source.draw_any(term, &frame));
        let kept = kept
            .transpose()?
            .map(|it| it.into_iter().map(holds).collect());
        draw_all(late, source, &mut frame, set)?;
        Ok(Drawn { frame, sizes, kept })
    }

    fn sample(&self, key: StreamKey, set: &Intervention) -> Result<Frame, DesignError> {
        let mut source = Source::random(key);
        let mut frame = match &self.keep {
            Some((condition, _)) => self.kept(condition, &mut source, set)?,
            None => self.candidates(&mut source, self.rows, set)?,
        };
        self.number_rows(&mut frame);
        draw_all(self.stages().1, &mut source, &mut frame, set)?;
        Ok(frame)
    }
}

impl Clusters {
    fn fixed_size(&self) -> Option<usize> {
        Some(self.size.evaluate(&Frame::new(1)).ok()?[0].max(1.0) as usize)
    }

    /// Clusters 1, 2, … with their sizes, until they hold at least `rows` subjects.
    fn filling(
        &self,
        source: &Source,
        rows: usize,
        set: &Intervention,
    ) -> Result<(Frame, Vec<f64>), DesignError> {
        let mut count = rows.div_ceil(self.fixed_size().unwrap_or(4));
        loop {
            let (frame, sizes) = self.draw(&mut source.clone(), counting(count), set)?;
            if sizes.iter().sum::<f64>() >= rows as f64 {
                return Ok((frame, sizes));
            }
            if count > 10 * rows {
                return Err(DesignError::new(
                    &self.size.key,
                    "nearly all clusters are empty",
                ));
            }
            count *= 2;
        }
    }

    /// How many clusters hold `rows` subjects, the last perhaps in part: a mean over lattices.
    fn count(&self, rows: usize) -> Result<f64, DesignError> {
        let lattices = (BLOCK_ROWS * LATTICES / rows).clamp(1, LATTICES);
        let mut total = 0.0;
        for lattice in 0..lattices {
            let source = Source::shifted_lattice(lattice, 0);
            let mut left = rows as f64;
            for size in self.filling(&source, rows, &Intervention::default())?.1 {
                total += if left > 0.0 {
                    (left / size).min(1.0)
                } else {
                    0.0
                };
                left -= size;
            }
        }
        Ok(total / lattices as f64)
    }

    /// The variables and the sizes of the clusters with these `numbers`.
    fn draw(
        &self,
        source: &mut Source,
        numbers: Vec<f64>,
        set: &Intervention,
    ) -> Result<(Frame, Vec<f64>), DesignError> {
        let mut frame = Frame::new(numbers.len());
        frame.set(CLUSTER, numbers);
        draw_all(&self.variables, source, &mut frame, set)?;
        let sizes = source.draw(&self.size, &frame)?;
        let is_count = |size: f64| size >= 0.0 && size.fract() == 0.0;
        self.size
            .require(&sizes, is_count, "a cluster's size must be a whole number")?;
        Ok((frame, sizes))
    }
}

pub(crate) fn draw_all(
    variables: &[Variable],
    source: &mut Source,
    frame: &mut Frame,
    set: &Intervention,
) -> Result<(), DesignError> {
    variables
        .iter()
        .try_for_each(|variable| variable.draw(source, frame, set))
}

/// Refuses a name that is defined twice, or after it is used.
pub(crate) fn check_order(variables: &[&Variable], has_clusters: bool) -> Result<(), DesignError> {
    let mut positions = HashMap::new();
    for (position, variable) in variables.iter().enumerate() {
        for name in variable.columns() {
            let problem = match positions.insert(name.clone(), position) {
                Some(_) => "is defined twice",
                None if Formula::is_reserved(&name) || (has_clusters && name == CLUSTER) => {
                    "is a reserved name"
                }
                None => continue,
            };
            return Err(DesignError::new(
                &variable.key,
                format!("`{name}` {problem}; rename it"),
            ));
        }
    }
    for (position, variable) in variables.iter().enumerate() {
        if let Some(name) = variable
            .uses()
            .find(|&name| positions.get(name) >= Some(&position))
        {
            let term = variable
                .terms()
                .into_iter()
                .find(|it| it.formula.uses(name));
            let message = format!(
                "`{name}` is used before it is defined; a variable may use only those above it"
            );
            return Err(DesignError::new(
                term.map_or(&variable.key, |it| &it.key),
                message,
            ));
        }
    }
    Ok(())
}

fn counting(rows: usize) -> Vec<f64> {
    (1..=rows).map(|row| row as f64).collect()
}

/// Whether the value of a condition is true. A missing value is not.
fn holds(condition: f64) -> bool {
    condition.abs() > 0.0
}
