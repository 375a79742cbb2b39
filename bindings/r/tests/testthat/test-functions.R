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
  unrelated <- c("model <- c <- runif(1)", "for (i in 1:5) helper(1)")
  expect_equal(in_session(c(script(2, 1), unrelated), folder), c(0, 6))
  expect_equal(in_session(script(2, 2), folder), c(2, 18))
  expect_equal(in_session(script(5, 2), folder), c(2, 45))
  unread <- c("library(parallel)", "time <- Sys.time()", "c <- x <- runif(1)")
  expect_equal(in_session(c(script(5, 2), unread), folder), c(0, 45))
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

test_that("each part of a value is in its digest, and its layout in a file is not", {
  ways <- c(
    "function(data, scale = %d) scale",
    "y ~ I(%d * x)",
    "reformulate(c('k%d', paste0('x', 1:500)))",
    "(function(k) function(data) NULL)(%d)",
    "(function(...) function(data) ..1)(%d)",
    "box <- new.env(); box$self <- box; box$k <- %d; box",
    "new.env(parent = list2env(list(k = %d)))",
    "list(f = function() %d)",
    "data.frame(g = factor(1, labels = '%d'))",
    "eval(bquote(function(data) .(c(1, %d))))",
    "function(data) data[, 1] * 0.1000000000000000%d1"
  )
  for (way in ways) {
    first <- digest_of(sprintf(way, 1))
    expect_identical(digest_of(paste("\n# Moved.\n", sprintf(way, 1)), keep = TRUE), first)
    expect_false(digest_of(sprintf(way, 9)) == first, label = way)
  }
})

test_that("closures of one code, and memoised functions, each give their own results", {
  skip_if_not_installed("memoise")
  make <- function(k) function(data) c(a = get(letters[11]))
  methods <- list(
    one = make(1), two = make(2),
    three = memoise::memoise(make(3)), four = memoise::memoise(make(4))
  )
  out <- new_folder()
  rows <- run_in(out, methods)$replications
  expect_equal(rows$estimate[rows$rep == 1], 1:4)
  expect_equal(run_in(out, methods)$computed, 0)
  swapped <- run_in(out, list(one = methods$two, two = methods$one))$replications
  expect_equal(swapped$estimate[swapped$rep == 1], 2:1)
})

test_that("a closure keeps its dots, even if they are empty, and a missing argument", {
  make <- function(unused, ...) function(data) c(a = sum(1, ...))
  rows <- run_in(new_folder(), list(none = make(), two = make(0, 1, 2)))$replications
  expect_equal(rows$estimate[rows$rep == 1], c(1, 4))
})

test_that("a variable that only one replication reads is tracked, and no other", {
  rare <- draw_sample(list(design = trial), rep = 2)$x[1]
  mine <- function(data) c(a = if (data$x[1] == rare) k else t(0))
  out <- new_folder()
  for (k in 1:2) {
    expect_equal(sum(run_in(out, list(mine = mine), 40)$replications$estimate), k)
  }
  t <- Sys.time()
  expect_equal(run_in(out, list(mine = mine), 41)$computed, 1)
})

test_that("the check calls a function once at the prompt, and leaves no trace", {
  calls <- 0
  mine <- function(data) {
    calls <<- calls + 1
    cat("printed")
    warning("warned")
    setwd(tempdir())
    c(a = stats::runif(1))
  }
  set.seed(1)
  before <- list(.Random.seed, getwd())
  expect_silent(run_in(new_folder(), list(mine = mine), 5))
  expect_identical(list(.Random.seed, getwd()), before)
  expect_equal(calls, 1)
})

test_that("the check leaves the workspace's variables as they were", {
  code <- c(
    "latest <- 'kept'",
    "mine <- function(data) { latest <<- data; made <<- 1; c(a = nrow(latest)) }",
    paste("design <-", deparse1(trial)),
    "study <- run_study(list(design = design), list(mine = mine), reps = 2, threads = 1)",
    "cat(latest, exists('made'), study$replications$estimate, '\\n')"
  )
  printed <- start_session(code, new_folder())$read_all_output_lines()
  expect_equal(trimws(printed[length(printed)]), "kept FALSE 40 40")
})

test_that("a function that does not repeat one of its numbers is not refused", {
  mine <- function(data) c(a = 1, clock = as.numeric(Sys.time()) %% 10)
  out <- new_folder()
  expect_equal(run_in(out, list(mine = mine))$computed, 2)
  expect_warning(again <- run_in(out, list(mine = mine)), "`clock`")
  expect_equal(again$computed, 0)
})

test_that("a method in a file finds the session's libraries", {
  folder <- new_folder()
  dir.create(file.path(folder, "library"))
  writeLines(
    "fit <- function(data) c(a = sum(basename(.libPaths()) == 'library'))",
    file.path(folder, "mine.R")
  )
  count <- function(code) {
    in_session(c(code, "mine <- list(method = 'r', file = 'mine.R')"), folder)[2]
  }
  expect_equal(count(".libPaths(c('library', .libPaths()))"), count(NULL) + 1)
})

test_that("integers of 64 bits cross exactly, without bit64", {
  from_bytes <- function(...) {
    values <- readBin(as.raw(c(...)), "double", 9, endian = "little")
    survlab:::packed_column("x", structure(values, class = "integer64"))
  }
  thousand <- c(232, 3, 0, 0, 0, 0, 0, 0)
  minus_256 <- c(0, rep(255, 7))
  missing <- c(rep(0, 7), 128)
  expect_equal(from_bytes(thousand, minus_256, missing)$values, c(1000, -256, NA))
  largest <- c(rep(255, 7), 127)
  expect_equal(
    unclass(from_bytes(largest, minus_256)$levels),
    c("9223372036854775807", "-256")
  )
})

test_that("a threshold holds for the single-precision numbers of Stata", {
  single <- function(x) readBin(writeBin(x, raw(), size = 4), "double", length(x), size = 4)
  patients <- draw_sample(list(design = trial))
  patients$dose <- structure(single(rep(c(0.1, 0.2, 0.2, 0.3), 10)), format.stata = "%9.0g")
  fit <- fit_method("cox", patients, "time", "event", "x", where = "dose <= 0.2")
  expect_equal(fit$details$rows$used, 30)
})
