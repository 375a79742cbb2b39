//! The paper's patients and covariates, from the columns of cBioPortal's clinical export.

use survlab_core::sample::ItrSample;
use survlab_core::{Covariates, stats};
use survlab_io::{DataTable, TableError};

use crate::Request;
use crate::itr::patients::{ItrPatients, ItrRoles};

/// Each covariate under the paper's name. The first three are continuous.
const COVARIATES: [(&str, &str); 6] = [
    ("age", "Age at Diagnosis"),
    ("size", "Tumor Size"),
    ("TMB", "TMB (nonsynonymous)"),
    ("grade1", "Neoplasm Histologic Grade=1"),
    ("grade2", "Neoplasm Histologic Grade=2"),
    ("surgery", "Type of Breast Surgery=MASTECTOMY"),
];
const CONTINUOUS: usize = 3;

/// The formula of the labelled rows. A patient whose relapse status is unknown is kept as
/// unlabelled, which gives the paper's totals.
const LABELLED: &str = r#"Chemotherapy == "NO" & `Hormone Therapy` == "NO"
    & !is.na(`Relapse Free Status`) & !is.na(`Relapse Free Status (Months)`)"#;

pub fn read<'a>(table: &'a DataTable, request: &'a Request) -> Result<ItrPatients<'a>, TableError> {
    let time = "Relapse Free Status (Months)";
    if !table.has(time) {
        return Err(table.error(format!(
            "there is no column `{time}`; download the whole table from the Clinical Data tab of \
             the study brca_metabric at cbioportal.org"
        )));
    }
    let roles = ItrRoles {
        time: time.into(),
        event: "Relapse Free Status=1:Recurred".into(),
        treatment: "Radio Therapy=YES".into(),
        covariates: COVARIATES.map(|(_, term)| term.to_owned()).into(),
        confounders: Vec::new(),
        id: Some("Patient ID".into()),
        labelled: Some(LABELLED.into()),
    };
    ItrPatients::read(table, &roles, request)
}

/// The sample with continuous covariates standardised over all rows, and indicators as ±1. With
/// this coding the printed coefficients give the printed counts of recommendations, to within one
/// patient.
pub fn coded_as_in_the_paper(sample: &ItrSample) -> ItrSample {
    let mut covariates = Covariates::new(sample.rows());
    for (index, column) in sample.covariates().columns().iter().enumerate() {
        let (centre, spread) = match index < CONTINUOUS {
            true => (stats::mean(column), stats::sd(column)),
            false => (0.5, 0.5),
        };
        let coded = column.iter().map(|value| (value - centre) / spread);
        covariates.push(COVARIATES[index].0, coded.collect());
    }
    ItrSample::new(
        sample.outcomes().clone(),
        sample.treatment().to_vec(),
        covariates,
    )
    .expect("no covariate is constant")
}
