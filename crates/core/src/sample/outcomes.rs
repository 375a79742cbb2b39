//! Right-censored times.

/// Follow-up times Y = min(T, C) and event indicators Δ = 1{T ≤ C}, in any order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcomes {
    /// Y: finite and not negative.
    pub time: Vec<f64>,
    /// Δ, one for each time.
    pub event: Vec<bool>,
}

impl Outcomes {
    /// The number of subjects.
    pub fn rows(&self) -> usize {
        self.time.len()
    }

    /// The number of events.
    pub fn events(&self) -> usize {
        self.event.iter().filter(|&&event| event).count()
    }

    /// The share of subjects who are censored.
    pub fn censored_share(&self) -> f64 {
        (self.rows() - self.events()) as f64 / self.rows() as f64
    }

    /// The given rows, in the given order; a row may repeat.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            time: rows.iter().map(|&row| self.time[row]).collect(),
            event: rows.iter().map(|&row| self.event[row]).collect(),
        }
    }
}
