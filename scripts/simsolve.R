# The search of crates/cli/benches/solve.rs in SimDesign's SimSolve: the
# baseline of that benchmark.
#
#   Rscript scripts/simsolve.R
#
# The last line of output has the CPU seconds, the replications, the events
# found, and the ends of their 95% interval.

patients <- 900
fractions <- c(0.5, 0.75, 1)
# O'Brien-Fleming spending of a one-sided 2.5% at those fractions.
bounds <- c(2.9626, 2.3590, 2.0141)
# Near 90%, power rises by 0.0057 when the events rise by 2%.
width <- 2 * 0.0057

generate <- function(condition, fixed_objects) {
  treatment <- rep_len(1:0, patients)
  list(
    treatment = treatment,
    entry = stats::runif(patients, 0, 24),
    time = stats::rexp(patients, log(2) / 12 * 0.75^treatment)
  )
}

# Whether the trial rejects. Looks after its stop are not analysed.
analyse <- function(condition, dat, fixed_objects) {
  dates <- sort(dat$entry + dat$time)[ceiling(fractions * condition$events)]
  for (look in seq_along(dates)) {
    seen <- dat$entry < dates[look]
    data <- list(
      time = pmin(dat$time, dates[look] - dat$entry)[seen],
      event = (dat$entry + dat$time <= dates[look])[seen],
      treatment = dat$treatment[seen]
    )
    test <- survival::survdiff(survival::Surv(time, event) ~ treatment, data)
    if ((test$exp[2] - test$obs[2]) / sqrt(test$var[2, 2]) >= bounds[look]) {
      return(1)
    }
  }
  0
}

summarise <- function(condition, results, fixed_objects) {
  mean(unlist(results))
}

set.seed(2026)
design <- SimDesign::createDesign(events = NA)
seconds <- system.time(
  solved <- SimDesign::SimSolve(
    design,
    interval = c(200, 850), b = 0.9,
    generate = generate, analyse = analyse, summarise = summarise,
    predCI.tol = width, maxiter = 500L, save = FALSE, verbose = FALSE
  )
)
found <- summary(solved)
cat(
  "\n", sum(seconds[c("user.self", "sys.self")]), found$total.replications,
  solved$events, found$predCIs_root, "\n"
)
