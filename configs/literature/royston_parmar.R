# A proportional hazards model whose log cumulative baseline hazard is a natural
# cubic spline in log time, with three inner knots at the events' quartiles.
fit <- function(data) {
  x <- log(data$time)
  died <- data$event == 1
  knots <- quantile(x[died], 0:4 / 4, names = FALSE)
  basis <- function(x) {
    splines::ns(x, knots = knots[2:4], Boundary.knots = knots[c(1, 5)])
  }
  design <- cbind(data$treatment, 1, basis(x))
  slopes <- cbind(0, 0, basis(x[died] + 1e-5) - basis(x[died] - 1e-5)) / 2e-5
  log_likelihood <- function(beta) {
    eta <- design %*% beta
    sum(log(pmax(slopes %*% beta, 0)), eta[died], -exp(eta))
  }

  # The log likelihood is concave. Newton's method starts at an exponential fit.
  beta <- qr.solve(design, x + log(sum(died) / sum(data$time)))
  for (iteration in 1:100) {
    hazard <- drop(exp(design %*% beta))
    scaled <- slopes / drop(slopes %*% beta)
    score <- colSums(scaled) + colSums(design * (died - hazard))
    variance <- solve(crossprod(scaled) + crossprod(design, design * hazard))
    step <- drop(variance %*% score)
    if (sum(step * score) < 1e-10) {
      estimate <- c("log_hr:treatment" = beta[[1]])
      return(list(estimate = estimate, se = sqrt(variance[1, 1])))
    }
    while (log_likelihood(beta + step) < log_likelihood(beta)) {
      step <- step / 2
    }
    beta <- beta + step
  }
  stop("the fit did not converge")
}
