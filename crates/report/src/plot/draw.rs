//! Lays a plot out from the top down: title, legend, panels, axis label, caption.

use super::Plot;
use super::at_risk;
use super::axis::Scale;
use super::canvas::{Canvas, LINE, Text, lines, lines_of_prose, width_of};
use super::panel::{Mark, Panel, Point, Shape, stepped};
use crate::Format;
use crate::escape::xml;

const EDGE: f64 = 12.0;
/// Between panels.
const GUTTER: f64 = 16.0;
const WIDEST_CATEGORY: f64 = 300.0;
const TRACK_HEIGHT: f64 = 38.0;

/// What a plot is drawn for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Medium {
    Screen,
    /// Narrower, so that its text can be read at a page's width, and with no title or caption.
    Paper,
}

/// The axes and the size that all panels share.
struct PanelGeometry {
    x: Scale,
    y: Scale,
    x_ticks: Vec<(f64, String)>,
    /// Each label is in lines.
    y_ticks: Vec<(f64, Vec<String>)>,
    left: f64,
    width: f64,
    height: f64,
    /// Grid lines run between categories, and through numbers.
    grid_offset: f64,
}

impl PanelGeometry {
    /// Pixels from a panel's top left corner. An infinite value lies on the edge.
    fn place(&self, (x, y): Point) -> Point {
        let bounded = |share: f64| match share.is_infinite() {
            true => share.clamp(0.0, 1.0),
            false => share.clamp(-100.0, 100.0),
        };
        let (x, y) = (bounded(self.x.share(x)), bounded(self.y.share(y)));
        (x * self.width, (1.0 - y) * self.height)
    }

    /// Pixels from a panel's left edge to the centre of a label for `x`. A label that would reach
    /// into the next panel is moved in.
    fn centre_of_label(&self, x: f64, label: &str) -> f64 {
        let inset = (width_of(label) / 2.0 - GUTTER / 2.0 + 2.0).min(self.width / 2.0);
        self.place((x, 0.0)).0.max(inset).min(self.width - inset)
    }
}

impl Plot {
    /// The plot as SVG, to be a file or a part of an HTML page.
    pub fn svg(&self) -> String {
        self.draw(Medium::Screen)
    }

    /// The plot as SVG for a paper, with no title or caption. [`Pdf::of`](super::Pdf::of) converts it.
    pub fn paper_svg(&self) -> String {
        self.draw(Medium::Paper)
    }

    fn draw(&self, medium: Medium) -> String {
        let across = self.across.min(self.panels.len()).max(1);
        let is_wide = across > 1 || !self.tracks.is_empty();
        let (widths, title, caption, fonts) = match medium {
            Medium::Screen => (
                [720.0, 1000.0],
                &*self.title,
                &*self.caption,
                r#"font-family="Helvetica, Arial, 'Liberation Sans', sans-serif""#,
            ),
            Medium::Paper => (
                [660.0, 780.0],
                "",
                "",
                r#"font-family="sans-serif" font-stretch="condensed""#,
            ),
        };
        let width = widths[usize::from(is_wide)];
        let mut frame = self.frame(width, across);
        let series = self.all_series();

        let mut canvas = Canvas::default();
        let mut y = EDGE;
        // The title's letters are larger, and bold.
        for line in lines(title, (width - 2.0 * EDGE) / 1.4, 3) {
            y += 19.0;
            canvas.text((EDGE, y - 4.0), Text::Title, &line);
        }
        y = self.legend(&mut canvas, &series, y + 4.0, width);

        let top = y;
        let labels_every_row = self.has_own_x || !at_risk::rows(&self.panels).is_empty();
        let last_row = self.panels.chunks(across).next_back().unwrap_or_default();
        for (row, panels) in self.panels.chunks(across).enumerate() {
            let title = |panel: &Panel| {
                let given = panel.title.lines().take(2);
                given.flat_map(|line| lines(line, frame.width, 3)).collect()
            };
            let titles: Vec<Vec<String>> = panels.iter().map(title).collect();
            y += 8.0 + LINE * titles.iter().map(Vec::len).max().unwrap_or(0) as f64;
            for (column, (panel, title)) in panels.iter().zip(titles).enumerate() {
                let x = frame.left + column as f64 * (frame.width + GUTTER);
                for (up, line) in title.iter().rev().enumerate() {
                    let at = (x + frame.width / 2.0, y - 5.0 - LINE * up as f64);
                    canvas.text(at, Text::Middle, line);
                }
                self.fit_own_x(&mut frame, panel);
                draw_panel(&mut canvas, panel, &frame, &series, (x, y));
                if column == 0 {
                    y_labels(&mut canvas, &frame, y);
                }
                if labels_every_row || (row + 1) * across + column >= self.panels.len() {
                    x_labels(&mut canvas, &frame, (x, y + frame.height));
                }
            }
            y += frame.height;
            if (labels_every_row || (row + 2) * across > self.panels.len())
                && !frame.x_ticks.is_empty()
            {
                y += LINE + 3.0;
            }
            // The last row's table comes after the label of the axis.
            if (row + 1) * across < self.panels.len() {
                y = self.draw_at_risk(&mut canvas, &mut frame, panels, y);
            }
        }
        for (across, line) in lines(&self.y.label, y - top, 2).iter().enumerate() {
            let at = (EDGE + 6.0 + 14.0 * across as f64, (top + y) / 2.0);
            canvas.text(at, Text::Upright, line);
        }
        y = self.draw_tracks(&mut canvas, &frame, y);

        let room = width - frame.left - EDGE;
        for line in lines(&self.x.label, room, 2) {
            y += LINE + 2.0;
            canvas.text((frame.left + room / 2.0, y), Text::Middle, &line);
        }
        y = self.draw_at_risk(&mut canvas, &mut frame, last_row, y) + 6.0;
        for line in lines_of_prose(caption, width - 2.0 * EDGE, 12) {
            y += LINE;
            canvas.text((EDGE, y), Text::Start, &line);
        }
        let height = (y + EDGE).ceil();
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" role=\"img\" font-size=\"12\" fill=\"#222\" \
             {fonts}>\n\
             <title>{}</title>\n<rect width=\"{width}\" height=\"{height}\" fill=\"#fff\"/>\n\
             {}</svg>\n",
            xml(title),
            canvas.svg
        )
    }

    fn marks(&self) -> impl Iterator<Item = &Mark> {
        self.panels.iter().flat_map(|panel| &panel.marks)
    }

    /// The named series, in the order of their colours.
    fn all_series(&self) -> Vec<&str> {
        let mut series: Vec<&str> = self.series.iter().map(String::as_str).collect();
        for mark in self.marks() {
            if !mark.series.is_empty() && !series.contains(&mark.series.as_str()) {
                series.push(&mark.series);
            }
        }
        series
    }

    /// The most numbers on the x axis whose labels fit in `width`.
    fn ticks_with_room(&self, x: Scale, width: f64) -> Vec<(f64, String)> {
        let has_room = |ticks: &Vec<(f64, String)>| {
            ticks.windows(2).all(|pair| {
                let apart = (x.share(pair[1].0) - x.share(pair[0].0)) * width;
                apart >= (width_of(&pair[0].1) + width_of(&pair[1].1)) / 2.0 + 12.0
            })
        };
        let chosen = Vec::from_iter(self.x_ticks.iter().map(|&at| (at, at.to_string())));
        let chosen = (!chosen.is_empty()).then_some(chosen);
        let round = (2..=9).rev().map(|most| self.x.ticks(x, most));
        let ticks = chosen.into_iter().chain(round).find(has_room);
        ticks.filter(|_| self.tracks.is_empty()).unwrap_or_default()
    }

    fn frame(&self, plot_width: f64, across: usize) -> PanelGeometry {
        let points = || {
            let points = self.marks().flat_map(|mark| &mark.points);
            points.filter(|(x, y)| !x.is_nan() && !y.is_nan())
        };
        let xs = points().map(|point| point.0);
        let x = self.x.scale(xs.chain(self.x_ticks.iter().copied()));
        let y = self.y.scale(points().map(|point| point.1));

        let height: f64 = [360.0, 280.0, 220.0, 180.0, 150.0][across.min(5) - 1];
        let y_ticks = self.y.ticks(y, (height / 32.0) as usize).into_iter();
        let y_ticks: Vec<_> = y_ticks
            .map(|(at, label)| (at, lines(&label, WIDEST_CATEGORY, 3)))
            .collect();
        let height = match self.y.categories.len() {
            0 => height,
            rows => {
                let tallest = y_ticks.iter().map(|(_, label)| label.len()).max();
                let text_height = LINE * tallest.unwrap_or(1) as f64 + 5.0;
                (rows as f64 * text_height.max(self.row_height)).max(60.0)
            }
        };

        let labels = y_ticks.iter().flat_map(|(_, label)| label);
        let label_lines = lines(&self.y.label, height, 2).len() as f64;
        let widest = labels.map(|line| width_of(line)).fold(0.0, f64::max);
        let left = EDGE + (LINE * label_lines + widest + 10.0).max(at_risk::margin(&self.panels));
        let width = (plot_width - left - EDGE + GUTTER) / across as f64 - GUTTER;

        let has_rows = !self.y.categories.is_empty();
        PanelGeometry {
            x,
            y,
            x_ticks: self.ticks_with_room(x, width),
            y_ticks,
            left,
            width,
            height,
            grid_offset: if has_rows { 0.5 } else { 0.0 },
        }
    }

    /// Draws the legend from `top`, and returns where it ends. A series that names a row of the
    /// plot needs no entry.
    fn legend(&self, canvas: &mut Canvas, series: &[&str], top: f64, width: f64) -> f64 {
        let (mut x, mut y) = (width, top);
        for (position, name) in series.iter().enumerate() {
            let has = |shape: &Shape| self.marks().any(|m| m.series == *name && m.shape == *shape);
            use Shape::{Area, Line, Markers, Reference, Segments};
            let shapes = [Area, Line, Segments, Reference, Markers];
            let shapes: Vec<Shape> = shapes.into_iter().filter(has).collect();
            if shapes.is_empty() || self.y.categories.iter().any(|row| row == name) {
                continue;
            }
            let label = lines(name, width - 2.0 * EDGE - 30.0, 1).concat();
            let length = 28.0 + width_of(&label);
            if x + length > width - EDGE {
                (x, y) = (EDGE, y + LINE + 3.0);
            }
            let (end, middle) = (x + 22.0, y - 8.0);
            for shape in shapes {
                let points = match shape {
                    Area => vec![(x, y - 13.0), (end, y - 13.0), (end, y - 3.0), (x, y - 3.0)],
                    Markers => vec![(x + 11.0, middle)],
                    _ => vec![(x, middle), (end, middle)],
                };
                canvas.mark(shape, Some(position), &points);
            }
            canvas.text((x + 28.0, y - 4.0), Text::Start, &label);
            x += length + 14.0;
        }
        y
    }

    /// Gives `frame` the x axis of `panel`, if each panel has its own.
    fn fit_own_x(&self, frame: &mut PanelGeometry, panel: &Panel) {
        if let (true, &[low, high]) = (self.has_own_x, &panel.binary_values[..]) {
            let margin = (high - low) / 2.0;
            frame.x = self.x.scale([low - margin, high + margin].into_iter());
            let label = |at: f64| match at.to_string() {
                text if text.len() <= 8 => text,
                _ => Format::Significant(4).show(at),
            };
            frame.x_ticks = vec![(low, label(low)), (high, label(high))];
        } else if self.has_own_x {
            let points = panel.marks.iter().flat_map(|mark| &mark.points);
            frame.x = self.x.scale(points.map(|point| point.0));
            frame.x_ticks = self.ticks_with_room(frame.x, frame.width);
        }
    }

    /// Draws the numbers at risk of one row of `panels` from `top`, and returns where they end.
    fn draw_at_risk(
        &self,
        canvas: &mut Canvas,
        frame: &mut PanelGeometry,
        panels: &[Panel],
        top: f64,
    ) -> f64 {
        let rows = at_risk::rows(panels);
        if rows.is_empty() {
            return top;
        }
        at_risk::draw_names(canvas, &rows, (frame.left, top));
        for (column, panel) in panels.iter().enumerate() {
            self.fit_own_x(frame, panel);
            let left = frame.left + column as f64 * (frame.width + GUTTER);
            for (row, series) in rows.iter().enumerate() {
                let Some(own) = panel.at_risk.iter().find(|own| own.series == *series) else {
                    continue;
                };
                for &(time, _) in &frame.x_ticks {
                    let count = own.count(time).to_string();
                    let x = left + frame.centre_of_label(time, &count);
                    canvas.text((x, at_risk::baseline(top, row)), Text::Middle, &count);
                }
            }
        }
        at_risk::baseline(top, rows.len() - 1) + 6.0
    }

    /// Draws the tracks from `top`, and returns where they end.
    fn draw_tracks(&self, canvas: &mut Canvas, frame: &PanelGeometry, top: f64) -> f64 {
        let mut y = top;
        for track in &self.tracks {
            let label = lines(&track.label, frame.width, 1).concat();
            canvas.text((frame.left, y + LINE + 2.0), Text::Start, &label);
            y += TRACK_HEIGHT;
            let highest = track.levels.iter().copied().max().unwrap_or(0).max(1) as f64;
            let levels = track.levels.iter().chain(track.levels.last()).enumerate();
            let corners = levels.map(|(at, &level)| {
                let x = frame.left + frame.x.share(at as f64 - 0.5) * frame.width;
                (x, y - 15.0 * level as f64 / highest)
            });
            canvas.mark(Shape::Line, None, &stepped(corners));
        }
        y
    }
}

fn draw_panel(
    canvas: &mut Canvas,
    panel: &Panel,
    frame: &PanelGeometry,
    series: &[&str],
    (x, y): Point,
) {
    let PanelGeometry { width, height, .. } = *frame;
    // A nested `svg` clips its content, and needs no id that could clash within a page.
    canvas.svg +=
        &format!("<svg x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{height:.1}\">\n");
    let mut grid = String::new();
    for (at, _) in &frame.x_ticks {
        grid += &format!("M{:.1} 0v{height:.1}", frame.place((*at, 0.0)).0);
    }
    for (at, _) in &frame.y_ticks {
        let (_, y) = frame.place((0.0, at + frame.grid_offset));
        grid += &format!("M0 {y:.1}h{width:.1}");
    }
    canvas.rules(&grid, "#ececec");
    let (areas, others): (Vec<_>, Vec<_>) =
        panel.marks.iter().partition(|m| m.shape == Shape::Area);
    for mark in areas.into_iter().chain(others) {
        let points: Vec<Point> = mark.points.iter().map(|&at| frame.place(at)).collect();
        let position = series.iter().position(|name| *name == mark.series);
        canvas.mark(mark.shape, position, &points);
    }
    canvas.svg += "</svg>\n";
    let outline = format!("M{x:.1} {y:.1}h{width:.1}v{height:.1}h-{width:.1}z");
    canvas.rules(&outline, "#999");
}

fn y_labels(canvas: &mut Canvas, frame: &PanelGeometry, top: f64) {
    for (at, label) in &frame.y_ticks {
        let centre = (frame.place((0.0, *at)).1).clamp(3.0, frame.height - 3.0);
        let first = top + centre + 4.0 - LINE * (label.len() as f64 - 1.0) / 2.0;
        for (down, line) in label.iter().enumerate() {
            let at = (frame.left - 6.0, first + LINE * down as f64);
            canvas.text(at, Text::End, line);
        }
    }
}

fn x_labels(canvas: &mut Canvas, frame: &PanelGeometry, (left, bottom): Point) {
    for (at, label) in &frame.x_ticks {
        let x = frame.centre_of_label(*at, label);
        canvas.text((left + x, bottom + LINE + 1.0), Text::Middle, label);
    }
}
