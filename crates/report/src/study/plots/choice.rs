//! From the layout's `plots` and `plot_scenarios` to the plots themselves, with their names.

use std::collections::{BTreeMap, HashMap};

use survlab_core::summary::{Layout, Measure, View};
use survlab_core::{Choice, suggest};

use super::kind::{Kind, Subject};
use super::{MOST_ESTIMANDS, Results, measures, usual};
use crate::Plot;
use crate::study::index::StudyIndex;
use crate::study::{protocol, solved};

/// The name of a plot's file has at most this many characters of its estimand's name.
const LONGEST_ESTIMAND: usize = 20;

/// A plot with the name of its file.
pub(in crate::study) struct NamedPlot {
    subject: Subject,
    pub(in crate::study) name: String,
    pub(in crate::study) plot: Plot,
}

impl NamedPlot {
    /// The position of the estimand that the plot shows, if it shows only one.
    pub(in crate::study) fn estimand(&self) -> Option<usize> {
        match self.subject {
            Subject::Estimand(estimand, _) => Some(estimand),
            _ => None,
        }
    }

    pub(in crate::study) fn is_of_bounds(&self) -> bool {
        self.subject == Subject::Bounds
    }
}

/// Gathers the plots of a study that are asked for by name.
pub(in crate::study) struct Chooser<'a> {
    index: &'a StudyIndex<'a>,
    /// The study under its own names, by which plots are asked for and files are named.
    unlabelled: &'a StudyIndex<'a>,
    /// For each scenario, whether plots show it.
    plotted: Vec<bool>,
    /// The results for the first estimands of the tables.
    shown: Vec<Results<'a>>,
    /// For each estimand, what the names of its plots start and end with.
    affixes: Vec<(String, String)>,
    /// The plots so far, in the order in which they were asked for.
    pub(in crate::study) plots: Vec<NamedPlot>,
    /// A sentence for each choice of the layout that could not be met.
    pub(in crate::study) unmet: Vec<String>,
}

impl<'a> Chooser<'a> {
    /// The plots that the layout asks for. `index` is the `unlabelled` study under its labels.
    pub(in crate::study) fn new(index: &'a StudyIndex<'a>, unlabelled: &'a StudyIndex<'a>) -> Self {
        let (plotted, unmet) = plotted_scenarios(unlabelled);
        let shown = 0..index.shown_estimands.min(MOST_ESTIMANDS);
        let mut uses = HashMap::new();
        let affixes = unlabelled.estimands.iter().map(|name| {
            let start = Layout::file_name(&String::from_iter(name.chars().take(LONGEST_ESTIMAND)));
            let count = *uses
                .entry(start.clone())
                .and_modify(|n| *n += 1)
                .or_insert(1);
            (
                start,
                if count > 1 {
                    format!("_{count}")
                } else {
                    String::new()
                },
            )
        });
        let mut chooser = Self {
            index,
            unlabelled,
            shown: Vec::from_iter(shown.map(|at| Results::new(index, at, &plotted))),
            affixes: affixes.collect(),
            plotted,
            plots: Vec::new(),
            unmet,
        };
        let layout = &index.study.layout;
        if layout.plots.is_empty() {
            chooser.add("default");
            // Whoever gives a plot a caption wants that plot.
            for name in layout.captions.keys() {
                let subjects = chooser.files_named(name);
                chooser.add_all(subjects);
            }
        }
        for name in &layout.plots {
            if !chooser.add(name) && !index.entries.is_empty() {
                let known = chooser.every_name();
                let hint = suggest(name, known.iter().map(String::as_str));
                chooser.unmet.push(format!(
                    "[report] asks for the plot `{name}`, which this study does not have; {hint}"
                ));
            }
        }
        chooser
    }

    /// Adds the plots that an item of the layout's `plots` names, and says whether there are any.
    pub(in crate::study) fn add(&mut self, item: &str) -> bool {
        let name = Measure::parse(item).map_or(item, |measure| measure.name());
        let of_each = |kinds: &dyn Fn(&Results) -> Vec<Kind>| {
            let subjects = self.shown.iter().flat_map(|results| {
                let kinds = kinds(results).into_iter();
                kinds.map(|kind| Subject::Estimand(results.estimand, kind))
            });
            Vec::from_iter(subjects)
        };
        let subjects = match Layout::file_name(name).as_str() {
            "none" => return true,
            "default" => usual::plots(&self.shown),
            "all" => self.everything(),
            "paired" => of_each(&|results| results.comparisons(View::Paired)),
            "common" => of_each(&|results| results.comparisons(View::Common)),
            "nested-loop" => of_each(&|results| {
                let main = results.main_measure(View::Own);
                Vec::from_iter(main.map(|measure| Kind::NestedLoop(View::Own, measure)))
            }),
            "by-estimand" => {
                let measures = self.shown.iter().flat_map(|own| own.tabulated(View::Own));
                let measures = measures.filter(|&own| !self.index.has_one_estimand_with(own));
                measures.map(Subject::ByEstimand).collect()
            }
            name => match Kind::named(name) {
                // The mean or the SD of a test's statistic is drawn only under its file's name.
                Some(kind @ Kind::Measure(_, Measure::Mean | Measure::Sd)) => {
                    of_each(&|results| Vec::from_iter((!results.is_test()).then_some(kind)))
                }
                Some(kind) => of_each(&|_| vec![kind]),
                None => self.files_named(name),
            },
        };
        self.add_all(subjects)
    }

    /// The names of the plots that `all` asks for, to suggest in place of an unknown name.
    pub(in crate::study) fn every_name(&self) -> Vec<String> {
        let drawn = self
            .everything()
            .into_iter()
            .filter_map(|own| self.draw(own));
        survlab_core::distinct(drawn.map(|(subject, _)| self.name(subject)))
    }

    fn everything(&self) -> Vec<Subject> {
        let mut subjects = usual::plots(&self.shown);
        for results in &self.shown {
            let kinds = results.every_kind().into_iter();
            subjects.extend(kinds.map(|kind| Subject::Estimand(results.estimand, kind)));
        }
        subjects.extend([Subject::Bounds, Subject::Stopping]);
        subjects
    }

    /// The plots that could have a file of this name. An estimand may also be written in full.
    fn files_named(&self, name: &str) -> Vec<Subject> {
        let name = Layout::file_name(name);
        let by_estimand = Measure::ALL.iter().copied().map(Subject::ByEstimand);
        let of_study = by_estimand.chain([Subject::Solved, Subject::Bounds, Subject::Stopping]);
        let mut subjects = Vec::from_iter(of_study.filter(|&own| self.name(own) == name));
        for (estimand, (start, end)) in self.affixes.iter().enumerate() {
            let in_full = Layout::file_name(self.unlabelled.estimands[estimand]);
            let kind = |start: &str, end: &str| {
                let rest = name.strip_prefix(start)?.strip_suffix(end)?;
                Kind::named(
                    rest.strip_prefix('-')
                        .or(start.is_empty().then_some(rest))?,
                )
            };
            let kind = kind(start, &end.replace('_', "-"))
                .or_else(|| kind(&in_full, "").filter(|_| in_full != *start));
            subjects.extend(kind.map(|kind| Subject::Estimand(estimand, kind)));
        }
        subjects
    }

    /// Adds each of `subjects` that can be drawn and is new, and says whether any can be drawn.
    fn add_all(&mut self, subjects: Vec<Subject>) -> bool {
        let mut is_met = false;
        for subject in subjects {
            let Some((subject, mut plot)) = self.draw(subject) else {
                continue;
            };
            is_met = true;
            if self.plots.iter().any(|own| own.subject == subject) {
                continue;
            }
            let mut name = self.name(subject);
            // The median bias of `x` would share its name with the bias of `x_median`.
            while self.plots.iter().any(|own| own.name == name) {
                name += "_2";
            }
            if let Some(caption) = self.index.study.layout.captions.get(&name) {
                plot.retitle(caption);
            }
            self.plots.push(NamedPlot {
                subject,
                name,
                plot,
            });
        }
        is_met
    }

    /// The plot of `subject` if there are results for it, with the subject that was drawn.
    fn draw(&self, subject: Subject) -> Option<(Subject, Plot)> {
        let (index, plotted) = (self.index, &self.plotted);
        let plot = match subject {
            Subject::Solved => solved::plot(index, plotted),
            Subject::Bounds => protocol::bounds(index, plotted),
            Subject::Stopping => protocol::stopping(index, plotted),
            Subject::ByEstimand(measure) => measures::by_estimand(&self.shown, measure),
            Subject::Estimand(estimand, kind) => {
                let (kind, plot) = match self.shown.get(estimand) {
                    Some(results) => results.draw(kind),
                    None => Results::new(index, estimand, plotted).draw(kind),
                }?;
                return Some((Subject::Estimand(estimand, kind), plot));
            }
        };
        Some((subject, plot?))
    }

    fn name(&self, subject: Subject) -> String {
        match subject {
            Subject::Solved => "solved".into(),
            Subject::Bounds => "bounds".into(),
            Subject::Stopping => "stopping".into(),
            Subject::ByEstimand(measure) => Layout::file_name(measure.name()) + "-by-estimand",
            Subject::Estimand(estimand, kind) => {
                let (start, end) = &self.affixes[estimand];
                Layout::file_name(&format!("{start} {}", kind.name())) + end
            }
        }
    }
}

/// For each scenario, whether the layout's `plot_scenarios` has it; and a sentence for each item
/// that could not be used.
fn plotted_scenarios(index: &StudyIndex) -> (Vec<bool>, Vec<String>) {
    let mut wanted: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    let mut unmet = Vec::new();
    for (name, level) in index.study.layout.plotted_levels() {
        let Some(factor) = index.factors.iter().position(|own| own.name == name) else {
            continue;
        };
        let number = |text: &str| text.parse::<f64>().ok();
        let is_level =
            |own: &String| own == level || number(own).is_some_and(|x| Some(x) == number(level));
        let labels = &index.factors[factor].labels;
        match labels.iter().position(is_level) {
            Some(level) => wanted.entry(factor).or_default().push(level),
            None => unmet.push(format!(
                "`plot_scenarios` has `{level}`, which is no level of `{name}`; {}",
                suggest(level, labels.iter().map(String::as_str))
            )),
        }
    }
    let is_plotted = |scenario: usize| {
        let level = |factor: &usize| index.factors[*factor].levels[scenario];
        (wanted.iter()).all(|(factor, levels)| levels.contains(&level(factor)))
    };
    let mut plotted = Vec::from_iter((0..index.study.scenarios.len()).map(is_plotted));
    if !wanted.is_empty() && !plotted.contains(&true) {
        unmet
            .push("No scenario has all the levels in `plot_scenarios`, so all are plotted.".into());
        plotted.fill(true);
    }
    (plotted, unmet)
}
