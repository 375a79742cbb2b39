# Loads a user's R file, and calls its function for each request from survlab.
# message.rs has the format of requests and replies. This needs only base R.

# `--vanilla` skips profile.R.
spy <- getOption("survlab.usage")
if (is.null(spy)) {
  spy <- new.env(parent = baseenv())
  source(file.path(dirname(commandArgs(TRUE)), "usage.R"), spy)
}
options(survlab.usage = NULL)
process <- Sys.getpid()
# The number of the request in hand.
number <- 0L

# The port on which survlab listens, and the secret that proves us its worker.
invitation <- strsplit(Sys.getenv("SURVLAB_LINK"), " ", fixed = TRUE)[[1]]
Sys.unsetenv("SURVLAB_LINK")

# A worker may wait long for its next request, and 31 days is the longest wait
# that R promises. R 4.0 cannot yet ask that small writes go out at once.
connect <- function() {
  settings <- list(
    "127.0.0.1", as.integer(invitation[1]),
    blocking = TRUE, open = "r+b", timeout = 31L * 24L * 60L * 60L
  )
  if ("options" %in% names(formals(socketConnection))) {
    settings$options <- "no-delay"
  }
  connection <- do.call(socketConnection, settings)
  writeBin(charToRaw(invitation[2]), connection)
  connection
}
link <- connect()

# The user's code may close all connections, and open another of that number.
is_linked <- function() {
  any(getAllConnections() == as.integer(link)) &&
    identical(attr(getConnection(link), "conn_id"), attr(link, "conn_id"))
}

# A reply is its fields end to end, in one flat list.
field <- function(name, texts = character(), numbers = numeric()) {
  list(name, texts, numbers)
}

# Gives a request's kind, its texts and numbers, and the arguments of a call.
receive <- function() {
  input <- link
  header <- readBin(input, "integer", 3L, endian = "little")
  if (length(header) < 3) {
    quit("no")
  }
  number <<- header[1]
  counts <- readBin(input, "integer", 2L * header[2], endian = "little")
  sizes <- counts[c(TRUE, FALSE)]
  counts <- counts[c(FALSE, TRUE)]
  starts <- cumsum(c(1L, sizes + 1L))
  text <- readBin(input, "raw", header[3])
  words <- readBin(text, "character", header[2] + sum(sizes))
  request <- list(
    kind = words[1],
    texts = words[1L + seq_len(sizes[1])],
    numbers = readBin(input, "double", counts[1], endian = "little"),
    arguments = list()
  )
  for (at in seq_len(header[2])[-1]) {
    name <- words[starts[at]]
    texts <- words[starts[at] + seq_len(sizes[at])]
    read <- if (any(name == request$texts)) read_data_frame else read_argument
    if (nzchar(name)) {
      request$arguments[[name]] <- read(input, texts, counts[at])
    } else {
      request$data <- read(input, texts, counts[at])
    }
  }
  request
}

send <- function(fields) {
  words <- unlist(fields[c(TRUE, TRUE, FALSE)], FALSE, FALSE)
  native <- !validUTF8(words)
  if (any(native)) words[native] <- enc2utf8(words[native])
  text <- writeBin(words, raw(), useBytes = TRUE)
  counts <- lengths(fields, FALSE)[c(FALSE, TRUE, TRUE)]
  header <- c(number, length(fields) %/% 3L, length(text), counts)
  numbers <- as.double(unlist(fields[c(FALSE, FALSE, TRUE)], FALSE, FALSE))
  flush.connection(stdout())
  if (!is_linked()) {
    link <<- connect()
  }
  header <- writeBin(header, raw(), endian = "little")
  writeBin(c(header, text, writeBin(numbers, raw(), endian = "little")), link)
}

read_data_frame <- function(input, names, count) {
  rows <- count %/% max(1L, length(names))
  columns <- vector("list", length(names))
  for (at in seq_along(names)) {
    columns[[at]] <- readBin(input, "double", rows, endian = "little")
  }
  # A factor's name is followed by its levels.
  for (at in grep("\037", names, fixed = TRUE)) {
    words <- strsplit(names[at], "\037", fixed = TRUE)[[1]]
    columns[[at]] <- factor(words[-1][columns[[at]]], words[-1])
    names[at] <- words[1]
  }
  attributes(columns) <- list(
    names = names,
    class = "data.frame",
    row.names = .set_row_names(rows)
  )
  columns
}

read_argument <- function(input, texts, count) {
  if (count == 0) {
    return(texts)
  }
  numbers <- readBin(input, "double", count, endian = "little")
  if (length(texts) == 0) numbers else numbers == 1
}

as_field <- function(name, value) {
  value <- drop(unlist(value))
  if (is.character(value) || is.factor(value)) {
    return(field(name, as.character(value)))
  }
  if (!is.numeric(value) && !is.logical(value)) {
    stop(
      "`", name, "` in the result is not numbers; ",
      "return named numbers, or a list with `estimate`"
    )
  }
  labels <- if (name != "predictions") names(value)
  field(name, as.character(labels), as.double(value))
}

# Parts may be rows or columns. A lone column, as from solve(), is estimates.
from_matrix <- function(result) {
  if ("estimate" %in% rownames(result)) {
    result <- t(result)
  }
  parts <- c("estimate", "p_value", "predictions")
  is_column <- ncol(result) == 1 && !is.null(rownames(result))
  if (is_column && !any(colnames(result) %in% parts)) {
    colnames(result) <- "estimate"
  }
  as.data.frame(result)
}

as_fields <- function(result) {
  if (inherits(result, "try-error")) {
    result <- attr(result, "condition")
  }
  if (inherits(result, "error")) {
    stop(result)
  }
  if (is.matrix(result)) {
    result <- from_matrix(result)
  }
  rows <- attr(result, "row.names")
  result <- as.list(result)
  if (is.character(rows) && is.null(result[["name"]])) {
    result$name <- rows
  }
  names <- c(names(result), character(length(result)))
  fields <- vector("list", length(result))
  for (at in seq_along(result)[lengths(result) > 0]) {
    fields[[at]] <- as_field(names[at], result[[at]])
  }
  unlist(fields, FALSE, FALSE)
}

# Each method's fields follow one with its label, any error, and their count.
several_as_fields <- function(results) {
  if (inherits(results, c("try-error", "error"))) {
    as_fields(results)
  }
  if (is.matrix(results)) {
    results <- lapply(asplit(results, 1), c)
  } else if (is.data.frame(results) && !is.null(results[["method"]])) {
    results <- split(results[names(results) != "method"], results[["method"]])
  }
  one_method <- function(label) {
    fields <- tryCatch(as_fields(results[[label]]), error = identity)
    if (inherits(fields, "error")) {
      return(field(label, conditionMessage(fields), 0))
    }
    c(field(label, character(), length(fields) %/% 3L), fields)
  }
  unlist(lapply(setdiff(names(results), ""), one_method), FALSE, FALSE)
}

# Each call starts with the generators that the file chose, whatever the last
# call did. Choosing R's old sampler gives a warning.
use_seed <- function(seed) {
  if (!identical(RNGkind(), generators)) {
    suppressWarnings(RNGkind(generators[1], generators[2], generators[3]))
  }
  set.seed(seed)
}

load_function <- function(path, name) {
  setwd(dirname(path))
  set.seed(0)
  # As source() does, but that stumbles on a byte order mark.
  lines <- readLines(basename(path), warn = FALSE)
  mark <- rawToChar(as.raw(c(0xef, 0xbb, 0xbf)))
  lines <- sub(paste0("^", mark), "", lines, useBytes = TRUE)
  Encoding(lines) <- "unknown"
  eval(parse(text = c(lines, ""), srcfile = basename(path)), globalenv())
  user <- get0(name, globalenv(), mode = "function", inherits = FALSE)
  if (is.null(user)) {
    known <- Filter(is.function, as.list(globalenv(), sorted = TRUE))
    stop("the file has no such function; it defines ", listing(names(known)))
  }
  user
}

listing <- function(names) {
  if (length(names) == 0) "none" else paste0("`", names, "`", collapse = ", ")
}

# The call names its data instead of holding them: models keep and print calls.
call_function <- function(user, request) {
  seed <- request$numbers[1]
  is_for_the_prompt <- request$numbers[2] == 1
  if (is_for_the_prompt) {
    return(session$call(request$data, seed, request$arguments))
  }
  scope <- list(fit = user)
  scope$data <- request$data
  named <- request$arguments
  for (name in request$texts[nzchar(request$texts)]) {
    scope[[name]] <- named[[name]]
    named[[name]] <- as.name(name)
  }
  first <- if (!is.null(request$data)) list(quote(data))
  call <- as.call(c(quote(fit), first, named))
  use_seed(seed)
  eval(call, scope, globalenv())
}

serve <- function(user, request) {
  switch(request$kind,
    call = as_fields(call_function(user, request)),
    several = several_as_fields(call_function(user, request)),
    versions = field("versions", spy$versions_of(request$texts)),
    digests = field(
      "digests",
      if (length(request$texts) > 0) session$digests(request$texts)
    ),
    supply = session$supply()
  )
}

# Evaluates `work`, which gives fields, and sends them with how it went.
answer <- function(work) {
  warnings <- character()
  status <- field("ok")
  # From 2 on, R makes an error of a warning, which the function may catch.
  keep <- function(condition) {
    level <- getOption("warn")
    if (level < 2) {
      warnings <<- union(warnings, if (level >= 0) conditionMessage(condition))
      tryInvokeRestart("muffleWarning")
    }
  }
  fail <- function(condition) {
    missing <- inherits(condition, "packageNotFoundError")
    reason <- as.character(conditionMessage(condition))
    status <<- field(if (missing) "missing" else "error", reason)
    NULL
  }
  fields <- tryCatch(withCallingHandlers(work, warning = keep), error = fail)
  # A forked child that comes back here must not answer too.
  if (Sys.getpid() != process) {
    tools::pskill(Sys.getpid(), tools::SIGKILL)
  }
  used <- spy$usage()
  variables <- if (length(session$unreported) > 0) session$report()
  # `about` is four fields, spelt out since this runs for every call.
  about <- list(
    "warnings", warnings, NULL, "read", used$paths, NULL,
    "software", used$software, NULL, "variables", variables, NULL
  )
  send(c(status, about, fields))
}

user <- NULL
generators <- NULL
# The link to the R session that the function comes from, if it does.
session <- NULL
tryCatch(
  {
    answer({
      user <- load_function(
        Sys.getenv("SURVLAB_FILE"),
        Sys.getenv("SURVLAB_FUNCTION")
      )
      generators <- RNGkind()
      session <- getOption("survlab.session")
      c(
        field("parameters", as.character(names(formals(user)))),
        field("made", spy$end_loading()),
        field("session", session$name)
      )
    })
    repeat {
      request <- receive()
      answer(serve(user, request))
    }
  },
  # As a shell reports SIGINT.
  interrupt = function(condition) quit("no", 130)
)
