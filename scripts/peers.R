# Times compiled simulators on the trials of crates/cli/benches/peers.rs.
# Prints CPU microseconds for each replication, and the chances of rejecting.
#   Rscript scripts/peers.R PEER N REPLICATIONS
arguments <- commandArgs(TRUE)
n <- as.numeric(arguments[2])
reps <- as.numeric(arguments[3])

# FastSurvival is quickest in batches of about 100,000 rows.
# `rejects` gives each trial's decision.
fast_survival <- function(rejects, ...) {
  batch <- round(1e5 / n)
  power <- function(seed) {
    data <- FastSurvival::simdata_fast(
      nsim = batch, n = c(n, n) / 2, seed = seed, ...
    )
    mean(rejects(data))
  }
  mean(vapply(seq_len(reps / batch), power, 0))
}

one_look <- function(statistics) {
  rejects <- function(data) {
    results <- FastSurvival::analysis_fast(
      data,
      control = 1, time.looks = 36, stat = statistics, tau = 24
    )
    results$logrank.p < 0.05
  }
  fast_survival(
    rejects,
    a.time = c(0, 24), a.rate = n / 24, e.median = list(12, 16), d.hazard = 0.01
  )
}

# The design of configs/literature/simtrial.toml, whose bounds these are.
events <- c(106, 227, 287)
control <- log(2) / 10

fast_looks <- function() {
  rejects <- function(data) {
    results <- FastSurvival::analysis_fast(data, 1, event.looks = events)
    colSums(matrix(-results$logrank.z, 3) >= c(3.508, 2.269, 2.023)) > 0
  }
  fast_survival(
    rejects,
    a.time = c(0, 12), a.rate = n / 12, d.hazard = 0.001,
    e.hazard = list(control * c(1, 1), control * c(1, 0.6)),
    e.time = c(0, 3, Inf)
  )
}

rpact_looks <- function() {
  design <- rpact::getDesignGroupSequential(
    informationRates = events / 287, typeOfDesign = "asOF"
  )
  results <- rpact::getSimulationSurvival(
    design,
    piecewiseSurvivalTime = c(0, 3), lambda2 = control * c(1, 1),
    lambda1 = control * c(1, 0.6), directionUpper = FALSE,
    dropoutRate1 = -expm1(-0.012), dropoutRate2 = -expm1(-0.012),
    accrualTime = 0, accrualIntensity = 30.1667, maxNumberOfSubjects = n,
    plannedEvents = events, maxNumberOfIterations = reps, seed = 1
  )
  results$overallReject
}

invisible(loadNamespace(sub(":.*", "", arguments[1])))
time <- system.time(power <- switch(arguments[1],
  "FastSurvival:log-rank" = one_look("logrank"),
  "FastSurvival:three" = one_look(c("logrank", "coxph", "rmst")),
  "FastSurvival:looks" = fast_looks(),
  "rpact" = rpact_looks()
))
cat(1e6 * sum(time[1:2]) / reps, power, "\n")
