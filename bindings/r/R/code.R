# R's code as the text of the program's formulas.

# The calls that mean the same in R and in the program, by their arguments.
shared_calls <- list(
  c(
    "(", "-", "!", "abs", "sqrt", "exp", "expm1", "log", "log2", "log10",
    "log1p", "sin", "cos", "tan", "atan", "tanh", "trunc", "floor", "ceiling",
    "round", "sign", "plogis", "qlogis", "pnorm", "qnorm", "is.na"
  ),
  c(
    "+", "-", "*", "/", "^", "%%", "%/%", "==", "!=", "<", "<=", ">", ">=",
    "&", "|", "pmin", "pmax"
  ),
  "ifelse"
)

# deparse() escapes what the locale lacks, so such names and strings go through
# it under placeholders.
code_text <- function(code) {
  spelt <- character()
  hide <- function(part) {
    if (is.call(part)) {
      return(as.call(lapply(part, hide)))
    }
    is_word <- is.symbol(part) || is.character(part) && length(part) == 1
    word <- if (is_word) name_text(part) else ""
    if (is_ascii(word)) {
      return(part)
    }
    placeholder <- sprintf("survlab_%d_", length(spelt))
    spelt[placeholder] <<- if (is.symbol(part)) {
      in_backticks(word)
    } else {
      paste0("\"", gsub("([\"\\])", "\\\\\\1", word), "\"")
    }
    as.symbol(placeholder)
  }
  text <- deparse1(hide(code), backtick = TRUE, control = NULL)
  for (placeholder in names(spelt)) {
    found <- regexpr(placeholder, text, fixed = TRUE)
    regmatches(text, found) <- spelt[[placeholder]]
  }
  text
}

# In the C locale, a name that was made from UTF-8 text has <U+00E2> and such.
name_text <- function(name) {
  text <- utf8(name)
  found <- gregexpr("<U\\+[0-9A-F]{4,8}>", text)
  regmatches(text, found) <- lapply(regmatches(text, found), function(codes) {
    intToUtf8(strtoi(gsub("[<U+>]", "", codes), 16L), multiple = TRUE)
  })
  text
}

is_ascii <- function(text) {
  all(charToRaw(text) < 128)
}

in_backticks <- function(name) {
  is_plain <- grepl("(*UCP)^\\p{L}[\\p{L}\\d._]*$", name, perl = TRUE)
  ifelse(is_plain, name, paste0("`", name, "`"))
}

# The name of the function that `code` calls, without its package; or "".
called <- function(code) {
  head <- if (is.call(code)) code[[1]]
  if (is.call(head) && identical(head[[1]], quote(`::`))) head <- head[[3]]
  if (is.symbol(head)) as.character(head) else ""
}

# The column of `data` that the symbol `code` names, or NULL.
column_named <- function(code, data) {
  if (is.symbol(code) && is.list(data)) {
    at <- match(name_text(code), utf8(names(data)))
    if (!is.na(at)) data[[at]]
  }
}

# Whether the program gives `code` the value that R does. Without a data frame,
# every name is taken for a column of numbers.
is_arithmetic <- function(code, data) {
  if (is.symbol(code)) {
    return(is.null(data) || holds_numbers(column_named(code, data)))
  }
  if (!is.call(code)) {
    return(is.numeric(code) || is.logical(code))
  }
  arguments <- as.list(code)[-1]
  is_shared <- is.symbol(code[[1]]) && is.null(names(code)) &&
    called(code) %in% unlist(shared_calls[length(arguments)])
  are_arithmetic <- function() all(vapply(arguments, is_arithmetic, TRUE, data))
  is_shared && (compares_text(code, data) || are_arithmetic())
}

holds_numbers <- function(column) {
  is_stored_so <- typeof(column) %in% c("double", "integer", "logical")
  is_stored_so && !is.factor(column) && !is.matrix(column)
}

compares_text <- function(code, data) {
  column <- column_named(code[[2]], data)
  called(code) %in% c("==", "!=") && is.character(code[[3]]) &&
    (is.null(data) || is_compared_alike(code[[3]], column))
}

# The program reads a cell such as "1" as a number and one such as "" as missing,
# and matches text in any case. R takes all of them as they are written.
is_compared_alike <- function(text, column) {
  if (!is.factor(column) && !is.character(column)) {
    return(FALSE)
  }
  cells <- utf8(unique(column))
  is_number <- !is.na(suppressWarnings(as.numeric(text))) ||
    toupper(text) %in% c("TRUE", "FALSE")
  missing <- "^\\s*(\\.|'?--|#?N/?A|<NA>|NaN|NaT|#?NULL!?|Blank\\(s\\)|\\[.*\\])?\\s*$"
  utf8(text) %in% cells && !is_number && !any(grepl(missing, cells, ignore.case = TRUE))
}

# The value of `code` among the columns of `data`, and then in `env`. The
# functions of survival and splines are found even if they are not attached.
evaluate <- function(code, data, env) {
  scope <- new.env(parent = env)
  homes <- c(Surv = "survival", strata = "survival", ns = "splines", bs = "splines")
  for (name in intersect(names(homes), all.names(code))) {
    if (!exists(name, env, mode = "function")) {
      scope[[name]] <- getExportedValue(homes[[name]], name)
    }
  }
  for (name in all.vars(code)) {
    column <- column_named(as.symbol(name), data)
    if (inherits(column, "haven_labelled")) column <- as_text_or_numbers(column)
    if (!is.null(column)) scope[[name]] <- column
  }
  tryCatch(eval(code, scope), error = function(error) {
    refuse("in the formula, `", code_text(code), "`: ", conditionMessage(error))
  })
}
