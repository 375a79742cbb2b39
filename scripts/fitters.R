# Times the compiled routines behind survival's functions, and FastSurvival's where it is installed,
# on a sample of crates/cli/benches/wide/custom.toml. Prints a method's label and ms for each fit.
#   Rscript scripts/fitters.R DATA.csv
library(survival)
data <- read.csv(commandArgs(TRUE)[1])
outcome <- Surv(data$time, data$event)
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

aft <- function(distribution) {
  survreg.fit(
    cbind(1, three), log_outcome, NULL, numeric(nrow(data)), NULL, survreg.control(),
    survreg.distributions[[distribution]]
  )
}

fits <- list(
  "cox" = function() cox(five),
  "cox-strata" = function() cox(three, data$site),
  "cox-matched" = function() cox(three, data$cluster),
  "aft" = function() aft("extreme"),
  "aft-lognormal" = function() aft("gaussian"),
  "kaplan-meier" = function() FastSurvival::rmst_fast(data$time, data$event, arms, 0, tau = 4),
  "log-rank" = function() FastSurvival::survdiff_fast(data$time, data$event, arms, 0),
  "log-rank-strata" = function() {
    FastSurvival::survdiff_fast(data$time, data$event, arms, 0, strata = data$site)
  }
)
if (!requireNamespace("FastSurvival", quietly = TRUE)) {
  fits <- fits[1:5]
}
calls <- 1e6 / nrow(data)
for (label in names(fits)) {
  seconds <- replicate(3, sum(system.time(for (i in seq_len(calls)) fits[[label]]())[1:2]))
  cat(label, 1e3 * min(seconds) / calls, "\n")
}
