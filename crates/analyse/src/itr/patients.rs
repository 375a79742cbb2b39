//! From a table and the columns that the user named to a sample.

use survlab_core::Covariates;
use survlab_core::options::Kind;
use survlab_core::sample::ItrSample;
use survlab_io::{DataTable, TableColumn, TableError};

use crate::Request;
use crate::read::coding::{Coding, Covariate, check_rank};
use crate::read::cohort::Cohort;
use crate::read::formulas::{condition, with_formulas};
use crate::read::{COLUMN, COVARIATES, INDICATOR, MEASURE, codes, columns};

survlab_core::options! {
    /// The columns that `fit itr` reads.
    ItrRoles {
        /// The follow-up time, such as months or 'end - start'. Rows with neither time nor event
        /// are unlabelled, and still get a recommendation. Rows with only one of the two are
        /// dropped.
        time: String = String::new() => MEASURE,
        /// The event indicator: 1 for an event and 0 for censoring, or name the value that means an
        /// event.
        event: String = String::new() => INDICATOR,
        /// The arm: 1 for treated and 0 for control, or name the values that mean treated, as in
        /// rx=A,B. A column with three to eight values gives a rule among them all; each arm then
        /// needs 10 rows with an outcome.
        treatment: String = String::new() => INDICATOR,
        /// The covariates that the rule may use: columns or formulas, separated by commas. Text is
        /// categorical; so is factor(COL), and COL=VALUE is an indicator.
        covariates: Vec<String> = Vec::new() => COVARIATES,
        /// Further columns or formulas that are adjusted for but do not enter the rule, such as the
        /// hospital or the year of diagnosis. New patients do not need them.
        confounders: Vec<String> = Vec::new() => COVARIATES,
        /// The column of patient ids, which is copied to the recommendations.
        id: Option<String> = None => COLUMN,
        /// Use outcomes only where this formula is true. Rows on which it is false or missing are
        /// unlabelled.
        labelled: Option<String> = None => Kind::Form("FORMULA"),
    }
}

impl ItrRoles {
    /// The table, with a column for each role that is a formula.
    pub(crate) fn computed(&self, table: &DataTable) -> Result<DataTable, TableError> {
        let lists = [&self.covariates, &self.confounders];
        let covariates = lists
            .map(|list| Covariate::expressions(table, list))
            .concat();
        let single = [&self.time, &self.event, &self.treatment];
        with_formulas(table, single.into_iter().chain(&covariates))
    }
}

/// A sample, with the table rows and the names by which messages refer to it.
pub struct ItrPatients<'a> {
    pub sample: ItrSample,
    /// The table's row for each row of the sample, whose labelled rows come first.
    pub rows: Vec<usize>,
    pub cohort: Cohort<'a>,
    /// How the covariates of the rule became numbers. The cohort's coding has the confounders too.
    pub coding: Coding,
    pub time: TableColumn<'a>,
    pub treatment: TableColumn<'a>,
    pub id: Option<TableColumn<'a>>,
    /// The treatment column's values for the controls and for the treated, or for each of several arms.
    pub arms: Vec<String>,
}

impl<'a> ItrPatients<'a> {
    pub fn read(
        table: &'a DataTable,
        roles: &ItrRoles,
        request: &'a Request,
    ) -> Result<Self, TableError> {
        let mut cohort = Cohort::new(table, request)?;
        let time = cohort.column("--time", &roles.time)?;
        let event = cohort.indicator("--event", &roles.event)?;
        let treatment = cohort.indicator("--treatment", &roles.treatment)?;
        let terms = cohort.covariates("--covariates", &roles.covariates)?;
        if terms.is_empty() {
            return Err(table.error("--covariates names no column"));
        }
        let confounders = cohort.covariates("--confounders", &roles.confounders)?;
        let id = roles
            .id
            .as_ref()
            .map(|name| columns::column(table, name))
            .transpose()?;
        cohort.complete(&["--time", "--event"])?;
        let chosen = roles
            .labelled
            .as_ref()
            .map(|text| condition(table, "--labelled", text));
        let chosen = chosen.transpose()?;
        let is_chosen = |row: usize| chosen.as_ref().is_none_or(|holds| holds[row] == Some(true));
        let earlier_reasons = cohort.dropped.len();
        for (lacking, present) in [(time, event.column), (event.column, time)] {
            let reason = format!(
                "`{}` is missing but `{}` is not",
                lacking.name(),
                present.name()
            );
            cohort.drop_if(&reason, |row| {
                is_chosen(row) && lacking.is_missing(row) && !present.is_missing(row)
            })?;
        }
        let blank = cohort.dropped[earlier_reasons..].to_vec();
        cohort.one_row_each(id, &[time, event.column])?;
        let (labelled, unlabelled): (Vec<usize>, Vec<usize>) =
            (cohort.kept.iter()).partition(|&&row| is_chosen(row) && !time.is_missing(row));
        if labelled.is_empty() {
            let within = roles
                .labelled
                .as_ref()
                .map_or("", |_| " and is within --labelled");
            let (time, event) = (time.name(), event.column.name());
            return Err(table.error(format!(
                "no row is labelled: none in use has both `{time}` and `{event}`{within}"
            )));
        }

        let outcomes = cohort.outcomes((time, &event), &labelled, &blank, "--labelled")?;
        if outcomes.events() == labelled.len() && !unlabelled.is_empty() {
            let warning = "no labelled row is censored; if the rows without an outcome are patients who \
                           have had no event, give their follow-up times, or the results are biased";
            cohort.warnings.push(warning.into());
        }
        let rows = [&labelled[..], &unlabelled].concat();
        let (arms, labels) = treatment.numbered_arms(&rows, labelled.len())?;
        if labels.len() > 2 {
            cohort.suspect(codes::among_arms(treatment.column, &rows))?;
        }
        let (coding, covariates) = cohort.code(&terms, &rows)?;
        let (_, confounders) = cohort.code(&confounders, &rows)?;
        let qualifier = if unlabelled.is_empty() {
            ""
        } else {
            "labelled "
        };
        if arms[..labelled.len()].iter().all(|&arm| arm == arms[0]) {
            return Err(table.error(format!(
                "every {qualifier}row has `{}` in column `{}`; a rule needs outcomes from both arms",
                labels[usize::from(arms[0])],
                treatment.column.name()
            )));
        }
        let sample = ItrSample::of_arms(outcomes, arms, labels.len() as u8, covariates)
            .and_then(|sample| sample.with_confounders(confounders))
            .map_err(|error| table.error(error))?;
        let measured = sample.covariates_and_confounders().head(labelled.len());
        check_rank(table, &measured, &format!("{qualifier}rows"))?;
        Ok(Self {
            sample,
            coding,
            rows,
            cohort,
            time,
            treatment: treatment.column,
            id,
            arms: labels,
        })
    }

    /// The columns that every row has, labelled or not: the covariates, the confounders and the
    /// arm.
    pub fn observed(&self) -> Covariates {
        let mut observed = self.sample.covariates_and_confounders();
        for (arm, label) in (1..).zip(&self.arms[1..]) {
            let indicator = self.sample.arms().iter().map(|&own| f64::from(own == arm));
            observed.push(
                &format!("{}={label}", self.treatment.name()),
                indicator.collect(),
            );
        }
        observed
    }

    /// An arm as the table knows it, such as `hormon = 1`, from its number or whether it is treated.
    pub fn arm(&self, arm: impl Into<usize>) -> String {
        format!("{} = {}", self.treatment.name(), self.arms[arm.into()])
    }

    /// The arms as a page lists recommendations: of two, the treated come first.
    pub fn arms_in_order(&self) -> Vec<u8> {
        match self.sample.arm_count() {
            2 => vec![1, 0],
            count => (0..count).collect(),
        }
    }

    /// A pair of arms in a few words, such as `drug vs placebo`.
    pub fn pair(&self, pair: [u8; 2]) -> String {
        let [first, second] = pair.map(|arm| &self.arms[usize::from(arm)]);
        format!("{second} vs {first}")
    }

    /// Whether some rows have no outcome. If all have one, the page does not speak of labels.
    pub fn has_unlabelled(&self) -> bool {
        self.sample.rows() > self.sample.labelled()
    }

    /// The `noun`, with "labelled" before it if some rows are not.
    pub fn labelled(&self, noun: &str) -> String {
        match self.has_unlabelled() {
            true => format!("labelled {noun}"),
            false => noun.to_owned(),
        }
    }

    /// The numbers of labelled rows, unlabelled rows and events.
    pub fn counts(&self) -> [(&'static str, usize); 3] {
        let (sample, labelled) = (&self.sample, self.sample.labelled());
        [
            ("labelled", labelled),
            ("unlabelled", sample.rows() - labelled),
            ("events", sample.outcomes().events()),
        ]
    }
}
