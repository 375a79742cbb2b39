//! SVG elements, in pixels.

use std::collections::HashSet;

use unicode_width::UnicodeWidthChar;

use super::panel::{Point, Shape};
use crate::escape::{plain, xml};

/// Okabe and Ito's colours, which colour-blind readers can tell apart, and two more.
const COLOURS: [&str; 9] = [
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#7a4fb5",
    "#8c6d31",
];
/// Outlines about a centre, so that series differ in black and white too.
const MARKERS: [&str; 7] = [
    "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
    "m0-4l3.6 6.4h-7.2z",
    "m-2.7-2.7h5.4v5.4h-5.4z",
    "m0-4l4 4l-4 4l-4-4z",
    "m0 4l3.6-6.4h-7.2z",
    "m-1-4h2v3h3v2h-3v3h-2v-3h-3v-2h3z",
    "m4 0l-6.4 3.6v-7.2z",
];

/// The size of ordinary text.
pub(super) const FONT: f64 = 12.0;
/// The distance between lines of ordinary text.
pub(super) const LINE: f64 = 15.0;

/// How a line of text is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Text {
    Title,
    Start,
    Middle,
    End,
    Upright,
}

#[derive(Default)]
pub(super) struct Canvas {
    pub(super) svg: String,
}

impl Canvas {
    /// One line of text with its baseline at `y`.
    pub(super) fn text(&mut self, (x, y): Point, style: Text, text: &str) {
        let style = match style {
            Text::Title => r#" font-size="15" font-weight="bold""#.into(),
            Text::Start => String::new(),
            Text::Middle => r#" text-anchor="middle""#.into(),
            Text::End => r#" text-anchor="end""#.into(),
            Text::Upright => {
                format!(r#" text-anchor="middle" transform="rotate(-90 {x:.1} {y:.1})""#)
            }
        };
        if !text.is_empty() {
            let text = xml(text);
            self.svg += &format!("<text x=\"{x:.1}\" y=\"{y:.1}\"{style}>{text}</text>\n");
        }
    }

    /// Thin lines of the frame or the grid.
    pub(super) fn rules(&mut self, path: &str, colour: &str) {
        self.svg += &format!("<path d=\"{path}\" fill=\"none\" stroke=\"{colour}\"/>\n");
    }

    /// One mark as one element, in the style of the series at this position; grey for none.
    ///
    /// What falls on the same spot is drawn once, so the size of a file is bounded by its pixels.
    pub(super) fn mark(&mut self, shape: Shape, series: Option<usize>, points: &[Point]) {
        let colour = series.map_or("#444", |series| COLOURS[series % COLOURS.len()]);
        let marker = MARKERS[series.unwrap_or(0) % MARKERS.len()];
        let path = match shape {
            Shape::Line | Shape::Reference => polyline(points),
            Shape::Area => polyline(points) + "z",
            Shape::Markers => stamps(points, marker),
            Shape::Segments | Shape::Boxes => points.chunks(2).map(polyline).collect(),
        };
        let stroke = |more: &str| format!(r#"fill="none" stroke="{colour}" {more}"#);
        let paint = match shape {
            Shape::Line => stroke(r#"stroke-width="1.6" stroke-linejoin="round""#),
            Shape::Reference => stroke(r#"stroke-dasharray="5 4""#),
            Shape::Segments => stroke(r#"stroke-width="1.3""#),
            Shape::Boxes => stroke(r#"stroke-width="11" stroke-opacity=".35""#),
            Shape::Area => format!(r#"fill="{colour}" fill-opacity=".2""#),
            Shape::Markers => format!(r#"fill="{colour}""#),
        };
        if path.starts_with('M') {
            self.svg += &format!("<path d=\"{path}\" {paint}/>\n");
        }
    }
}

fn polyline(points: &[Point]) -> String {
    let mut path = String::new();
    let mut last: Option<Point> = None;
    for &(x, y) in points {
        match last {
            _ if x.is_nan() || y.is_nan() => last = None,
            Some(last) if (x - last.0).abs().max((y - last.1).abs()) < 0.2 => {}
            _ => {
                path += &match last {
                    None => format!("M{x:.1} {y:.1}"),
                    Some(last) if last.1 == y => format!("H{x:.1}"),
                    Some(last) if last.0 == x => format!("V{y:.1}"),
                    Some(_) => format!("L{x:.1} {y:.1}"),
                };
                last = Some((x, y));
            }
        }
    }
    path
}

fn stamps(points: &[Point], outline: &str) -> String {
    let mut seen = HashSet::new();
    points
        .iter()
        .filter(|(x, y)| !x.is_nan() && !y.is_nan())
        .filter(|(x, y)| seen.insert(((2.0 * x) as i64, (2.0 * y) as i64)))
        .map(|(x, y)| format!("M{x:.1} {y:.1}{outline}"))
        .collect()
}

/// A generous width for ordinary text, since the reader's font is not known.
pub(super) fn width_of(text: &str) -> f64 {
    let ems = |c: char| match c {
        'i' | 'j' | 'l' | '.' | ',' | ':' | ';' | '\'' | '|' | ' ' => 0.32,
        'f' | 'r' | 't' | 'I' | '(' | ')' | '-' | '[' | ']' | '/' => 0.4,
        'm' | 'w' | 'M' | 'W' | '%' | '@' => 0.96,
        'A'..='Z' | '=' | '<' | '>' | '+' | '&' | '^' | '~' | '#' => 0.76,
        _ => 0.6 * c.width().unwrap_or(1) as f64,
    };
    FONT * text.chars().map(ems).sum::<f64>()
}

/// Breaks a label into at most `most` lines of `width` pixels, by preference after a comma, so
/// that a setting such as `n = 500` stays whole. An ellipsis ends what is cut short.
pub(super) fn lines(text: &str, width: f64, most: usize) -> Vec<String> {
    broken(text, width, most, true)
}

/// Breaks sentences into at most `most` full lines of `width` pixels.
pub(super) fn lines_of_prose(text: &str, width: f64, most: usize) -> Vec<String> {
    broken(text, width, most, false)
}

fn broken(text: &str, width: f64, most: usize, prefers_commas: bool) -> Vec<String> {
    let text = plain(text);
    let (mut rest, mut lines) = (text.trim(), Vec::new());
    while !rest.is_empty() && lines.len() < most {
        let mut used = 0.0;
        let overflow = rest.char_indices().find(|&(at, c)| {
            used += width_of(c.encode_utf8(&mut [0; 4]));
            at > 0 && used > width + 0.01
        });
        let Some((end, next)) = overflow else {
            lines.push(rest.to_owned());
            break;
        };
        let mut line = rest[..end].to_owned();
        if lines.len() + 1 == most {
            line.pop();
            line.pop();
            lines.push(line + "…");
            break;
        }
        let after_comma = line
            .rfind(", ")
            .map(|at| at + 1)
            .filter(|at| prefers_commas && 3 * at > end);
        let space = if next == ' ' { None } else { line.rfind(' ') };
        line.truncate(after_comma.or(space).unwrap_or(end));
        rest = rest[line.len()..].trim_start();
        lines.push(line);
    }
    lines
}
