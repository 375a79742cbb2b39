//! Estimators for censored survival data.
