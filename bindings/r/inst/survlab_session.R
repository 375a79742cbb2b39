# Defines a function of the R session that called survlab. Each variable that
# the function can see is fetched from that session when it is first read, and
# is then reported as a source of its fits. The package's answer.R replies.

local(envir = new.env(parent = baseenv()), {
  session <- environment()
  name <- Sys.getenv("SURVLAB_FUNCTION")
  folder <- Sys.getenv("SURVLAB_SESSION")
  path <- file.path(folder, name)
  if (!file.exists(path)) {
    stop("it belongs to an R session; call run_study() there again")
  }

  # On Windows a file cannot be opened for a moment after it has been renamed.
  has_arrived <- function(path) {
    file.exists(path) && tryCatch(error = function(error) FALSE, {
      close(suppressWarnings(file(path, "rb")))
      TRUE
    })
  }

  ask <- function(kind, ...) {
    stem <- tempfile("asked", folder)
    saveRDS(list(kind = kind, name = name, ...), stem, compress = FALSE)
    file.rename(stem, paste0(stem, ".question"))
    while (!has_arrived(paste0(stem, ".answer"))) Sys.sleep(0.002)
    on.exit(unlink(paste0(stem, ".answer")))
    answer <- readRDS(paste0(stem, ".answer"))
    if (inherits(answer, "error")) stop(answer)
    answer
  }

  # The names that the code received so far calls, and uses as variables.
  calls <- variables <- character()

  # A package that loads in the midst of a fit must not move its random numbers.
  receive <- function(input) {
    global <- globalenv()
    seed <- global$.Random.seed
    on.exit(if (!is.null(seed)) global$.Random.seed <- seed)
    found <- unserialize(input)
    calls <<- union(calls, found$calls)
    variables <<- union(variables, found$variables)
    lapply(found$packages, loadNamespace)
    value <- unserialize(input, function(at) scopes[[as.integer(at)]])
    list(value = value, digest = found$digest)
  }

  # The digests of what has been read, by label. R also reads a variable `t` on
  # its way to the function t(), which counts only once some code uses it.
  unreported <- passed_over <- character()

  receive_file <- function(path) {
    input <- file(path, "rb")
    on.exit(close(input))
    receive(input)
  }

  # The values that were supplied in one piece, by label.
  together <- list()

  fetch <- function(label) {
    received <- receive_file(ask("value", label = label))
    read <- c(passed_over, structure(received$digest, names = label))
    names <- vapply(about$variables[names(read)], `[[`, "", "name")
    is_passed <- names %in% setdiff(calls, variables)
    is_passed[length(read)] <- is_passed[length(read)] && !is.function(received$value)
    passed_over <<- read[is_passed]
    unreported <<- c(unreported, read[!is_passed])
    if (label %in% names(together)) together[[label]] else received$value
  }

  # worker.R calls the next four functions.
  session$report <- function() {
    on.exit(unreported <<- character())
    c(names(unreported), unname(unreported))
  }
  session$digests <- function(labels) {
    unname(ask("digests", labels = labels))
  }
  session$call <- function(data, seed, arguments) {
    ask("call", data = data, seed = seed, arguments = arguments)
  }
  session$supply <- function() {
    rest <- ask("rest")
    lapply(rest$packages, requireNamespace, quietly = TRUE)
    options(rest$options)
    do.call(Sys.setenv, rest$environment)
    together <<- receive_file(rest$together)$value
    Map(offer, about$variables[names(together)], names(together))
    file.create(paste0(path, ".supplied"))
    NULL
  }

  input <- file(path, "rb")
  about <- unserialize(input)
  setwd(about$folder)
  .libPaths(about$libraries)
  lapply(about$sources, function(source) {
    pkgload::load_all(source, quiet = TRUE, helpers = FALSE)
  })
  suppressMessages(lapply(rev(about$attached), require, character.only = TRUE, quietly = TRUE))
  options(about$options)
  options(survlab.session = session)
  suppressWarnings({
    do.call(RNGkind, as.list(about$generators))
    Map(Sys.setlocale, names(about$locales), about$locales)
  })

  # The closure's environments. Only a call can give one its `...`.
  with_dots <- function(...) environment()
  scopes <- replicate(about$depth, new.env(), simplify = FALSE)
  frozen <- receive(input)$value
  close(input)
  furnish <- function(scope, parent, dots) {
    parent.env(scope) <- parent
    if (!is.null(dots)) {
      assign("...", do.call(with_dots, dots, quote = TRUE)[["..."]], scope)
    }
  }
  Map(furnish, scopes, c(scopes, list(frozen$outermost))[-1], frozen$dots)

  offer <- function(variable, label) {
    force(label)
    home <- variable$home
    env <- if (is.character(home)) {
      asNamespace(home)$.__S3MethodsTable__.
    } else {
      c(globalenv(), scopes)[[home + 1]]
    }
    delayedAssign(variable$name, fetch(label), assign.env = env)
  }
  Map(offer, about$variables, names(about$variables))
  # S4 classes and methods take effect only once they are cached.
  if (length(ls(globalenv(), all.names = TRUE, pattern = "^[.]__[CT]__")) > 0) {
    methods::cacheMetaData(globalenv())
  }
  if (file.exists(paste0(path, ".supplied"))) session$supply()
  assign(name, frozen$fun, globalenv())
})
