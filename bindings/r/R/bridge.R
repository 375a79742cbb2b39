# Calls the program. Its module `bridge` describes the exchange.

find_program <- function() {
  named <- Sys.getenv("SURVLAB")
  if (nzchar(named) && !nzchar(Sys.which(named))) {
    refuse("SURVLAB names `", named, "`, which is not a program")
  }
  own <- system.file("bin", c("survlab.exe", "survlab"), package = "survlab")
  found <- c(Sys.which(named), own, Sys.which("survlab"))
  if (!any(nzchar(found))) {
    refuse(
      "the survlab program was not found; put it on the path, ",
      "or name it with Sys.setenv(SURVLAB = \"/path/to/survlab\")"
    )
  }
  found[nzchar(found)][[1]]
}

refuse <- function(...) {
  stop(errorCondition(paste0(...), class = "survlab_error"))
}

# Gives the reply, with its tables as data frames.
bridge <- function(call, ..., quiet = FALSE) {
  # Paths in the folder serve as keys, and on Windows dirname() changes their
  # separators. So the folder has that spelling from the start.
  folder <- dirname(file.path(tempfile("survlab"), "request.json"))
  # No file under `.cache` counts as a source of a stored fit.
  session <- file.path(folder, ".cache")
  dir.create(session, recursive = TRUE)
  on.exit(unlink(folder, recursive = TRUE))
  request <- list(
    call = call,
    language = "r",
    version = unname(getNamespaceVersion("survlab")),
    live = interactive() && !isTRUE(getOption("knitr.in.progress")),
    ...
  )
  json <- to_json(plain(request, folder, session))
  writeLines(json, file.path(folder, "request.json"), useBytes = TRUE)
  run_program(folder, session, quiet)

  json <- readLines(file.path(folder, "reply.json"), encoding = "UTF-8")
  reply <- jsonlite::parse_json(json, simplifyVector = TRUE)
  if (!is.null(reply$parquet)) {
    reply$parquet <- readBin(reply$parquet, "raw", file.size(reply$parquet))
  }
  c(lapply(reply$tables, unpack), reply[names(reply) != "tables"])
}

run_program <- function(folder, session, quiet) {
  log <- file.path(folder, "log")
  process <- keeping_seed(processx::process$new(
    find_program(), c("bridge", folder),
    stdin = "|", stdout = "|", stderr = log, encoding = "UTF-8",
    windows_hide_window = TRUE,
    env = c(
      "current",
      SURVLAB_SESSION = session,
      SURVLAB_R_HOME = R.home(),
      SURVLAB_R_LIBRARIES = paste(.libPaths(), collapse = "\n"),
      PATH = paste(R.home("bin"), Sys.getenv("PATH"), sep = .Platform$path.sep)
    )
  ))
  # An interrupt leaves by this way, once the program has stored its fits.
  on.exit({
    close(process$get_input_connection())
    stopped <- listen(process, quiet = TRUE)
    if (length(stopped$error) > 0) message("\n", stopped$error)
  })
  heard <- listen(process, quiet)
  for (text in heard$warning) {
    warning(warningCondition(text, class = "survlab_warning"))
  }
  status <- process$get_exit_status()
  if (status != 0) {
    crash <- c(paste("survlab ended with status", status), readLines(log))
    refuse(paste(if (is.null(heard$error)) crash else heard$error, collapse = "\n"))
  }
}

# Shows what the program says until it ends, and gives its other events.
listen <- function(process, quiet) {
  heard <- list()
  while (process$is_incomplete_output()) {
    process$poll_io(answer_workers())
    for (line in process$read_output_lines()) {
      event <- jsonlite::parse_json(line)
      kind <- names(event)
      heard[[kind]] <- c(heard[[kind]], shown_or_kept(kind, event[[1]], quiet))
    }
  }
  # A function that forks here takes over the signal on which wait() relies.
  while (process$is_alive()) process$wait(5)
  heard
}

# Shows a notice, and progress unless the call is `quiet`. Gives any other text.
shown_or_kept <- function(kind, text, quiet) {
  if (kind == "notice" || kind == "say" && !quiet) {
    message(text, appendLF = FALSE)
  }
  if (!kind %in% c("notice", "say")) text
}

# processx names each process with R's random numbers.
keeping_seed <- function(code) {
  global <- globalenv()
  seed <- global$.Random.seed
  on.exit(if (!is.null(seed)) global$.Random.seed <- seed)
  code
}
