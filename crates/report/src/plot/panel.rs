//! What is drawn in one panel, in the units of the data.

use super::at_risk::AtRisk;

pub(super) type Point = (f64, f64);

/// An estimate and its interval, at a position on the other axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// The position on the other axis.
    pub at: f64,
    /// The estimate; NaN for no marker.
    pub estimate: f64,
    /// The lower end; NaN for no bar. An infinite end runs to the edge of the panel.
    pub lower: f64,
    /// The upper end.
    pub upper: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// A line through the points, broken at each NaN.
    Line,
    /// The filled polygon of the points.
    Area,
    /// A marker at each point.
    Markers,
    /// A segment for each pair of points.
    Segments,
    /// A thick segment for each pair of points.
    Boxes,
    /// A dashed line through the points, which may be at infinity.
    Reference,
}

#[derive(Clone, Debug)]
pub(super) struct Mark {
    pub(super) series: String,
    pub(super) shape: Shape,
    pub(super) points: Vec<Point>,
}

/// One panel of a [`Plot`](crate::Plot).
///
/// Each mark belongs to a named series, which has one colour and one entry in the legend. The
/// series named `""` is dark grey and has no entry. Points that are NaN are left out.
#[derive(Clone, Debug, Default)]
pub struct Panel {
    pub(super) title: String,
    pub(super) marks: Vec<Mark>,
    pub(super) at_risk: Vec<AtRisk>,
    /// The values of a binary covariate, which number the x axis if the panel has its own.
    pub(super) binary_values: Vec<f64>,
}

impl Panel {
    /// An empty panel with a title of one or two lines; `Panel::default()` has none.
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            ..Self::default()
        }
    }

    /// A line through `(x, y)` points, broken where one is NaN.
    #[must_use]
    pub fn line(self, series: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.mark(series, Shape::Line, points)
    }

    /// A function of a covariate, from one `(x, y)` point for each of the covariate's values. It
    /// is a line, unless the covariate is binary: nothing lies between two values, so they get
    /// markers.
    #[must_use]
    pub fn curve(mut self, series: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let points = Vec::from_iter(points);
        if points.len() > 2 {
            return self.line(series, points);
        }
        self.binary_values = points.iter().map(|point| point.0).collect();
        self.mark(series, Shape::Markers, points)
    }

    /// A step function that holds each y until the next x, as a Kaplan–Meier curve does.
    #[must_use]
    pub fn steps(self, series: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.mark(series, Shape::Line, stepped(points))
    }

    /// A row of numbers at risk under the panel, one at each number of the x axis. A subject is at
    /// risk from the first time of its `(entry, exit)` to the second, both included.
    #[must_use]
    pub fn at_risk(mut self, series: &str, subjects: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.at_risk.push(AtRisk {
            series: series.to_owned(),
            subjects: subjects.into_iter().collect(),
        });
        self
    }

    /// A shaded band through `(x, lower, upper)`.
    #[must_use]
    pub fn band(self, series: &str, band: impl IntoIterator<Item = (f64, f64, f64)>) -> Self {
        let (lower, upper) = edges(band);
        self.mark(series, Shape::Area, lower.into_iter().rev().chain(upper))
    }

    /// A shaded band that holds each `(x, lower, upper)` until the next x.
    #[must_use]
    pub fn step_band(self, series: &str, band: impl IntoIterator<Item = (f64, f64, f64)>) -> Self {
        let (lower, upper) = edges(band);
        let outline = stepped(lower).into_iter().rev().chain(stepped(upper));
        self.mark(series, Shape::Area, outline)
    }

    /// A translucent histogram of the counts of `values` in `bins` equal bins over `range`.
    /// Values outside the range are left out.
    #[must_use]
    pub fn histogram(self, series: &str, values: &[f64], range: (f64, f64), bins: usize) -> Self {
        let bins = bins.max(1);
        let width = (range.1 - range.0) / bins as f64;
        let mut counts = vec![0.0; bins];
        for value in values.iter().filter(|v| (range.0..=range.1).contains(v)) {
            counts[(((value - range.0) / width) as usize).min(bins - 1)] += 1.0;
        }
        let tops = (0..bins).map(|bin| (range.0 + bin as f64 * width, counts[bin]));
        let corners = [(range.0, 0.0)].into_iter().chain(tops);
        let outline = stepped(corners.chain([(range.1, 0.0)]));
        self.mark(series, Shape::Area, outline.clone())
            .mark(series, Shape::Line, outline)
    }

    /// Markers with vertical bars: each interval is in y, and stands at an x.
    #[must_use]
    pub fn intervals(self, series: &str, intervals: impl IntoIterator<Item = Interval>) -> Self {
        self.bars(series, intervals, |at, value| (at, value))
    }

    /// Markers with vertical bars, and a line through the markers.
    #[must_use]
    pub(crate) fn joined_intervals(
        self,
        series: &str,
        intervals: impl Iterator<Item = Interval> + Clone,
    ) -> Self {
        let estimates = intervals.clone().map(|own| (own.at, own.estimate));
        self.line(series, estimates).intervals(series, intervals)
    }

    /// Markers with horizontal bars: each interval is in x, and stands at a y.
    #[must_use]
    pub fn horizontal_intervals(
        self,
        series: &str,
        intervals: impl IntoIterator<Item = Interval>,
    ) -> Self {
        self.bars(series, intervals, |at, value| (value, at))
    }

    /// A dashed line through `(x, y)` points.
    #[must_use]
    pub(crate) fn dashed(self, series: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.mark(series, Shape::Reference, points)
    }

    /// A dashed reference line at `y`.
    #[must_use]
    pub fn horizontal(self, series: &str, y: f64) -> Self {
        let ends = [(f64::NEG_INFINITY, y), (f64::INFINITY, y)];
        self.mark(series, Shape::Reference, ends)
    }

    /// A dashed reference line at `x`.
    #[must_use]
    pub fn vertical(self, series: &str, x: f64) -> Self {
        let ends = [(x, f64::NEG_INFINITY), (x, f64::INFINITY)];
        self.mark(series, Shape::Reference, ends)
    }

    /// Shades the panel from top to bottom between two values of x.
    #[must_use]
    pub fn shade(self, series: &str, from: f64, to: f64) -> Self {
        let edges = [from, to].map(|x| (x, f64::NEG_INFINITY, f64::INFINITY));
        self.band(series, edges)
    }

    /// A horizontal box plot at `y`, from its whiskers' ends, its quartiles and its median, ascending.
    #[must_use]
    pub(crate) fn box_plot(self, series: &str, y: f64, quantiles: [f64; 5]) -> Self {
        let [least, lower, median, upper, most] = quantiles.map(|x| (x, y));
        self.mark(series, Shape::Segments, [least, most])
            .mark(series, Shape::Boxes, [lower, upper])
            .mark(series, Shape::Markers, [median])
    }

    fn bars(
        self,
        series: &str,
        intervals: impl IntoIterator<Item = Interval>,
        place: fn(f64, f64) -> Point,
    ) -> Self {
        let (mut ends, mut centres) = (Vec::new(), Vec::new());
        for interval in intervals {
            ends.extend([interval.lower, interval.upper].map(|end| place(interval.at, end)));
            if interval.estimate.is_finite() {
                centres.push(place(interval.at, interval.estimate));
            }
        }
        self.mark(series, Shape::Segments, ends)
            .mark(series, Shape::Markers, centres)
    }

    fn mark(mut self, series: &str, shape: Shape, points: impl IntoIterator<Item = Point>) -> Self {
        let points: Vec<Point> = points.into_iter().collect();
        if !points.is_empty() {
            self.marks.push(Mark {
                series: series.to_owned(),
                shape,
                points,
            });
        }
        self
    }
}

pub(super) fn stepped(points: impl IntoIterator<Item = Point>) -> Vec<Point> {
    let mut corners: Vec<Point> = Vec::new();
    for (x, y) in points {
        if let Some(&(_, held)) = corners.last() {
            corners.push((x, held));
        }
        corners.push((x, y));
    }
    corners
}

fn edges(band: impl IntoIterator<Item = (f64, f64, f64)>) -> (Vec<Point>, Vec<Point>) {
    band.into_iter()
        .filter(|(x, lower, upper)| !(x.is_nan() || lower.is_nan() || upper.is_nan()))
        .map(|(x, lower, upper)| ((x, lower), (x, upper)))
        .unzip()
}
