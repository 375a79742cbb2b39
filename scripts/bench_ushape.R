# The R side of crates/estimate/benches/ushape.rs.
#
# Usage: Rscript bench_ushape.R concordance|cox < data.csv
# Prints CPU microseconds for each call, then an answer for the caller to check.

library(survival)

cpu_seconds <- function() sum(proc.time()[c("user.self", "sys.self")])

micros <- function(work) {
  work()
  started <- cpu_seconds()
  calls <- 0
  while (cpu_seconds() - started < 1) {
    for (call in 1:5) work()
    calls <- calls + 5
  }
  (cpu_seconds() - started) * 1e6 / calls
}

data <- read.csv(file("stdin"))
y <- Surv(data$time, data$event)

if (commandArgs(trailingOnly = TRUE) == "concordance") {
  # R at its fastest: no standard error, and no merging of nearly equal times.
  count <- function() {
    concordancefit(y, data$index,
      reverse = TRUE, timefix = FALSE, std.err = FALSE
    )
  }
  figures <- c(micros(count), count()$count[["concordant"]])
} else {
  x <- as.matrix(data[c("x", "z1", "z2")])
  formula <- function() coxph(Surv(time, event) ~ x + z1 + z2, data)
  engine <- function() {
    coxph.fit(x, y,
      strata = NULL, offset = NULL, init = NULL, control = coxph.control(),
      weights = NULL, method = "efron", rownames = NULL, resid = FALSE
    )
  }
  figures <- c(micros(formula), micros(engine), engine()$loglik[2])
}
cat(sprintf("%.17g", figures), "\n")
