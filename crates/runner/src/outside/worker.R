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

field <- function(name, texts = character(), numbers = numeric()) {
  list(name = name, texts = texts, numbers = numbers)
}

# Connections are opened for each message, since user code may close them all.
receive <- function() {
  input <- file("/dev/fd/3", "rb", raw = TRUE)
  on.exit(close(input))
  header <- readBin(input, "integer", 3, endian = "little")
  if (length(header) < 3) {
    quit("no")
  }
  number <<- header[1]
  header <- header[-1]
  counts <- readBin(input, "integer", 2 * header[1], endian = "little")
  dim(counts) <- c(2, header[1])
  starts <- cumsum(c(1, counts[1, ] + 1))
  text <- readBin(input, "raw", header[2])
  words <- readBin(text, "character", starts[header[1] + 1] - 1)
  lapply(seq_len(header[1]), function(at) {
    field(
      words[starts[at]],
      words[starts[at] + seq_len(counts[1, at])],
      readBin(input, "double", counts[2, at], endian = "little")
    )
  })
}

send <- function(fields) {
  words <- unlist(lapply(fields, function(it) c(it$name, it$texts)))
  native <- !validUTF8(words)
  words[native] <- enc2utf8(words[native])
  text <- writeBin(words, raw(), useBytes = TRUE)
  counts <- lapply(fields, function(it) lengths(it[c("texts", "numbers")]))
  counts <- unlist(counts, use.names = FALSE)
  header <- c(number, length(fields), length(text), counts)
  numbers <- as.double(unlist(lapply(fields, function(it) it$numbers)))
  flush(stdout())
  output <- file("/dev/fd/4", "wb", raw = TRUE)
  on.exit(close(output))
  writeBin(header, output, endian = "little")
  writeBin(text, output)
  writeBin(numbers, output, endian = "little")
}

as_data_frame <- function(table) {
  rows <- length(table$numbers) %/% max(1L, length(table$texts))
  columns <- lapply(seq_along(table$texts), function(at) {
    table$numbers[(at - 1L) * rows + seq_len(rows)]
  })
  attributes(columns) <- list(
    names = table$texts,
    class = "data.frame",
    row.names = .set_row_names(rows)
  )
  columns
}

as_argument <- function(it) {
  if (length(it$numbers) == 0) {
    return(it$texts)
  }
  if (length(it$texts) == 0) it$numbers else it$numbers == 1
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
  result <- result[lengths(result) > 0]
  names <- if (is.null(names(result))) "" else names(result)
  if (length(result) > 0) Map(as_field, names, result, USE.NAMES = FALSE)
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
  known <- Filter(is.function, as.list(globalenv(), sorted = TRUE))
  if (is.null(known[[name]])) {
    stop("the file has no such function; it defines ", listing(names(known)))
  }
  known[[name]]
}

listing <- function(names) {
  if (length(names) == 0) "none" else paste0("`", names, "`", collapse = ", ")
}

# The call names its data instead of holding them: models keep and print calls.
call_function <- function(user, request) {
  scope <- list(fit = user)
  first <- list()
  named <- list()
  for (it in request[-1]) {
    if (it$name == "") {
      scope$data <- as_data_frame(it)
      first <- list(quote(data))
    } else if (it$name %in% request[[1]]$texts) {
      scope[[it$name]] <- as_data_frame(it)
      named[[it$name]] <- as.name(it$name)
    } else {
      named[[it$name]] <- as_argument(it)
    }
  }
  call <- as.call(c(quote(fit), first, named))
  use_seed(request[[1]]$numbers)
  as_fields(eval(call, scope, globalenv()))
}

serve <- function(user, request) {
  if (request[[1]]$name == "call") {
    return(call_function(user, request))
  }
  list(field("versions", spy$versions_of(request[[1]]$texts)))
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
  send(c(
    list(status, field("warnings", warnings), field("read", used$paths)),
    list(field("software", used$names), field("versions", used$versions)),
    fields
  ))
}

user <- NULL
generators <- NULL
tryCatch(
  {
    answer({
      user <- load_function(
        Sys.getenv("SURVLAB_FILE"),
        Sys.getenv("SURVLAB_FUNCTION")
      )
      generators <- RNGkind()
      list(
        field("parameters", as.character(names(formals(user)))),
        field("made", spy$end_loading())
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
