//! A synthetic sample of case 4: 500 labelled rows and 2000 unlabelled.

use survlab_core::Covariates;
use survlab_core::sample::{ItrSample, Outcomes};

pub const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata/itr_sample.csv");

pub fn read() -> ItrSample {
    let mut reader = csv::Reader::from_path(PATH).unwrap();
    let rows: Vec<_> = reader.records().map(Result::unwrap).collect();
    let column = |column: usize| -> Vec<f64> {
        rows.iter()
            .map_while(|row| row[column].parse().ok())
            .collect()
    };
    let indicator = |index| column(index).iter().map(|&value| value == 1.0).collect();
    let mut covariates = Covariates::new(rows.len());
    for (index, name) in reader.headers().unwrap().iter().enumerate().skip(3) {
        covariates.push(name, column(index));
    }
    ItrSample::new(
        Outcomes::new(column(0), indicator(1)).unwrap(),
        indicator(2),
        covariates,
    )
    .unwrap()
}

/// A sample's parts, to be changed and put together again.
pub struct Parts {
    pub time: Vec<f64>,
    pub event: Vec<bool>,
    pub treatment: Vec<bool>,
    pub covariates: Covariates,
}

pub fn changed(sample: &ItrSample, change: impl FnOnce(&mut Parts)) -> ItrSample {
    let mut parts = Parts {
        time: sample.outcomes().time().to_vec(),
        event: sample.outcomes().event().to_vec(),
        treatment: sample.treatment().to_vec(),
        covariates: sample.covariates().clone(),
    };
    change(&mut parts);
    let outcomes = Outcomes::new(parts.time, parts.event).unwrap();
    ItrSample::new(outcomes, parts.treatment, parts.covariates).unwrap()
}
