//! How a function, an operator or a constant is described to users.

/// A line of the reference of formulas.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Usage {
    /// The syntax, such as `log(x, base)`, or `*` and `/`.
    pub forms: Vec<String>,
    /// The meaning, in a sentence or two.
    pub help: String,
}

impl Usage {
    /// The line for these `forms`.
    pub fn new(forms: impl IntoIterator<Item = impl ToString>, help: impl Into<String>) -> Self {
        Self {
            forms: forms.into_iter().map(|form| form.to_string()).collect(),
            help: help.into(),
        }
    }
}
