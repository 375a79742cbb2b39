# Two stages of treatment. Formulas could say all of this but that a sample with
# an impossible time is discarded, which makes it a counted failure.
generate <- function(n) {
  x1 <- runif(n, 0.1, 1.29)
  x2 <- runif(n, 0.9, 2)
  a1 <- rbinom(n, 1, plogis(2 * x1 - 1))
  a2 <- rbinom(n, 1, plogis(2.8 - 2 * x2))
  goes_on <- rbinom(n, 1, 0.8)
  event <- rbinom(n, 1, 0.6)

  blip <- -0.9 + 0.6 * x2
  free <- 4 + 1.105263 * x2 - 0.210526 * x2^3 - 0.105263 * x1 + rnorm(n, 0, 0.3)
  total <- 6.315789 + 1.5 * x1 - 0.8 * x1^4 + a1 * (0.1 + 0.1 * x1)
  time2 <- goes_on * exp(free + a2 * blip)
  time1 <- exp(total + rnorm(n, 0, 0.3)) - goes_on * exp(free + pmax(blip, 0))
  if (any(time1[event == 1] <= 0)) {
    stop("a first stage has no length")
  }

  censored <- rexp(n, 1 / 300)
  in_first <- ifelse(goes_on == 1, runif(n), 1)
  data.frame(
    x1, a1, goes_on, event,
    x2 = ifelse(goes_on == 1, x2, NA),
    a2 = ifelse(goes_on == 1, a2, NA),
    time1 = ifelse(event == 1, time1, in_first * censored),
    time2 = ifelse(event == 1, time2, (1 - in_first) * censored)
  )
}
