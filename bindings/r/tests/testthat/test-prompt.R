config <- list(design = modifyList(trial, list(n = c(20, 30), horizon = 1)))

run <- function(config, methods, reps = 2, ...) {
  run_study(config, methods, reps, tempfile(), threads = 1, quiet = TRUE, ...)
}

test_that("replay raises the first failure at the prompt, with the worker's numbers", {
  draws <- function(data, horizon, seed, shift) {
    if (nrow(data) == 30 && stats::runif(1) < 0.5) stop("unlucky ", stats::runif(1))
    c(a = stats::runif(1) + data$x[1] + horizon + shift + seed %% 7)
  }
  methods <- list(other = function(data) c(a = 0), mine = list(draws, arguments = list(shift = 2)))
  study <- run(config, c(methods, "cox"), 8, seed = 5)
  rows <- study$replications[study$replications$method == "mine", ]
  set.seed(1)
  state <- .Random.seed
  first <- rows$message[rows$status == "failed"][1]
  expect_message(expect_error(replay(study), first, fixed = TRUE), "mine in scenario 2")
  expect_identical(.Random.seed, state)
  quietly <- function(...) suppressMessages(replay(...))
  expect_identical(quietly(study, "mine", list(n = 20), 3), c(a = rows$estimate[3]))
  by_config <- quietly(config, "mine", 1, 3, methods = methods, seed = 5)
  expect_identical(by_config, c(a = rows$estimate[3]))
  expect_equal(quietly(study, fun = function(data, shift) nrow(data)), 30)
  expect_error(replay(study, scenario = 1), "no such fit failed")
  expect_message(built_in <- replay(study, "cox", 1, 1), "to the last bit")
  expect_output(print(built_in), "log_hr:treatment")
})

test_that("replay calls a function from a file at each look", {
  file <- file.path(new_folder(), "count.R")
  writeLines("fit <- function(data) c(events = sum(data$event))", file)
  looks <- list(design = c(trial, accrual = 1, list(looks = list(events = c(10, 20)))))
  methods <- list(mine = list(method = "r", file = file))
  counts <- suppressMessages(replay(looks, rep = 1, methods = methods))
  expect_equal(unname(unlist(counts)), c(10, 20))
})

test_that("replay gives a cohort's factor as a worker gets it", {
  cohort <- data.frame(risk = factor(rep(c("low", "high", "high"), 10), c("low", "high")))
  design <- list(family = "trial", n = 30, baseline = ~ exponential(1), cohort = cohort)
  mine <- function(data) c(high = sum(data$risk == "high") + nlevels(data$risk) / 10)
  study <- run(list(design = design), list(mine = mine), 1)
  expect_equal(suppressMessages(replay(study, rep = 1)), c(high = study$replications$estimate))
})

test_that("a study that solves for n is replayed at the value that it found", {
  goal <- list(measure = "mean", estimand = "size", target = 37, between = c(10, 100))
  solving <- list(design = trial[names(trial) != "n"], solve = list(n = goal))
  study <- run(solving, list(mine = function(data) c(size = nrow(data))))
  expect_equal(suppressMessages(replay(study, rep = 1)), c(size = study$solved$value))
  expect_error(replay(solving, rep = 1, methods = "cox", out = tempfile()), "not solved yet")
})

test_that("a bare name can be the reference of a labelled method", {
  study <- run(config, list("cox", w = list(method = "aft", reference = "cox")))
  expect_equal(unique(study$summary$method), c("cox", "w"))
  expect_true(any(!is.na(study$summary$paired_difference)))
  expect_equal(glance(study)$computed, 8)
})

test_that("a check has the truths, and names a function by its label", {
  effect <- list(design = c(trial, effect = ~ -0.5 * treatment))
  methods <- list("cox", mine = function(data) c(a = 1))
  check <- check_study(effect, methods)
  expect_equal(check$tables[["True values"]][["log_hr:treatment"]], -0.5)
  study <- run(effect, methods)
  expect_no_match(c(check$text, study$text, study$html), "f_[0-9a-f]{8}|survlab_session|--threads")
})

test_that("generators that differ between scenarios are numbered", {
  scenario <- function(value) list(generator = function(n) data.frame(x = rep(value, n)))
  drawn <- list(design = list(family = "custom", n = 3), scenarios = lapply(c(5, 7), scenario))
  rows <- run(drawn, list(mine = function(data) c(x = data$x[1])), 1)$replications
  expect_equal(rows$generator.function[order(rows$estimate)], paste("generator", 1:2))
})

test_that("messages speak R", {
  said <- function(code) tryCatch(code, survlab_error = conditionMessage)
  expect_match(
    said(check_study(list(design = c(trial, effect = "log(0.7")), "cox")),
    "^in design\\$effect, which is \"log\\(0.7\": [^\n]*$"
  )
  expect_match(said(run("case1", list(a = list("sup", stat = 1)))), "^in methods\\$a\\$stat: ")
  expect_match(said(run(config, NULL)), "as in `methods = \"cox\"`$")
  expect_match(said(draw_sample(config, 7)), "give `scenario =` .* `check_study\\(\\)`")
  data <- data.frame(time = c(-1, 1:5), event = 1, x = 1:6)
  expect_match(said(fit_method("cox", data, covariates = "x")), "`where = \"time >= 0\"`")
})

test_that("a study without `out` says where its files are, even if it is quiet", {
  home <- setwd(new_folder())
  on.exit(setwd(home))
  place <- file.path(getwd(), "results", "study")
  expect_message(study <- run_study(config, "cox", 2, quiet = TRUE), place, fixed = TRUE)
  expect_output(print(study), place, fixed = TRUE)
  expect_silent(more <- update(study, reps = 3))
  expect_equal(c(more$computed, more$reused), c(2, 4))
})

test_that("the installed help has every key that the program lists", {
  help <- tools::Rd_db("survlab")[c("survlab_designs.Rd", "survlab_methods.Rd")]
  text <- paste(unlist(lapply(help, as.character)), collapse = "")
  keys <- c(list_methods("trial")$key, list_methods("cox")$key, list_methods()$method)
  keys <- sub(".*[.]", "", keys[!is.na(keys)])
  expect_true(all(c("events", "ties", "log-rank") %in% keys))
  expect_true(all(vapply(keys, grepl, TRUE, text, fixed = TRUE)))
  expect_output(print(list_methods("cox")), "ties +The approximation to the partial likelihood")
  expect_error(list_methods("cocks"), "no family or method")
})

test_that("anyone's results are summarised, again and again into one folder", {
  results <- data.frame(i = 1:4, b = c(1, 2, 3, 6), s = 1)
  out <- new_folder()
  for (truth in 1:2) {
    table <- summary(summarise_results(results, "b", "i", se = "s", truth = truth, out = out))
    expect_equal(table$value[table$measure == "bias"], 3 - truth)
  }
  expect_gt(length(summarise_results(results, "b", "i", se = "s", truth = 1)$plots), 0)
})

test_that("every plot is drawn with lines and text", {
  study <- run(config, c("cox", "kaplan-meier"), 5)
  path <- tempfile(fileext = ".pdf")
  grDevices::pdf(path, compress = FALSE, useKerning = FALSE)
  expect_silent(plot(study, names(study$plots)))
  grDevices::dev.off()
  drawn <- readLines(path, warn = FALSE)
  has <- function(text) any(grepl(text, drawn, fixed = TRUE, useBytes = TRUE))
  expect_true(has("(Bias of log_hr:treatment)"))
  expect_false(has("/Subtype /Image"))
  square <- survlab:::path_points("M1 2m-1-1h2v2H0z")
  expect_equal(square[-(1:3), ], cbind(c(0, 2, 2, 0, 0), c(1, 1, 3, 3, 1)))
})

test_that("a knitted study has tables and vector plots", {
  skip_if_not_installed("knitr")
  home <- setwd(new_folder())
  on.exit(setwd(home))
  study <- run(config, "cox")
  chunks <- c("```{r}", "study", "plot(study)", "for (at in 2) plot(study, at)", "```")
  page <- knitr::knit(text = chunks, envir = environment(), quiet = TRUE)
  expect_match(page, "\n\\| estimand")
  expect_match(page, "\\.svg.*\\.png")
  expect_length(list.files("figure", "svg$"), 1)
})
