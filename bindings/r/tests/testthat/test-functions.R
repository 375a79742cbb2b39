test_that("a new process computes nothing, until a helper or a value is edited", {
  folder <- new_folder()
  script <- function(k, power) {
    c(
      "library(survival)",
      paste("k <-", k),
      paste("helper <- function(x) k * x ^", power),
      "mine <- function(data) {",
      "  model <- coxph(Surv(time, event) ~ helper(x), data)",
      "  c(a = helper(3), b = coef(model)[[1]])",
      "}"
    )
  }
  expect_equal(in_session(script(2, 1), folder), c(2, 6))
  unrelated <- c("model <- runif(1)", "for (i in 1:5) helper(1)")
  expect_equal(in_session(c(script(2, 1), unrelated), folder), c(0, 6))
  expect_equal(in_session(script(2, 2), folder), c(2, 18))
  expect_equal(in_session(script(5, 2), folder), c(2, 45))
  # A package may bring methods that no code names.
  expect_equal(in_session(c(script(5, 2), "library(parallel)"), folder), c(2, 45))
})

test_that("a worker has what the function finds at the prompt", {
  folder <- new_folder()
  writeLines("sourced <- 1000", file.path(folder, "more.R"))
  code <- c(
    "k <- 1; by_name <- function() 10; options(my.option = 1e4)",
    "attach(list(attached = 100))",
    "make <- function(...) function() sum(...)",
    "closure <- make(1e5, 0)",
    "predict.toy <- function(object, ...) 1e6",
    "`half<-` <- function(x, value) value / 2",
    "model <- survival::coxph(survival::Surv(time, status) ~ age, survival::lung)",
    "`odd \"name\"` <- Vectorize(function(x) x + k - 1)",
    "mine <- function(data) {",
    "  k <- k * 1",
    "  source('more.R', local = TRUE)",
    "  zero <- 1; half(zero) <- 0 * predict(model, data.frame(age = 50))",
    "  c(a = k + do.call('by_name', list()) + attached + sourced + getOption('my.option') +",
    "    closure() + predict(structure(1, class = 'toy')) + `odd \"name\"`(zero[[1]]))",
    "}"
  )
  expect_equal(in_session(code, folder), c(2, 1111111))
  expect_equal(in_session(code, folder), c(0, 1111111))
  writeLines("sourced <- 2000", file.path(folder, "more.R"))
  expect_equal(in_session(code, folder), c(2, 1112111))
})

test_that("a worker has registered methods, and what is named by pasting", {
  folder <- new_folder()
  script <- function(k) {
    c(
      paste(".S3method('mean', 'toy', function(x, ...)", k, ")"),
      "fit_a <- function() 10; k1 <- 100; `%+%` <- function(a, b) 1000",
      "mine <- function(data) {",
      "  c(a = mean(structure(0, class = 'toy')) + do.call(paste0('fit_', 'a'), list()) +",
      "    get0(sprintf('k%d', 1), ifnotfound = 0) + Reduce('%+%', 1:2))",
      "}"
    )
  }
  expect_equal(in_session(script(1), folder), c(2, 1111))
  expect_equal(in_session(c(script(1), "other <- 0"), folder), c(0, 1111))
  expect_equal(in_session(script(2), folder), c(2, 1112))
})

test_that("a package under development is loaded from its sources", {
  skip_if_not_installed("pkgload")
  folder <- new_folder()
  dir.create(file.path(folder, "toy", "R"), recursive = TRUE)
  writeLines(c("Package: toy", "Version: 1.0"), file.path(folder, "toy", "DESCRIPTION"))
  for (value in 1:2) {
    code <- c(paste("inner <- function()", value), "mine <- function(data) c(a = inner())")
    writeLines(code, file.path(folder, "toy", "R", "toy.R"))
    expect_equal(in_session("pkgload::load_all('toy', quiet = TRUE)", folder), c(2, value))
  }
})

test_that("each way to reach a value is in the digest", {
  ways <- c(
    "k <- %d; mine <- function(data, scale = k) scale",
    "k <- %d; mine <- function(data) { if (nrow(data) > 9) k <- 0; k }",
    "k <- %d; mine <- function(data) { k[2] <- 0; k }",
    "k <- %d; mine <- function(data) { names(data)[1] <- k; data }",
    "k <- %d; model <- y ~ I(k * x); mine <- function(data) lm(model, data)",
    "k <- %d; rhs <- 'I(k * x)'; mine <- function(data) lm(reformulate(rhs, 'y'), data)",
    "k <- %d; long <- reformulate(c('k', paste0('x', 1:500))); mine <- function(data) long",
    "k1 <- %d; mine <- function(data) get(paste0('k', 1))",
    "mine <- (function(k) function(data) k)(%d)",
    "mine <- (function(...) function(data) ..1)(%d)",
    "box <- new.env(); box$self <- box; box$k <- %d; mine <- function(data) box$k",
    "box <- new.env(parent = list2env(list(k = %d))); mine <- function(d) evalq(k, box)",
    "all <- list(f = function() %d); mine <- function(data) all$f()",
    "d <- data.frame(g = factor(1, labels = '%d')); mine <- function(data) d",
    "g <- function(x) UseMethod('g'); g.default <- function(x) %d; mine <- function(d) g(d)",
    "odd <- function(n) if (n) mine(n - 1) else %d; mine <- function(n) odd(n)",
    "mine <- eval(bquote(function(data) .(c(1, %d))))",
    "mine <- function(data) data[, 1] * 0.1000000000000000%d1"
  )
  for (way in ways) {
    first <- digest_of(sprintf(way, 1))
    expect_identical(digest_of(paste("\n# Moved.\n", sprintf(way, 1)), keep = TRUE), first)
    expect_false(digest_of(sprintf(way, 9)) == first, label = way)
  }
})

test_that("what the function does not use is not in the digest", {
  ways <- c(
    "fit <- %d; mine <- function(data) { fit <- 0; fit }",
    "fit <- %d; mine <- function(data) { suppressWarnings(fit <- 0); fit }",
    "time <- %d; mine <- function(data) data$time + data[['time']]",
    "data <- %d; i <- data; mine <- function(data) for (i in data) i",
    "other <- %d; box <- new.env(); mine <- function(data) box$k",
    "c <- %d; mine <- function(data) c(1)"
  )
  for (way in ways) {
    expect_identical(digest_of(sprintf(way, 1)), digest_of(sprintf(way, 2)), label = way)
  }
})
