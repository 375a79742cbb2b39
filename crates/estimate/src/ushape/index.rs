//! The U-shaped risk index, in the data's own units.

use survlab_core::Estimate;
use survlab_core::sample::Subjects;

/// A fitted score that rises with risk, from which a method's answers follow.
pub trait RiskIndex {
    /// The score of each subject.
    fn values(&self, subjects: &Subjects) -> Vec<f64>;

    /// Whether the score is the log hazard of a Cox model, up to a constant. Otherwise only its
    /// order has a meaning.
    fn is_log_hazard(&self) -> bool;

    /// Each subject's biomarker value of lowest risk, which may lie outside the data.
    fn critical_points(&self, subjects: &Subjects) -> Vec<f64>;

    /// The parameters, named after the covariates of `subjects`.
    fn parameters(&self, subjects: &Subjects) -> Vec<Estimate>;

    /// The biomarker values at which the score of a group's row of `at` is at most `level`, if
    /// there are any.
    fn below(&self, at: &Subjects, group: usize, level: f64) -> Option<(f64, f64)>;
}

/// H = max(−X + a + α₁'Z₁, b₀ + b₁X + α₂'Z₂) + γ'W. A higher H means a higher risk.
///
/// Only the order of H is identified: the left slope of −1 fixes its scale, and a = 0 in the
/// first group its origin. So b₁ is a ratio of slopes, not a hazard ratio.
#[derive(Clone, Debug, PartialEq)]
pub struct Index {
    /// a, b₀ and b₁ for each subgroup, or once for everyone in the common-slope model.
    pub groups: Vec<Lines>,
    /// α₁, the coefficients of the left arm's covariates.
    pub left: Vec<f64>,
    /// α₂, the coefficients of the right arm's covariates.
    pub right: Vec<f64>,
    /// γ, the coefficients of the shared covariates.
    pub shared: Vec<f64>,
}

/// One group's two lines.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lines {
    /// The intercept a of the falling line.
    pub left_intercept: f64,
    /// The intercept b₀ of the rising line.
    pub right_intercept: f64,
    /// The slope b₁ of the rising line, which is positive.
    pub right_slope: f64,
}

/// One subject's index as a function of the biomarker: max(`left` − x, `right` + `slope`·x).
#[derive(Clone, Copy)]
pub(super) struct Vee {
    left: f64,
    right: f64,
    pub slope: f64,
}

impl Vee {
    pub fn at(self, x: f64) -> f64 {
        (self.left - x).max(self.right + self.slope * x)
    }

    pub fn critical_point(self) -> f64 {
        (self.left - self.right) / (1.0 + self.slope)
    }

    /// The values of x at which the index is at most `level`, if there are any.
    pub fn below(self, level: f64) -> Option<(f64, f64)> {
        let ends = (self.left - level, (level - self.right) / self.slope);
        (ends.0 <= ends.1).then_some(ends)
    }
}

impl Index {
    /// H for each subject.
    pub fn values(&self, subjects: &Subjects) -> Vec<f64> {
        let vees = self.vees(subjects).zip(&subjects.biomarker);
        vees.map(|(vee, &x)| vee.at(x)).collect()
    }

    /// Each subject's biomarker value of lowest risk: (a + α₁'z₁ − α₂'z₂ − b₀) / (1 + b₁).
    pub fn critical_points(&self, subjects: &Subjects) -> Vec<f64> {
        self.vees(subjects).map(Vee::critical_point).collect()
    }

    pub(super) fn vees(&self, subjects: &Subjects) -> impl Iterator<Item = Vee> {
        let left = subjects.left.linear_predictor(&self.left);
        let right = subjects.right.linear_predictor(&self.right);
        let shared = subjects.shared.linear_predictor(&self.shared);
        (0..subjects.rows()).map(move |row| {
            let lines = self.groups[subjects.group(row)];
            Vee {
                left: lines.left_intercept + left[row] + shared[row],
                right: lines.right_intercept + right[row] + shared[row],
                slope: lines.right_slope,
            }
        })
    }

    /// The free parameters: `a`, `b0` and `b1`, with `:level` after them in the subgroup model,
    /// then `left:name`, `right:name` and `shared:name` for the covariates of `subjects`.
    pub fn parameters(&self, subjects: &Subjects) -> Vec<Estimate> {
        let mut parameters = Vec::new();
        for (group, lines) in self.groups.iter().enumerate() {
            let named = |stem, value| Estimate::new(subjects.estimand(stem, group), value);
            parameters.extend((group > 0).then(|| named("a", lines.left_intercept)));
            parameters.push(named("b0", lines.right_intercept));
            parameters.push(named("b1", lines.right_slope));
        }
        for (part, covariates, values) in [
            ("left", &subjects.left, &self.left),
            ("right", &subjects.right, &self.right),
            ("shared", &subjects.shared, &self.shared),
        ] {
            let named = covariates.names().iter().zip(values);
            parameters.extend(named.map(|(name, &v)| Estimate::new(format!("{part}:{name}"), v)));
        }
        parameters
    }
}

impl RiskIndex for Index {
    fn values(&self, subjects: &Subjects) -> Vec<f64> {
        self.values(subjects)
    }

    fn is_log_hazard(&self) -> bool {
        false
    }

    fn critical_points(&self, subjects: &Subjects) -> Vec<f64> {
        self.critical_points(subjects)
    }

    fn parameters(&self, subjects: &Subjects) -> Vec<Estimate> {
        self.parameters(subjects)
    }

    fn below(&self, at: &Subjects, group: usize, level: f64) -> Option<(f64, f64)> {
        self.vees(at).nth(group)?.below(level)
    }
}
