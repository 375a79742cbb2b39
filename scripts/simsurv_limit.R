# The bias of a Weibull model's log hazard ratio in an endless sample of
# configs/literature/simsurv.toml, from a fit to evenly spaced quantiles.
g <- c(-19.59872, 2.993032, -0.442589, 1.356522, -0.883920)
k <- c(4.276666, 6.054439, 6.470800, 7.002598, 7.806289)
b <- -0.363904

log_cumulative_hazard <- function(x) {
  cubes <- pmax(x - k, 0)^3
  share <- (k[5] - k[2:4]) / (k[5] - k[1])
  sum(g * c(1, x, cubes[2:4] - share * cubes[1] - (1 - share) * cubes[5]))
}
time_at <- function(level) {
  gap <- function(x) log_cumulative_hazard(x) - level
  exp(uniroot(gap, c(-5, 20), tol = 1e-9)$root)
}

arm <- rep(0:1, each = 20000)
time <- vapply(log(qexp(ppoints(20000))) - b * arm, time_at, 0)
model <- survival::survreg(survival::Surv(time) ~ arm)
print(-coef(model)[["arm"]] / model$scale - b)
