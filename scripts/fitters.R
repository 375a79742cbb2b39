# Times the compiled routines behind survival's functions, and FastSurvival's
# where it is installed, on a sample of crates/cli/benches/wide/custom.toml.
# Prints each method's label, and the ms for a fit.
#   Rscript scripts/fitters.R DATA.csv
library(survival)
data <- read.csv(commandArgs(TRUE)[1])
outcome <- Surv(data$time, data$event)
periods <- Surv(data$start, data$time, data$event)
five <- as.matrix(data[c("treatment", "age", "x1", "x2", "x3")])
three <- five[, 1:3]
arms <- factor(data$treatment)
log_outcome <- cbind(log(data$time), data$event)

cox <- function(terms, strata = NULL) {
  coxph.fit(
    terms, outcome, strata, NULL, NULL, coxph.control(), NULL, "efron", NULL,
    resid = FALSE
  )
}

cox_with_entry <- function() {
  agreg.fit(
    three, periods, NULL, NULL, NULL, coxph.control(), NULL, "efron", NULL,
    resid = FALSE
  )
}

aft <- function(distribution) {
  survreg.fit(
    cbind(1, three), log_outcome, NULL, numeric(nrow(data)), NULL,
    survreg.control(), survreg.distributions[[distribution]]
  )
}

fast <- function(name, ...) {
  getExportedValue("FastSurvival", name)(data$time, data$event, arms, 0, ...)
}

fits <- list(
  "cox" = function() cox(five),
  "cox-strata" = function() cox(three, data$site),
  "cox-matched" = function() cox(three, data$cluster),
  "cox-entry" = cox_with_entry,
  "aft" = function() aft("extreme"),
  "aft-lognormal" = function() aft("gaussian"),
  "kaplan-meier" = function() fast("rmst_fast", tau = 4),
  "log-rank" = function() fast("survdiff_fast"),
  "log-rank-strata" = function() fast("survdiff_fast", strata = data$site)
)
if (!requireNamespace("FastSurvival", quietly = TRUE)) {
  fits <- fits[1:6]
}
calls <- 1e6 / nrow(data)
for (label in names(fits)) {
  times <- replicate(3, system.time(for (i in seq_len(calls)) fits[[label]]()))
  cat(label, 1e3 * min(colSums(times[1:2, ])) / calls, "\n")
}
