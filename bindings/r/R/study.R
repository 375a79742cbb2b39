run_study <- function(config, methods = NULL, reps = NULL, out = NULL, ...,
                      quiet = FALSE) {
  options <- as_options(reps = reps, out = out, ...)
  reply <- on_study("run_study", config, methods, options, quiet)
  study <- list2env(reply[names(reply) != "parquet"], parent = emptyenv())
  delay_replications(study, reply$parquet)
  structure(study, class = c("survlab_study", "survlab_result"))
}

draw_sample <- function(config, scenario = 1, rep = 1, ...) {
  options <- as_options(scenario = scenario, rep = rep, ...)
  on_study("draw_sample", config, NULL, options, quiet = FALSE)$sample
}

on_study <- function(call, config, methods, options, quiet) {
  bridge(
    call,
    config = if (is.character(config)) path.expand(config) else config,
    methods = methods,
    language = "r",
    loader = system.file("survlab_session.R", package = "survlab"),
    options = options,
    quiet = quiet
  )
}

# The study keeps the file's bytes, since a later run may replace the file.
delay_replications <- function(study, parquet) {
  force(parquet)
  delayedAssign("replications", bridge("unpack", file = parquet)$table, assign.env = study)
}

summary.survlab_study <- function(object, ...) {
  object$summary
}
