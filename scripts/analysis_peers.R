# Times the peers of crates/cli/benches/wide/analyses.toml that are installed,
# by their inner routines where they have them. Prints our label, the peer's
# name, and its CPU ms for a fit.
#   Rscript scripts/analysis_peers.R DATA.csv
library(survival)
data <- read.csv(commandArgs(TRUE)[1])
n <- nrow(data)
outcome <- Surv(data$time, data$event)
three <- as.matrix(data[c("treatment", "age", "x1")])
usual <- Surv(time, event) ~ treatment + age + x1

has <- function(name) suppressMessages(requireNamespace(name, quietly = TRUE))

# The best of three rounds, each of at least a tenth of a second. A fit that
# takes over a second is timed once.
timed <- function(label, peer, fit) {
  force(fit)
  round_of_fits <- function() {
    start <- proc.time()
    calls <- 0
    repeat {
      fit()
      calls <- calls + 1
      used <- sum((proc.time() - start)[1:2])
      if (used >= 0.1) break
    }
    used / calls
  }
  best <- round_of_fits()
  if (best < 1) best <- min(best, round_of_fits(), round_of_fits())
  cat(label, peer, 1e3 * best, "\n")
}

cox <- function(terms, weights = NULL, y = outcome, routine = coxph.fit) {
  routine(
    terms, y, NULL, NULL, NULL, coxph.control(), weights, "efron", NULL,
    resid = FALSE
  )
}

aft <- function(y, ...) {
  survreg.fit(
    cbind(1, three), y, NULL, numeric(n), NULL, survreg.control(),
    survreg.distributions$extreme, ...
  )
}

# These two fits give the estimate, but not yet its standard error.
confounders <- cbind(1, data$age, data$x1, data$x2)
timed("propensity", "glm.fit+coxph.fit", function() {
  e <- glm.fit(confounders, data$treatment, family = binomial())$fitted.values
  cox(three[, 1, drop = FALSE] + 0, 1 / (1 - abs(data$treatment - e)))
})

# The rows are split beforehand.
early <- data[data$wait < data$time, ]
pieces <- rbind(
  transform(early, start = 0, time = wait, event = 0, moved = 0),
  transform(data, start = (wait < time) * wait, moved = 1 * (wait < time))
)
periods <- Surv(pieces$start, pieces$time, pieces$event)
of_pieces <- as.matrix(pieces[c("moved", "age", "x1")])
timed("step-in-time", "agreg.fit", function() {
  cox(of_pieces, y = periods, routine = agreg.fit)
})

# The arguments with which coxph calls its inner `routine` for `formula`.
inner_call <- function(routine, formula, ...) {
  caught <- function(...) {
    stop(structure(class = "condition", list(arguments = list(...))))
  }
  outer <- coxph
  stand_in <- setNames(list(caught), routine)
  environment(outer) <- list2env(stand_in, parent = asNamespace("survival"))
  found <- tryCatch(outer(formula, data, ...), condition = identity)
  function() do.call(getFromNamespace(routine, "survival"), found$arguments)
}

by_log_time <- function(x, t, ...) x * log(t)
timed("smooth-in-time", "coxph.fit", inner_call(
  "coxph.fit", Surv(time, event) ~ treatment + tt(treatment) + age,
  tt = by_log_time
))
timed("continuous-in-time", "coxph.fit", inner_call(
  "coxph.fit", Surv(time, event) ~ x1 + tt(x1) + age,
  tt = by_log_time
))
timed("cox-frailty", "coxpenal.fit", inner_call(
  "coxpenal.fit", update(usual, ~ . + frailty(cluster))
))

pairs <- function(score, ...) {
  function() concordancefit(outcome, score, timefix = FALSE, ...)
}
timed("harrell", "concordancefit", pairs(data$x1))
timed("uno", "concordancefit", pairs(data$x1, ymax = 4, timewt = "n/G2"))
# On one outcome this gives the wins, the losses and each row's share of them.
timed("win-ratio", "concordancefit", pairs(data$treatment, influence = 2))

log_outcome <- cbind(log(data$time), data$event)
timed("aft-strata", "survreg.fit", function() {
  aft(log_outcome, nstrat = 3, strata = data$site)
})

# A Weibull model, which has fewer parameters than ours.
left <- log(pmax(data$seen_left, 1e-6))
right <- ifelse(is.finite(data$seen_right), log(data$seen_right), NA)
ends <- unclass(Surv(left, right, type = "interval2"))
timed("interval-cox", "survreg.fit", function() aft(ends))

if (has("cmprsk")) {
  timed("fine-gray", "crr", function() {
    cmprsk::crr(data$time, data$cause, three)
  })
}

if (has("mets")) {
  suppressMessages(library(mets))
  arms <- transform(data, treatment = factor(treatment))
  timed("fine-gray", "cifreg", function() {
    cifreg(Event(time, cause) ~ treatment + age + x1, data, propodds = NULL)
  })
  # survivalG gives survival alone, and no restricted mean.
  timed("standardise", "survivalG", function() {
    survivalG(phreg(usual, arms), arms, time = 4)
  })
  # resmeanATE's censoring weights are Kaplan and Meier's, in each arm.
  timed("censoring", "resmeanATE", function() {
    resmeanATE(
      Event(time, event) ~ treatment, arms,
      time = 4, treat.model = treatment ~ age + x1 + x2,
      cens.model = ~ strata(treatment)
    )
  })
}

if (has("mice")) {
  known <- !is.na(data$gappy)
  hazard <- mice::nelsonaalen(data, time, event)
  predictors <- cbind(three[, 1:2], data$event, hazard)
  timed("impute", "mice.impute.logreg+coxph.fit", function() {
    for (draw in 1:30) {
      drawn <- mice::mice.impute.logreg(data$gappy, known, predictors)
      cox(cbind(three[, 1:2], replace(data$gappy, !known, drawn)))
    }
  })
}

if (has("rstpm2")) {
  suppressMessages(library(rstpm2))
  # The calls that stpm2 makes to its compiled optimiser.
  optimiser_calls <- function(...) {
    calls <- list()
    optimise <- function(name, arguments, ...) {
      if (identical(arguments$return_type, "optim")) {
        calls <<- c(calls, list(arguments))
      }
      .Call(name, arguments, PACKAGE = "rstpm2")
    }
    outer <- rstpm2::gsm
    body(outer) <- body(outer)
    environment(outer) <- list2env(
      list(.Call = optimise),
      parent = asNamespace("rstpm2")
    )
    compiler::enableJIT(0)
    do.call(outer, list(..., data = data, penalised = FALSE))
    function() {
      for (own in calls) .Call("model_output", own, PACKAGE = "rstpm2")
    }
  }
  late <- Surv(start, time, event) ~ treatment + age + x1
  timed("flexible", "stpm2", optimiser_calls(usual, df = 3))
  timed("aft-entry", "stpm2", optimiser_calls(late, df = 1))
  timed("flexible-frailty", "stpm2", optimiser_calls(
    usual,
    df = 3, cluster = data$cluster, RandDist = "Gamma"
  ))
}
