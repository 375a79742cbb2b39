//! Monte Carlo studies: from a config to stored replications and performance measures.
