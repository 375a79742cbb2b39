# Proportional hazards with a gamma frailty of mean 1 that a cluster shares.

estimands <- c("log_hr:treatment", "frailty_variance")

# Its standard error takes the frailty's variance as known.
semiparametric <- function(data) {
  model <- survival::coxph(
    survival::Surv(time, event) ~ treatment + survival::frailty(cluster),
    data,
    ties = "breslow"
  )
  estimate <- c(coef(model)[[1]], model$history[[1]]$theta)
  data.frame(name = estimands, estimate, se = c(sqrt(model$var[1, 1]), NA))
}

# The frailty is integrated out. The parameters are the log hazard ratio, and
# the logarithms of the variance, the rate and, if it is not 1, the shape.
parametric <- function(data, weibull = TRUE) {
  log_time <- log(data$time)
  cluster <- match(data$cluster, unique(data$cluster))
  deaths <- drop(rowsum(data$event, cluster))
  before <- sequence(deaths) - 1
  parts <- function(p) {
    shape <- if (weibull) exp(p[4]) else 1
    eta <- p[1] * data$treatment + p[3] + shape * log_time
    total <- drop(rowsum(exp(eta), cluster))
    list(theta = exp(p[2]), shape = shape, eta = eta, total = total)
  }
  loss <- function(p) {
    it <- parts(p)
    sum((deaths + 1 / it$theta) * log1p(it$theta * it$total)) -
      sum(data$event * (it$eta + log(it$shape))) - sum(log1p(it$theta * before))
  }
  gradient <- function(p) {
    it <- parts(p)
    frailty <- (1 + it$theta * deaths) / (1 + it$theta * it$total)
    excess <- frailty[cluster] * exp(it$eta) - data$event
    c(
      sum(excess * data$treatment),
      sum(frailty * it$total - log1p(it$theta * it$total) / it$theta) -
        sum(it$theta * before / (1 + it$theta * before)),
      sum(excess),
      if (weibull) sum(excess * it$shape * log_time - data$event)
    )
  }
  start <- c(0, -1, log(sum(deaths) / sum(data$time)), if (weibull) 0)
  best <- nlminb(start, loss, gradient)$par
  se <- sqrt(diag(solve(optimHess(best, loss, gradient))))
  data.frame(
    name = estimands,
    estimate = c(best[1], exp(best[2])),
    se = se[1:2] * c(1, exp(best[2]))
  )
}
