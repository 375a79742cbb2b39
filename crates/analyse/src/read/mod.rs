//! From the columns that a user names to checked values. [`cohort`] is the way in.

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
/// That of a role that may be computed.
pub const MEASURE: Kind = Kind::Form("COL|FORMULA");
/// That of a yes-or-no column.
pub const INDICATOR: Kind = Kind::Form("COL[=VALUE]");
/// That of lists of covariates.
pub const COVARIATES: Kind = Kind::List(&Kind::Form("A,B"));
