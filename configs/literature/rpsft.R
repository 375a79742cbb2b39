# The rank preserving structural failure time model: psi is where the log-rank
# test finds no difference between the arms' times without the drug.

# For untied events.
log_rank_z <- function(time, event, arm) {
  rows <- order(-time, event)
  share <- (cumsum(arm[rows]) / seq_along(rows))[event[rows]]
  (sum(arm[event]) - sum(share)) / sqrt(sum(share * (1 - share)))
}

# Recensoring ends follow-up when it would have ended on either treatment, or
# for "planned" at the study's own end.
untreated <- function(data, psi, recensor, end) {
  time <- data$time + expm1(psi) * data$time_on_drug
  is_cut <- data$treatment == 0 & switch(recensor,
    none = FALSE,
    controls = TRUE,
    data$time_on_drug > 0
  )
  limit <- if (recensor == "planned") end else end * min(1, exp(psi))
  is_cut <- is_cut & time > limit
  time[is_cut] <- limit
  list(time = time, event = data$event == 1 & !is_cut)
}

fit <- function(data, horizon, recensor) {
  z <- function(psi) {
    it <- untreated(data, psi, recensor, horizon)
    log_rank_z(it$time, it$event, data$treatment)
  }
  where_z_is <- function(level) {
    uniroot(function(psi) z(psi) - level, c(-3, 3), tol = 1e-4)$root
  }
  psi <- vapply(qnorm(c(0.5, 0.975, 0.025)), where_z_is, 0)

  # The treated keep their own times, against the controls' without the drug.
  it <- untreated(data, psi[1], recensor, horizon)
  time <- ifelse(data$treatment == 1, data$time, it$time)
  model <- survival::coxph.fit(
    cbind(data$treatment), survival::Surv(time, it$event),
    strata = NULL, offset = NULL, init = NULL, weights = NULL, rownames = NULL,
    control = survival::coxph.control(), method = "efron"
  )
  log_hr <- model$coefficients[[1]]
  # The matched interval has the p-value of the test as randomised.
  se <- c(sqrt(model$var[1, 1]), abs(log_hr / z(0)))
  data.frame(
    name = c("psi", "log_hr", "log_hr_matched"),
    estimate = c(psi[1], log_hr, log_hr),
    se = c(NA, se),
    lower = c(min(psi[2:3]), log_hr - qnorm(0.975) * se),
    upper = c(max(psi[2:3]), log_hr + qnorm(0.975) * se)
  )
}
