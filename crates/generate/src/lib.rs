//! Simulated survival data and their truth, with calibrated censoring.
