//! From the columns that a user names to checked values. [`cohort`] is the way in.

pub mod coding;
pub mod cohort;
pub mod columns;
pub mod condition;
pub mod indicator;
pub mod levels;

use survlab_core::options::Kind;

/// The form of a role that is one column.
pub const COLUMN: Kind = Kind::Form("COL");
/// That of a yes-or-no column.
pub const INDICATOR: Kind = Kind::Form("COL[=VALUE]");
/// That of lists of covariates.
pub const COVARIATES: Kind = Kind::List(&Kind::Form("A,B"));
