//! Covariates that are drawn by resampling the rows of a table.

use std::fmt;
use std::sync::Arc;

use survlab_core::Frame;

use crate::{DesignError, Intervention, Source};

/// One covariate of every patient.
#[derive(Clone, PartialEq)]
pub struct CohortColumn {
    /// The covariate's name in formulas.
    pub name: String,
    /// The patients' values, all finite. For a factor they are the positions of its levels, counted from 1.
    pub values: Vec<f64>,
    /// The labels of a factor's levels, in order.
    pub levels: Option<Arc<[String]>>,
}

/// Patients, each as likely to be drawn as any other, and drawn with replacement.
#[derive(Clone, PartialEq)]
pub struct Cohort {
    /// The covariates, with the rows sorted. So the order of a file changes no sample, and neighbouring
    /// points of a lattice fall on similar patients, which makes its means more precise.
    columns: Vec<CohortColumn>,
}

/// The patients' values are left out, so that no message can show them.
impl fmt::Debug for Cohort {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "a cohort of {} rows", self.rows())
    }
}

impl Cohort {
    /// The cohort with these columns.
    ///
    /// # Panics
    /// If there is no column or no row, or the columns differ in length.
    pub fn new(mut columns: Vec<CohortColumn>) -> Self {
        let rows = columns[0].values.len();
        assert!(rows > 0 && columns.iter().all(|column| column.values.len() == rows));
        let mut order = Vec::from_iter(0..rows);
        order.sort_unstable_by(|&a, &b| {
            let mut orders = (columns.iter()).map(|own| own.values[a].total_cmp(&own.values[b]));
            let decisive = orders.find(|order| order.is_ne());
            decisive.unwrap_or(std::cmp::Ordering::Equal)
        });
        for column in &mut columns {
            column.values = order.iter().map(|&row| column.values[row]).collect();
        }
        Self { columns }
    }

    /// The number of patients.
    pub fn rows(&self) -> usize {
        self.columns[0].values.len()
    }

    /// The covariates.
    pub fn columns(&self) -> &[CohortColumn] {
        &self.columns
    }

    /// The position of a patient for each of `rows` rows, from the stream or lattice column `key`.
    pub(crate) fn patients(&self, key: &str, source: &mut Source, rows: usize) -> Vec<usize> {
        let (count, uniforms) = (self.rows(), source.uniforms(key, rows).into_iter());
        let patient = |uniform: f64| ((uniform * count as f64) as usize).min(count - 1);
        uniforms.map(patient).collect()
    }

    /// Gives each row of `frame` all the covariates of one patient.
    pub(crate) fn draw(
        &self,
        key: &str,
        source: &mut Source,
        frame: &mut Frame,
        set: &Intervention,
    ) -> Result<(), DesignError> {
        let patients = self.patients(key, source, frame.rows());
        for column in &self.columns {
            let values = patients.iter().map(|&patient| column.values[patient]);
            set.define(frame, &column.name, values.collect())?;
            if let Some(levels) = &column.levels {
                frame.set_levels(&column.name, levels.clone());
            }
        }
        Ok(())
    }
}
