# Answers the questions of workers while the program runs.
#
# A worker leaves a question beside its function's file, and waits for a file of
# the same name that ends in `answer`.

# The milliseconds between looks for a question: soon after the last, since they
# come in runs, and seldom in a long study.
waits <- c(least = 2, most = 100)
answering <- list2env(list(last = 0))

# The digest that a variable had before our own call changed it, by its label
# and its digest since. A cache that the call filled makes no fit stale.
own_changes <- new.env()

# Answers all that is asked, and gives the milliseconds to wait for more.
answer_workers <- function() {
  paths <- as.character(names(offered_functions))
  rm(list = paths[!file.exists(paths)], envir = offered_functions)
  for (folder in unique(dirname(paths))) {
    questions <- list.files(folder, "[.]question$", full.names = TRUE)
    for (path in Filter(can_open, questions)) {
      answer_question(path)
      answering$last <- proc.time()[["elapsed"]]
    }
  }
  idle <- 1000 * (proc.time()[["elapsed"]] - answering$last)
  as.integer(min(max(idle / 20, waits[["least"]]), waits[["most"]]))
}

# On Windows a file cannot be opened for a moment after it has been renamed.
can_open <- function(path) {
  tryCatch(error = function(error) FALSE, {
    close(suppressWarnings(file(path, "rb")))
    TRUE
  })
}

answer_question <- function(path) {
  question <- readRDS(path)
  unlink(path)
  offered <- offered_functions[[file.path(dirname(path), question$name)]]
  answer <- tryCatch(error = as_plain_error, switch(question$kind,
    value = file_of_variable(offered, question$label, dirname(path)),
    digests = vapply(question$labels, digest_of_variable, "", offered),
    call = call_quietly(offered, question),
    rest = c(rest_of_session(), together = file_of_all_sent(offered, dirname(path)))
  ))
  saveRDS(answer, unfinished <- paste0(path, "~"), compress = FALSE)
  file.rename(unfinished, sub("question$", "answer", path))
}

as_plain_error <- function(error) {
  simpleError(conditionMessage(error))
}

value_of_variable <- function(offered, label) {
  variable <- offered$variables[[label]]
  home <- variable$home
  if (is.character(home)) {
    return(asNamespace(home)$.__S3MethodsTable__.[[variable$name]])
  }
  get(variable$name, if (home == 0) globalenv() else offered$scopes[[home]])
}

inspect_variable <- function(offered, label) {
  found <- inspect_value(value_of_variable(offered, label), offered$scopes)
  earlier <- own_changes[[paste(found$digest, label)]]
  if (!is.null(earlier)) found$digest <- earlier
  found
}

# A variable that has been sent keeps its value for the rest of the run.
digest_of_variable <- function(label, offered) {
  label <- utf8(label)
  if (!is.null(offered$sent[[label]])) {
    return(offered$sent[[label]]$digest)
  }
  if (is.null(offered$variables[[label]])) {
    return("absent")
  }
  tryCatch(inspect_variable(offered, label)$digest, error = function(error) "absent")
}

file_of_variable <- function(offered, label, folder) {
  if (is.null(offered$sent[[label]])) {
    found <- inspect_variable(offered, label)
    output <- file(path <- tempfile("value", folder), "wb")
    on.exit(close(output))
    send_value(value_of_variable(offered, label), found, offered$scopes, output)
    offered$sent[[label]] <- list(path = path, digest = found$digest)
  }
  offered$sent[[label]]$path
}

# Variables that share an environment keep it only if they are written together.
file_of_all_sent <- function(offered, folder) {
  if (is.null(offered$together)) {
    labels <- stats::setNames(nm = as.character(names(offered$sent)))
    values <- lapply(labels, value_of_variable, offered = offered)
    output <- file(path <- tempfile("values", folder), "wb")
    on.exit(close(output))
    send_value(values, inspect_value(values, offered$scopes), offered$scopes, output)
    offered$together <- path
  }
  offered$together
}

# Calls the function as a worker does, and shows nothing of it.
call_quietly <- function(offered, question) {
  folder <- getwd()
  settings <- options()
  restore_workspace <- workspace_restorer()
  on.exit({
    restore_workspace()
    setwd(folder)
    changed <- !mapply(identical, settings, options()[names(settings)])
    options(settings[changed])
    remember_own_changes(offered)
  })
  # From 2 on, R makes an error of a warning, which the function may catch.
  muffle <- function(warning) {
    if (getOption("warn") < 2) tryInvokeRestart("muffleWarning")
  }
  result <- NULL
  utils::capture.output(withCallingHandlers(
    result <- suppressMessages(call_with_seed(
      offered$fun, question$data, question$seed,
      arguments = question$arguments
    )),
    warning = muffle
  ))
  result
}

# Gives a function that undoes assignments to the workspace, such as the
# `dd <<- datadist(data)` that rms needs, which would replace the user's own `dd`.
workspace_restorer <- function() {
  global <- globalenv()
  variables <- function() {
    names <- setdiff(names(global), ".Random.seed")
    Filter(function(name) !bindingIsActive(name, global), names)
  }
  before <- lapply(stats::setNames(nm = variables()), binding_of, env = global)
  function() {
    rm(list = setdiff(variables(), names(before)), envir = global)
    is_kept <- function(name, value) {
      exists(name, global, inherits = FALSE) && identical(binding_of(name, global), value)
    }
    list2env(before[!as.logical(Map(is_kept, names(before), before))], global)
  }
}

remember_own_changes <- function(offered) {
  for (label in names(offered$sent)) {
    value <- tryCatch(value_of_variable(offered, label), error = identity)
    now <- inspect_value(value, offered$scopes)$digest
    if (now != offered$sent[[label]]$digest) {
      own_changes[[paste(now, label)]] <- offered$sent[[label]]$digest
    }
  }
}

# What a worker takes over only if its function gives other numbers without it.
rest_of_session <- function() {
  is_own <- function(value) {
    is.environment(value) || identical(environment(value), globalenv())
  }
  environment <- Sys.getenv()
  of_process <- c("PATH", "TMPDIR", "TEMP", "TMP", "R_SESSION_TMPDIR", "SURVLAB_SESSION")
  list(
    packages = loadedNamespaces(),
    options = Filter(function(value) !is.null(value) && is_own(value), options()),
    environment = as.list(environment[!names(environment) %in% of_process])
  )
}
