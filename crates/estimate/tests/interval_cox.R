# Cox's model for interval-censored times, written from its definition: the
# hazard is a combination of linear B-splines with coefficients of at least 0.

sieve_knots <- function(left, right) {
  seen <- !is.na(right)
  ends <- c(left[seen], right[seen])
  ends <- ends[ends > 0]
  count <- max(3, floor(sum(seen)^(1 / 3) + 1e-9))
  even <- seq_len(count) / (count + 1)
  shares <- (rank(ends) - 0.5) / length(ends)
  inner <- approx(shares, ends, 3 * even^2 - 2 * even^3, rule = 2, ties = min)$y
  unique(c(0, inner, max(ends), max(ends, left)))
}

hats <- function(times, knots) {
  splines::splineDesign(c(0, knots, max(knots)), times, ord = 2)
}

# The trapezium rule is exact if it stops at every knot.
integrals <- function(times, knots) {
  grid <- sort(unique(c(times, knots)))
  heights <- hats(grid, knots)
  areas <- diff(grid) * (heights[-1, ] + heights[-length(grid), ]) / 2
  rbind(0, apply(areas, 2, cumsum))[match(times, grid), ]
}

# The function that gives each subject's log-likelihood. It takes complex
# parameters, whose imaginary parts carry exact first derivatives.
log_likelihoods <- function(d, knots) {
  x <- scale(cbind(d$x, d$a), scale = FALSE)
  seen <- !is.na(d$right)
  exact <- seen & d$left == d$right
  at_left <- integrals(d$left, knots)
  at_right <- integrals(ifelse(seen, d$right, d$left), knots)
  slopes <- hats(d$left, knots)
  function(theta) {
    risk <- exp(x %*% theta[1:2])
    survival <- function(basis) exp(-risk * basis %*% theta[-(1:2)])
    density <- survival(at_left) * risk * slopes %*% theta[-(1:2)]
    log(ifelse(exact, density, survival(at_left) - seen * survival(at_right)))
  }
}

# Each coefficient with its standard error, the log-likelihood, and then the
# sandwich's standard errors.
interval_cox <- function(d, weights) {
  knots <- sieve_knots(d$left, d$right)
  terms <- log_likelihoods(d, knots)
  units <- diag(length(knots) + 2)
  scores <- function(theta) {
    weights * apply(units, 2, function(e) Im(terms(theta + 1e-20i * e)) * 1e20)
  }
  slope <- function(theta) -colSums(scores(theta))
  loss <- function(theta) -sum(weights * terms(theta))
  lower <- c(-Inf, -Inf, rep(1e-10, length(knots)))
  theta <- c(0, 0, rep(1, length(knots)))
  theta <- nlminb(theta, loss, slope, lower = lower,
                  control = list(iter.max = 2000, eval.max = 2000))$par
  free <- theta > lower + 1e-7
  theta[!free] <- 0
  for (step in 1:3) {
    steps <- list(ndeps = 1e-6 * pmax(abs(theta), 1))
    curvature <- optimHess(theta, loss, slope, control = steps)[free, free]
    ridge <- diag(1e-12 * diag(curvature) + 1e-20)
    inverse <- solve(curvature + ridge, tol = 0)
    theta[free] <- theta[free] - inverse %*% slope(theta)[free]
  }
  sandwich <- crossprod(scores(theta)[, free] %*% inverse)
  c(rbind(theta[1:2], sqrt(diag(inverse)[1:2])), -loss(theta),
    sqrt(diag(sandwich)[1:2]))
}
