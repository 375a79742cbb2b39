//! The table of numbers at risk under a row of panels.

use super::canvas::{Canvas, LINE, Text, lines, width_of};
use super::panel::Panel;

const HEADING: &str = "Number at risk";
/// A longer name of a series is cut.
const WIDEST_NAME: f64 = 170.0;
/// Between the names and the first panel, for the half of a count that reaches out of it.
const GAP: f64 = 12.0;

/// The follow-up of one series' subjects.
#[derive(Clone, Debug)]
pub(super) struct AtRisk {
    pub series: String,
    /// Each subject's times of entry and of exit.
    pub subjects: Vec<(f64, f64)>,
}

impl AtRisk {
    /// The number at risk at `time`.
    pub fn count(&self, time: f64) -> usize {
        let is_at_risk = |&&(entry, exit): &&(f64, f64)| entry <= time && time <= exit;
        self.subjects.iter().filter(is_at_risk).count()
    }
}

/// The series that have numbers at risk in any of `panels`, in the order of the table's rows.
pub(super) fn rows(panels: &[Panel]) -> Vec<&str> {
    let tables = panels.iter().flat_map(|panel| &panel.at_risk);
    survlab_core::distinct(tables.map(|row| row.series.as_str()))
}

/// The room that the heading and the names need to the left of `panels`.
pub(super) fn margin(panels: &[Panel]) -> f64 {
    let width = |series: &str| width_of(series).clamp(width_of(HEADING), WIDEST_NAME) + GAP;
    rows(panels).into_iter().map(width).fold(0.0, f64::max)
}

/// The baseline of a row of the table that starts at `top`.
pub(super) fn baseline(top: f64, row: usize) -> f64 {
    top + LINE * (row + 2) as f64
}

/// Writes the heading and the names of the `rows`, for panels that start at `left`.
pub(super) fn draw_names(canvas: &mut Canvas, rows: &[&str], (left, top): (f64, f64)) {
    canvas.text((left - GAP, top + LINE), Text::End, HEADING);
    for (row, series) in rows.iter().enumerate() {
        let name = lines(series, WIDEST_NAME, 1).concat();
        canvas.text((left - GAP, baseline(top, row)), Text::End, &name);
    }
}

#[cfg(test)]
mod tests {
    use crate::{Panel, Plot};

    #[test]
    fn a_subject_is_counted_from_entry_to_exit_at_each_number_of_the_axis() {
        let subjects = [(0.0, 10.0); 701]
            .into_iter()
            .chain([(0.0, 4.0); 30])
            .chain([(5.0, 9.0); 2]);
        let panel = Panel::default()
            .steps("drug", [(0.0, 1.0), (10.0, 0.5)])
            .at_risk("drug", subjects);
        let plot = Plot::new("", "", "")
            .x_range(0.0, 10.0)
            .x_ticks(vec![0.0, 4.0, 8.0, 10.0]);
        let svg = plot.panel(panel).svg();
        let texts = svg
            .lines()
            .filter_map(|line| line.strip_suffix("</text>")?.rsplit('>').next());
        let table = Vec::from_iter(texts.skip_while(|&text| text != super::HEADING).skip(1));
        assert_eq!(table, ["drug", "731", "731", "703", "701"]);
    }
}
