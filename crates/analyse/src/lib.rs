//! survlab's estimators on your own data: a table, the roles of its columns and some options give
//! [`Findings`], a typed value that can be serialised, with its page.
//!
//! A table comes from a file, by [`DataTable::read`], or from columns. Roles are written as on the
//! command line, and messages name them by their flags.
//!
//! ```
//! use survlab_analyse::{DataTable, Request, itr};
//! use survlab_core::{Column, Frame};
//! use survlab_estimate::itr::{ItrOptions, Propensity, Verdict};
//!
//! // The drug helps the young and harms the old.
//! let age = |row: u32| 30.0 + f64::from(row) / 4.0;
//! let gain = |row: u32| f64::from(row % 2) * (55.0 - age(row)) / 6.0;
//! let arm = |row: u32| Some(["placebo", "drug"][row as usize % 2].to_owned());
//! let mut columns = Frame::new(200);
//! columns.set("age", Vec::from_iter((0..200).map(age)));
//! columns.set("arm", Column::Text((0..200).map(arm).collect()));
//! columns.set("years", Vec::from_iter((0..200).map(|row| f64::from(5 + row % 7) + gain(row))));
//! columns.set("died", Vec::from_iter((0..200).map(|row| f64::from(row % 9 > 0))));
//!
//! let roles = itr::ItrRoles {
//!     time: "years".into(),
//!     event: "died".into(),
//!     treatment: "arm=drug".into(),
//!     covariates: vec!["age".into()],
//!     ..Default::default()
//! };
//! let options = ItrOptions { propensity: Propensity::Known(0.5), ..Default::default() };
//! let table = DataTable::from_columns("my trial", &columns)?;
//! let findings = itr::fit(&table, &roles, &options, &Request::default())?;
//! assert_eq!(findings.details.verdict, Verdict::Heterogeneous);
//! println!("{}", findings.page.text());
//!
//! let mut new = Frame::new(2);
//! new.set("age", vec![40.0, 70.0]);
//! let advice = findings.details.rule.predict(&DataTable::from_columns("new", &new)?, None, None)?;
//! assert_eq!(advice.rows.numbers("treat"), Some(&[1.0, 0.0][..]));
//! # Ok::<(), survlab_analyse::TableError>(())
//! ```

pub mod cure;
mod findings;
pub mod itr;
pub mod metabric;
pub mod method;
mod read;
mod text;
pub mod ushape;

pub use findings::{Findings, Request, RowCounts};
pub use read::cohort::Dropped;
pub use survlab_io::{DataTable, TableError};
