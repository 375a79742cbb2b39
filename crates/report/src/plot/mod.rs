//! Plots as SVG and PDF: panels that share their axes, with one legend.

mod at_risk;
mod axis;
mod canvas;
mod draw;
mod panel;
mod pdf;

pub use panel::{Interval, Panel};
pub use pdf::{Pdf, glyph_warnings};

use axis::Axis;

/// A plot of one or more panels. All of its text is plain, and is escaped as it is written.
///
/// ```
/// use survlab_report::{Panel, Plot};
/// let panel = Panel::default()
///     .steps("treated", [(0.0, 1.0), (2.0, 0.8), (5.0, 0.5)])
///     .horizontal("", 0.5);
/// let plot = Plot::new("Survival", "Years", "Share alive").y_range(0.0, 1.0).panel(panel);
/// assert!(plot.svg().starts_with("<svg"));
/// ```
#[derive(Clone, Debug)]
pub struct Plot {
    title: String,
    caption: String,
    x: Axis,
    y: Axis,
    panels: Vec<Panel>,
    across: usize,
    has_own_x: bool,
    series: Vec<String>,
    row_height: f64,
    x_ticks: Vec<f64>,
    tracks: Vec<Track>,
}

/// A step line under the panel of a nested-loop plot: a factor's level at x = 0, 1, 2, …
#[derive(Clone, Debug)]
pub(crate) struct Track {
    pub(crate) label: String,
    pub(crate) levels: Vec<usize>,
}

impl Plot {
    /// A plot with no panels yet.
    pub fn new(
        title: impl Into<String>,
        x_label: impl Into<String>,
        y_label: impl Into<String>,
    ) -> Self {
        Self {
            title: title.into(),
            caption: String::new(),
            x: Axis::new(x_label.into()),
            y: Axis::new(y_label.into()),
            panels: Vec::new(),
            across: 3,
            has_own_x: false,
            series: Vec::new(),
            row_height: 20.0,
            x_ticks: Vec::new(),
            tracks: Vec::new(),
        }
    }

    /// The title.
    pub fn title(&self) -> &str {
        &self.title
    }

    pub(crate) fn retitle(&mut self, title: &str) {
        title.clone_into(&mut self.title);
    }

    /// Adds a panel.
    #[must_use]
    pub fn panel(mut self, panel: Panel) -> Self {
        self.panels.push(panel);
        self
    }

    /// Sets the most panels in a row, which is otherwise 3.
    #[must_use]
    pub fn across(mut self, panels: usize) -> Self {
        self.across = panels.max(1);
        self
    }

    /// Gives each panel a range of x of its own.
    #[must_use]
    pub fn own_x(mut self) -> Self {
        self.has_own_x = true;
        self
    }

    /// Sets the sentences below the plot.
    #[must_use]
    pub fn caption(mut self, caption: impl Into<String>) -> Self {
        self.caption = caption.into();
        self
    }

    /// Fixes the range of x, which otherwise holds all the data. What lies outside is clipped.
    #[must_use]
    pub fn x_range(mut self, from: f64, to: f64) -> Self {
        self.x.range = Some((from, to));
        self
    }

    /// Fixes the range of y.
    #[must_use]
    pub fn y_range(mut self, from: f64, to: f64) -> Self {
        self.y.range = Some((from, to));
        self
    }

    /// Labels x, a fraction, as a percentage.
    #[must_use]
    pub(crate) fn x_percent(mut self) -> Self {
        self.x.percent = true;
        self
    }

    /// Labels y, a fraction, as a percentage.
    #[must_use]
    pub fn y_percent(mut self) -> Self {
        self.y.percent = true;
        self
    }

    /// Labels x, a logarithm, by the ratio itself.
    #[must_use]
    pub fn x_ratios(mut self) -> Self {
        self.x.ratios = true;
        self
    }

    /// Labels y, a logarithm, by the ratio itself.
    #[must_use]
    pub fn y_ratios(mut self) -> Self {
        self.y.ratios = true;
        self
    }

    /// Names the rows y = 0, 1, 2, … from the top down, as in a forest plot.
    #[must_use]
    pub fn y_categories(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.y.categories = names.into_iter().map(Into::into).collect();
        self
    }

    /// Gives colours to these series in this order, so that they agree between plots.
    #[must_use]
    pub fn series(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.series = names.into_iter().map(Into::into).collect();
        self
    }

    /// Makes each category tall enough for this many markers, one above another.
    pub(crate) fn marks_per_row(mut self, marks: usize) -> Self {
        // In a long plot the markers touch, so that the plot stays near the height of a page.
        let is_long = self.y.categories.len() * marks > 80;
        let spacing = if is_long { 5.0 } else { 8.0 };
        self.row_height = self.row_height.max(spacing * (marks + 1) as f64);
        self
    }

    /// Makes the x axis span these ascending values, and numbers it there if the labels have room.
    pub(crate) fn x_ticks(mut self, values: Vec<f64>) -> Self {
        self.x_ticks = values;
        self
    }

    /// Puts tracks in the place of the numbers on the x axis.
    pub(crate) fn tracks(mut self, tracks: Vec<Track>) -> Self {
        self.tracks = tracks;
        self
    }
}
