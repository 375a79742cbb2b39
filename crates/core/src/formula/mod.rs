//! Formulas over named columns, with R's precedence, function names and missing values.
//!
//! ```
//! use survlab_core::{Frame, formula::Formula};
//! let mut frame = Frame::new(2);
//! frame.set("x", vec![1.0, 3.0]);
//! assert_eq!(Formula::parse("-x^2 + (x > 2)")?.evaluate(&frame)?, [-1.0, -8.0]);
//! # Ok::<(), survlab_core::formula::FormulaError>(())
//! ```

mod evaluate;
mod functions;
mod interval;
mod levels;
mod parse;
mod parts;
mod program;
mod token;
mod usage;

pub use evaluate::{Extension, Operand};
pub use functions::functions;
pub use interval::{Enclosure, IntervalFormula, Workspace};
pub use parse::{MOST_CHARACTERS, MOST_NESTING, constants, operators};
pub use program::{Formula, FormulaError};
pub use usage::Usage;
