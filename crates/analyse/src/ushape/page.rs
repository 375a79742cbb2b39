//! The sentences and tables of a U-shaped fit. Without support for a U, no minimum is reported.

use survlab_core::sample::{Subjects, UShapeSample};
use survlab_core::{Estimate, Failure, Fit};
use survlab_estimate::ushape::{
    AT_BOUND, Answers, Comparator, Curve, Curves, Index, Interval, Mce, Questions, UShapeOptions,
    supports,
};
use survlab_report::{Cell, Format, Table};

use super::model;
use crate::findings::Draft;
use crate::text::{FIGURE, estimates_table};

/// A fit, with the questions that were put to it.
pub struct Fitted<'a> {
    /// The patients whose biomarker is not an outlier.
    pub sample: &'a UShapeSample,
    pub questions: &'a Questions,
    pub options: &'a UShapeOptions,
    /// The estimates of the chosen method.
    pub fit: &'a Answers,
    /// The V that the chosen method fitted.
    pub vee: &'a Index,
    /// The maximum C-index fit; `None` if entry is delayed.
    pub mce: Option<&'a Mce>,
    /// The averaged curves, if the chosen method is `averaged`.
    pub curves: Option<&'a Curves>,
    pub horizon: f64,
    /// The significant digits of an estimate.
    pub digits: usize,
}

impl<'a> Fitted<'a> {
    fn figure(&self) -> Format {
        Format::Significant(self.digits)
    }

    /// The times that a risk spans, in words: `by time 10`, or `from time 50 to 70`.
    pub fn period(&self) -> String {
        let horizon = FIGURE.show(self.horizon);
        match self.questions.risk_from {
            Some(from) => format!("from time {} to {horizon}", FIGURE.show(from)),
            None => format!("by time {horizon}"),
        }
    }

    /// A Cox model with one smooth `curve` and the covariates' splines. It gives the critical
    /// points, survival to the horizon, and the log hazards of `others`.
    pub fn comparator(&self, curve: Curve, others: Option<&Subjects>) -> Result<Fit, Failure> {
        let adjustment = &self.fit.adjustment;
        let questions = Questions {
            survival_time: Some(self.horizon),
            risk_from: self.questions.risk_from,
            ..Questions::new(adjustment.subjects(&self.questions.at).into_owned())
        };
        let others = others.map(|others| adjustment.subjects(others));
        let model = Comparator::Smooth {
            curve,
            interactions: true,
        };
        model.fit(
            &adjustment.sample(self.sample),
            &questions,
            others.as_deref(),
        )
    }

    /// The groups that have a critical point, each with its estimate.
    pub fn critical_points(&self) -> impl Iterator<Item = (usize, &'a Estimate)> {
        let points = self.fit.estimates.iter().zip(&self.fit.withheld);
        let groups = points.take(self.fit.screens.len()).enumerate();
        groups.filter_map(|(group, (point, withheld))| withheld.is_none().then_some((group, point)))
    }

    /// `sex=f`, or nothing without subgroups.
    pub fn label(&self, group: usize) -> String {
        let groups = self.sample.subjects().subgroups.as_ref();
        groups.map_or(String::new(), |all| {
            format!("{}={}", all.name, all.levels[group])
        })
    }

    /// ` for sex=f`, or nothing without subgroups.
    pub fn within(&self, group: usize) -> String {
        let groups = self.sample.subjects().subgroups.as_ref();
        groups.map_or(String::new(), |_| format!(" for {}", self.label(group)))
    }

    /// Whether a U is supported, in one paragraph for each group.
    pub fn verdicts(&self) -> Vec<String> {
        let at = &self.questions.at;
        let patient = model::values(&[&at.left, &at.right]);
        let patient = patient.map_or(String::new(), |values| {
            format!("For a patient with {values}, ")
        });
        let risk = if patient.is_empty() { "Risk" } else { "risk" };
        let verdict = |group: usize| {
            let (within, point) = (self.within(group), &self.fit.estimates[group]);
            if let Some(objection) = self.fit.screens[group].objection() {
                return format!(
                    "The data do not support a U shape{within}: {objection}. No critical point is reported."
                );
            }
            if self.fit.withheld[group].is_some() {
                return format!(
                    "U shape supported{within}. {patient}{risk} has no minimum within the data; \
                     choose another patient with --at."
                );
            }
            let interval =
                match [point.lower, point.upper].map(|end| Some(self.figure().show(end?))) {
                    [Some(lower), Some(upper)] => format!(" (95% interval {lower} to {upper})"),
                    _ => String::new(),
                };
            let (name, value) = (&at.biomarker_name, self.figure().show(point.estimate));
            format!(
                "U shape supported{within}. {patient}{risk} is lowest at {name} = {value}{interval}."
            )
        };
        (0..at.groups()).map(verdict).collect()
    }

    /// Everything after the verdicts.
    pub fn report(&self, draft: &mut Draft, references: Option<String>) {
        let (answers, parameters) = self.fit.claims();
        let at = &self.questions.at;
        let has_points = self.critical_points().next().is_some();
        draft.table(self.arms());
        let splines = self.fit.adjustment.splines(at);
        if !splines.is_empty() {
            draft.say(model::splines(&splines, self.curves.is_some()));
        }
        if self.fit.screens.iter().any(|screen| screen.supported()) {
            draft.table(self.answers(&answers));
            let title = match self.curves {
                Some(_) => "Parameters of the V, in the data's units",
                None => "Parameters, in the data's units",
            };
            if let Some(curves) = self.curves.filter(|_| has_points) {
                draft.table(self.weights(curves));
            }
            for paragraph in
                model::paragraphs(self.vee, at, self.digits, self.curves.map(|_| &splines[..]))
            {
                draft.say(paragraph);
            }
            let mut table = estimates_table(self.figure(), title, "Parameter", &parameters);
            table.note(
                "Only the ranking of H is identified: b1 is a ratio of slopes, not a hazard ratio.",
            );
            table.notes.extend(references);
            draft.table(table);
            self.doubts(draft);
        }
        if has_points {
            draft.table(self.comparison());
        }
    }

    fn arms(&self) -> Table {
        let mut table = Table::new(
            "Evidence for each arm",
            ["Arm", "Patients", "Events", "Cox z"],
        );
        for (group, screen) in self.fit.screens.iter().enumerate() {
            for (side, arm) in [("left", &screen.left), ("right", &screen.right)] {
                table.push([
                    Cell::text(format!("{side}{}", self.within(group))),
                    Cell::count(arm.subjects as u64),
                    Cell::count(arm.events as u64),
                    Cell::number(arm.z.clone().ok(), Format::Decimals(2)),
                ]);
            }
        }
        table.note(
            "A U needs 10 events on each arm, and z below -1.96 on the left and above 1.96 on the right.",
        );
        table.note("The arms come from the same data, so this is a screen and not an exact test.");
        table
    }

    fn answers(&self, answers: &[Estimate]) -> Table {
        let (at, horizon) = (&self.questions.at, FIGURE.show(self.horizon));
        let mut table = estimates_table(self.figure(), "Estimates", "Estimand", answers);
        let asks_risk = self.questions.survival_time.is_some() || self.questions.region.is_some();
        if let Some(values) = model::values(&at.parts()).filter(|_| asks_risk) {
            table.note(format!("For a patient with {values}."));
        }
        if self.questions.survival_time.is_some() {
            let (name, value) = (&at.biomarker_name, at.biomarker[0]);
            let from = self
                .questions
                .risk_from
                .map(|from| format!("from time {} ", FIGURE.show(from)));
            let from = from.unwrap_or_default();
            table.note(format!(
                "Survival is {from}to time {horizon}, at {name} = {value}."
            ));
        }
        if let Some(limit) = self.questions.region {
            let risk = Format::Percent(1).show(limit.risk);
            table.note(format!(
                "In the region, the risk {} is at most {risk}.",
                self.period()
            ));
        }
        for (group, &share) in self.fit.resampling.empty_regions.iter().enumerate() {
            if !self.fit.screens[group].supported() {
                continue;
            }
            let (within, share) = (self.within(group), Format::Percent(1).show(share));
            table.note(format!(
                "The region{within} was empty in {share} of the resamples."
            ));
        }
        if self.options.resamples > 0 {
            let (count, failed) = (self.options.resamples, self.fit.resampling.counts.failed);
            let kind = match self.options.interval {
                Interval::Percentile => "Percentile intervals",
                Interval::Delta if self.curves.is_some() => {
                    "Normal intervals for critical points, and percentile intervals for the rest,"
                }
                Interval::Delta => {
                    "Delta-method intervals for critical points, and percentile intervals for the \
                     rest,"
                }
            };
            table.note(format!(
                "{kind} from {count} resamples, of which {failed} failed."
            ));
        }
        table
    }

    /// A table with these columns, then one for each group that has a critical point.
    fn by_group(&self, title: &str, first: &[&str], heading: &str) -> Table {
        let groups = self.critical_points();
        let headings = groups.map(|(group, _)| format!("{heading}{}", self.within(group)));
        Table::new(title, first.iter().map(|&it| it.to_owned()).chain(headings))
    }

    /// A group's lowest point by some model.
    fn lowest(&self, group: usize, point: f64) -> Cell {
        let (low, high) = supports(self.sample.subjects())[group];
        match low < point && point < high {
            true => Cell::number(point, self.figure()),
            false => Cell::text("at the edge of the data"),
        }
    }

    fn weights(&self, curves: &Curves) -> Table {
        let mut table = self.by_group("The curves averaged", &["Curve", "Weight"], "Lowest point");
        for curve in curves.candidates(&self.questions.at) {
            let weight = Cell::number(curve.weight, Format::Percent(1));
            let points = self.critical_points().map(|(group, _)| {
                let point = curve.turning_points[group];
                point.map_or(Cell::text("no interior minimum"), |it| {
                    Cell::number(it, self.figure())
                })
            });
            table.push([Cell::text(&curve.curve), weight].into_iter().chain(points));
        }
        table.note(
            "Each curve is a Cox model, weighted by its AICc. The critical point is the weighted \
             mean of the lowest points that lie inside the data.",
        );
        table
    }

    /// The critical point by each search, and by the Cox models.
    fn comparison(&self) -> Table {
        let title = "The critical point by other methods";
        let mut table = self.by_group(title, &["Method"], "Critical point");
        let mut row = |name: String, cell: &dyn Fn(usize) -> Cell| {
            let cells = self.critical_points().map(|(group, _)| cell(group));
            table.push([Cell::text(name)].into_iter().chain(cells));
        };
        let figure = self.figure();
        let between =
            |(low, high)| Cell::text(format!("{} to {}", figure.show(low), figure.show(high)));
        if let Some(mce) = self.mce {
            if self.curves.is_some() {
                row("largest C-index (--method mce)".into(), &|group| {
                    self.lowest(group, mce.estimates[group].estimate)
                });
            }
            if self.options.searches > 1 {
                let name = format!("each of {} searches", self.options.searches);
                row(name, &|group| between(mce.search_spread[group]));
            }
            let c_index = Format::Decimals(5).show(mce.c_index);
            let name = format!("other indices that reach C = {c_index}");
            row(name, &|group| between(mce.flat_top[group]));
        }
        let two_line = self.own_mce().map_or(self.vee, |mce| &mce.two_line);
        let two_line = two_line.critical_points(&self.questions.at);
        row("Cox, two lines".into(), &|group| {
            self.lowest(group, two_line[group])
        });
        for (name, curve) in [
            ("Cox, quadratic", Curve::Quadratic),
            ("Cox, spline", Curve::Spline),
        ] {
            let fit = self.comparator(curve, None);
            row(name.into(), &|group| match &fit {
                Ok(fit) => self.lowest(group, fit.estimates[group].estimate),
                Err(_) => Cell::text("no fit"),
            });
        }
        table
    }

    /// The fit of `mce`, if that is the chosen method.
    fn own_mce(&self) -> Option<&'a Mce> {
        self.mce.filter(|_| self.curves.is_none())
    }

    fn doubts(&self, draft: &mut Draft) {
        for (group, point) in self.critical_points() {
            let Some(mce) = self.own_mce() else { break };
            let within = self.within(group);
            if mce.at_bound(group) {
                draft.warnings.push(format!(
                    "{AT_BOUND}{within}, so the critical point is poorly determined"
                ));
            }
            let (low, high) = mce.search_spread[group];
            if point.se.is_some_and(|se| high - low > se) {
                draft.warnings.push(format!(
                    "the searches{within} disagree by more than a standard error; try --search thorough"
                ));
            }
        }
        let (failed, count) = (self.fit.resampling.counts.failed, self.options.resamples);
        if self.fit.resampling.counts.is_unstable() {
            draft.warnings.push(format!(
                "{failed} of {count} resamples had too few events to refit, and are left out of the intervals"
            ));
        }
    }
}
