//! Turns the columns that a user names into checked values. The entry point is [`cohort`].

pub mod codes;
pub mod coding;
pub mod cohort;
pub mod columns;
mod covariates;
mod footer;
pub mod formulas;
pub mod indicator;
pub mod levels;
mod repeats;
mod selection;

use survlab_core::options::Kind;

/// The form of a role that is one column.
pub const COLUMN: Kind = Kind::Form("COL");
/// The form of a role that is a column or a formula.
pub const MEASURE: Kind = Kind::Form("COL|FORMULA");
/// The form of a role that is a yes-or-no column.
pub const INDICATOR: Kind = Kind::Form("COL[=VALUE]");
/// The form of a role that is a list of covariates.
pub const COVARIATES: Kind = Kind::List(&Kind::Form("A,B"));
