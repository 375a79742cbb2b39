//! Tables and plots from summaries and fits.
