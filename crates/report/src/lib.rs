//! Tables, plots and pages, from the summary of a study or the result of a fit.
//!
//! [`Table`], [`Plot`] and [`Page`] take plain text and escape it for each format.

mod escape;
mod page;
mod plot;
mod study;
mod table;

pub use page::{Page, wrapped};
pub use plot::{Interval, Panel, Plot};
pub use study::{files, terminal};
pub use table::{Cell, Format, Table};
