# Times compiled simulators on the trials of crates/cli/benches/peers.rs.
# Prints CPU microseconds for each replication, and the chances of rejecting.
#   Rscript scripts/peers.R PEER N REPLICATIONS
arguments <- commandArgs(TRUE)
n <- as.numeric(arguments[2])
reps <- as.numeric(arguments[3])

# It is quickest in batches of about 100,000 rows.
fast_survival <- function(statistics) {
  batch <- 1e5 / n
  rejects <- function(seed) {
    data <- FastSurvival::simdata_fast(
      nsim = batch, n = c(n, n) / 2, a.time = c(0, 24), a.rate = n / 24,
      e.median = list(12, 16), d.hazard = 0.01, seed = seed
    )
    results <- FastSurvival::analysis_fast(
      data,
      control = 1, time.looks = 36, stat = statistics, tau = 24
    )
    mean(results$logrank.p < 0.05)
  }
  mean(vapply(seq_len(reps / batch), rejects, 0))
}

# The design of configs/literature/simtrial.toml, whose bounds these are.
three_looks <- function() {
  events <- c(106, 227, 287)
  design <- rpact::getDesignGroupSequential(
    informationRates = events / 287, typeOfDesign = "asOF"
  )
  results <- rpact::getSimulationSurvival(
    design,
    piecewiseSurvivalTime = c(0, 3), lambda2 = log(2) / 10 * c(1, 1),
    lambda1 = log(2) / 10 * c(1, 0.6), directionUpper = FALSE,
    dropoutRate1 = -expm1(-0.012), dropoutRate2 = -expm1(-0.012),
    accrualTime = 0, accrualIntensity = 30.1667, maxNumberOfSubjects = n,
    plannedEvents = events, maxNumberOfIterations = reps, seed = 1
  )
  results$overallReject
}

invisible(loadNamespace(sub(":.*", "", arguments[1])))
time <- system.time(power <- switch(arguments[1],
  "FastSurvival:log-rank" = fast_survival("logrank"),
  "FastSurvival:three" = fast_survival(c("logrank", "coxph", "rmst")),
  "rpact" = three_looks()
))
cat(1e6 * sum(time[1:2]) / reps, power, "\n")
