//! Tables, plots and pages, from the summary of a study or the result of a fit.
//!
//! [`Table`], [`Plot`] and [`Page`] take plain text and escape it for each format.

mod escape;
mod page;
mod plot;
mod study;
mod table;

pub use page::{Page, wrapped};
pub use plot::{Interval, Panel, Pdf, Plot, glyph_warnings};
pub use study::{Report, other_plots, report, terminal};
pub use table::{Cell, Format, Table};
