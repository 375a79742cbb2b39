//! Keeps users' text from running as a formula when a CSV file is opened in a spreadsheet.

use std::borrow::Cow;

/// `text` as a CSV cell: with an apostrophe before it if a spreadsheet would calculate it.
///
/// Plain numbers are left alone. Quoting remains the CSV writer's job.
///
/// ```
/// use survlab_core::spreadsheet_text;
/// assert_eq!(spreadsheet_text("=1+1"), "'=1+1");
/// assert_eq!(spreadsheet_text(" @SUM(A1)"), "' @SUM(A1)");
/// assert_eq!(spreadsheet_text("-inf"), "'-inf");
/// assert_eq!(spreadsheet_text("-0.5"), "-0.5");
/// assert_eq!(spreadsheet_text("a=b"), "a=b");
/// ```
pub fn spreadsheet_text(text: &str) -> Cow<'_, str> {
    let calculated = text.trim_start().starts_with(['=', '+', '-', '@']);
    if calculated && !text.parse().is_ok_and(f64::is_finite) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}
