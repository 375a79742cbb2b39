//! The fitted survival curves, as a plot and as a table.

use survlab_core::{Column, Failure, Frame};
use survlab_estimate::cure::CureFit;
use survlab_report::{Panel, Plot};

use super::patterns::Patterns;

const POINTS: u32 = 200;
/// More curves than this cannot be told apart by colour.
const MOST_IN_PLOT: usize = 8;

pub struct Curves<'a> {
    patterns: &'a Patterns,
    times: Vec<f64>,
    survival: Vec<Vec<f64>>,
    /// Where the plateau starts, if the data identify one.
    plateau: Option<f64>,
}

impl<'a> Curves<'a> {
    /// The curves go past the last possible event only if the data identify a cure.
    pub fn new(fit: &CureFit, patterns: &'a Patterns) -> Result<Self, Failure> {
        let tau = fit.knots()[fit.knots().len() - 1];
        let plateau = fit.identifies_cure().then_some(tau);
        let last = if plateau.is_some() {
            POINTS + POINTS / 5
        } else {
            POINTS
        };
        let times: Vec<f64> = (0..=last)
            .map(|k| f64::from(k) / f64::from(POINTS) * tau)
            .collect();
        Ok(Self {
            survival: fit.survival(&patterns.covariates, &times)?,
            patterns,
            times,
            plateau,
        })
    }

    fn panel(&self, title: &str) -> Panel {
        let curves = self.patterns.labels.iter().zip(&self.survival);
        curves
            .take(MOST_IN_PLOT)
            .fold(Panel::new(title), |panel, (label, curve)| {
                panel.line(label, self.times.iter().copied().zip(curve.iter().copied()))
            })
    }

    /// `has_cure_part` says whether the model has one. One that is not identified still draws a
    /// plateau, so the curves `without_cure` stand beside it.
    pub fn plot(&self, has_cure_part: bool, without_cure: Option<&Self>) -> Plot {
        let (title, panels, caption) = match (self.plateau, has_cure_part) {
            (Some(tau), _) => (
                "Fitted survival",
                vec![self.panel("").vertical("", tau)],
                "The curves level off towards the cure fractions. The dashed line is the last possible event.",
            ),
            (None, true) => (
                "Fitted survival: no cure fraction is identified",
                [self.panel("With a cure part")]
                    .into_iter()
                    .chain(without_cure.map(|curves| curves.panel("With no cure part")))
                    .collect(),
                "A level stretch is no evidence of cure. The curves end at the last possible event.",
            ),
            (None, false) => (
                "Fitted survival",
                vec![self.panel("")],
                "The curves end at the last possible event.",
            ),
        };
        let mut caption = vec![caption];
        caption.extend(&self.patterns.notes);
        if self.survival.len() > MOST_IN_PLOT {
            caption.push("survival.csv has further patterns.");
        }
        let plot = Plot::new(title, "Time since the origin", "Free of the event");
        panels
            .into_iter()
            .fold(plot, Plot::panel)
            .y_range(0.0, 1.0)
            .y_percent()
            .caption(caption.join(" "))
    }

    /// Columns `pattern`, `time` and `survival`.
    pub fn frame(&self) -> Frame {
        let labels = self.patterns.labels.iter();
        let labels = labels.flat_map(|label| vec![Some(label.clone()); self.times.len()]);
        let mut frame = Frame::new(self.times.len() * self.survival.len());
        frame.set("pattern", Column::Text(labels.collect()));
        frame.set("time", self.times.repeat(self.survival.len()));
        frame.set("survival", self.survival.concat());
        frame
    }
}
