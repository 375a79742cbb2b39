trial <- list(
  family = "trial", n = 40, baseline = ~ exponential(1), covariates = list(x = ~ normal(0, 1))
)

command <- function(...) {
  processx::run(survlab:::find_program(), c(...))$stdout
}

new_folder <- function() {
  folder <- tempfile()
  dir.create(folder)
  folder
}

# Starts a new R process on `code`, in `folder`.
start_session <- function(code, folder) {
  writeLines(c("library(survlab)", code), file.path(folder, "session.R"))
  processx::process$new(
    file.path(R.home("bin"), "Rscript"), "session.R",
    wd = folder, stdout = "|", stderr = "2>&1", env = c("current", R_TESTS = "")
  )
}

# Runs `code`, which defines `mine`, and then a study of it, in a new process.
# Gives the number of fits computed and the first estimate.
in_session <- function(code, folder) {
  process <- start_session(c(
    code,
    paste("design <-", deparse1(trial)),
    "study <- run_study(list(design = design), list(mine = mine), reps = 2, threads = 1)",
    "rows <- study$replications",
    "if (any(rows$status != 'ok')) stop(rows$message[1])",
    "cat(study$computed, rows$estimate[rows$estimand == 'a'][1], '\\n')"
  ), folder)
  printed <- process$read_all_output_lines()
  process$wait()
  if (process$get_exit_status() != 0) stop(paste(printed, collapse = "\n"))
  scan(text = printed[length(printed)], quiet = TRUE)
}

# The digest of the value of `code`, as it is tracked for a variable.
digest_of <- function(code, keep = FALSE) {
  env <- new.env(parent = globalenv())
  value <- eval(parse(text = code, keep.source = keep), env)
  survlab:::inspect_value(value, scopes = list(env))$digest
}

# Runs each way in one new session, with K = 1, 2 and 2 again. For each it gives
# the three estimates and the fits that the last run computed, or "refused".
try_ways <- function(ways) {
  design <- list(family = "trial", n = 20, baseline = "exponential(1)")
  script <- bquote(local({
    root <- getwd()
    for (way in .(ways)) {
      rm(list = ls(globalenv(), all.names = TRUE), envir = globalenv())
      dir.create(folder <- tempfile(tmpdir = root))
      mine <- eval(quote(function(data) c(a = value())), globalenv())
      run <- function(k) {
        if (!is.na(k)) {
          setwd(folder)
          eval(parse(text = gsub("\\bK\\b", k, way)), globalenv())
        }
        study <- run_study(
          list(design = .(design)), list(mine = mine),
          reps = 2, out = file.path(folder, "out"), threads = 1, quiet = TRUE
        )
        c(unique(study$replications$estimate), study$computed)
      }
      outcome <- tryCatch(
        paste(c(run(1)[1], run(2)[1], run(NA)), collapse = " "),
        survlab_error = function(error) {
          is_refusal <- grepl("at the prompt, and", conditionMessage(error))
          if (is_refusal) "refused" else conditionMessage(error)
        }
      )
      cat("\noutcome:", gsub("\n", " ", outcome), "\n")
    }
  }))
  process <- start_session(deparse(script), new_folder())
  printed <- process$read_all_output_lines()
  outcomes <- trimws(sub("^outcome:", "", grep("^outcome:", printed, value = TRUE)))
  if (length(outcomes) < length(ways)) stop(paste(printed, collapse = "\n"))
  stats::setNames(outcomes, names(ways))
}

expect_outcomes <- function(ways, outcome) {
  expected <- stats::setNames(rep(outcome, length(ways)), names(ways))
  testthat::expect_identical(try_ways(ways), expected)
}

run_in <- function(out, methods, reps = 2) {
  survlab::run_study(list(design = trial), methods, reps, out, threads = 1, quiet = TRUE)
}
