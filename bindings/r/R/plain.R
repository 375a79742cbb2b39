# From R's values to those of JSON.

to_json <- function(value) {
  jsonlite::toJSON(value, auto_unbox = TRUE, digits = I(17), null = "null")
}

# Text in the C locale has no declared encoding, and is most often UTF-8.
utf8 <- function(text) {
  text <- as.character(text)
  is_undeclared <- Encoding(text) == "unknown" & validUTF8(text)
  if (any(is_undeclared)) {
    Encoding(text[is_undeclared]) <- "UTF-8"
  }
  enc2utf8(text)
}

# Marks a data frame that is to cross as a file, and not as a list of rows.
as_table <- function(data) {
  if (is.null(data) || is.character(data) && length(data) == 1) {
    return(if (!is.null(data)) path.expand(data))
  }
  if (!is.list(data) && !is.matrix(data)) {
    refuse("the data must be a data frame, or the path of a table")
  }
  if (!is.data.frame(data)) {
    data <- as.data.frame(data, check.names = FALSE)
  }
  structure(list(data), class = "survlab_table")
}

# The named arguments of a command.
as_options <- function(...) {
  options <- list(...)
  if (!all(nzchar(names(options)))) {
    refuse("each further argument needs a name")
  }
  # With this entry the list has names, and so is a JSON object even if it has no other.
  out <- options[["out"]]
  options["out"] <- list(if (is.character(out)) path.expand(out) else out)
  options
}

cohort_keys <- c("cohort", "file", "cohort.file")

# Tables and bytes become files in `folder`, and functions files in `session`.
plain <- function(value, folder, session, key = "") {
  path <- file.path(folder, key)
  if (inherits(value, "survlab_table")) {
    pack(value[[1]], path)
    path
  } else if (is_table_of_patients(value, key)) {
    pack_cohort(value, folder, key)
  } else if (is.raw(value)) {
    writeBin(value, path)
    path
  } else if (is.function(value)) {
    list("$function" = freeze(value, session))
  } else if (is.language(value) && !is.expression(value)) {
    plain_code(value, key)
  } else if (is.null(value) || is_plain_vector(value)) {
    plain_vector(value)
  } else {
    plain_items(value, folder, session, key)
  }
}

plain_items <- function(value, folder, session, key) {
  items <- as_items(value)
  keys <- if (is.null(names(items))) character(length(items)) else names(items)
  # The items of a list of cohorts have no names of their own.
  inner <- if (key %in% cohort_keys) key else ""
  convert <- function(item, own) {
    plain(item, folder, session, if (nzchar(own)) own else inner)
  }
  with_keys(unname(Map(convert, items, keys)), utf8(keys))
}

# A formula is arithmetic, unless it lists terms.
plain_code <- function(code, key) {
  if (inherits(code, "formula") && key %in% c("terms", "strata")) {
    I(as.character(as_terms(code, new_scope(NULL, list()))))
  } else {
    formula_text(code)
  }
}

is_table_of_patients <- function(value, key) {
  is.data.frame(value) && key %in% cohort_keys ||
    length(dim(value)) == 2 && key %in% c("covariates", "variables")
}

# The study knows a cohort by a name alone, so that its text holds no patient.
pack_cohort <- function(data, folder, key) {
  if (!key %in% cohort_keys) {
    refuse(
      "`", key, "` takes formulas, and not a table of patients; ",
      "to resample its rows, give it as `cohort`"
    )
  }
  name <- paste("data frame", 1 + length(dir(folder, "^data frame ")))
  pack(data, file.path(folder, name))
  name
}

formula_text <- function(value) {
  is_one_sided <- inherits(value, "formula") && length(value) == 2
  code <- if (is_one_sided) value[[2]] else value
  code_text(code)
}

is_plain_vector <- function(value) {
  is_uniform <- function() length(value) == 1 || !any(is.na(value) | is.infinite(value))
  is.atomic(value) && is.null(names(value)) && length(dim(value)) < 2 && is_uniform()
}

# JSON lacks NA and Inf, which formulas have by those names.
plain_vector <- function(value) {
  if (is.null(value)) {
    return(NULL)
  }
  is_number <- (is.numeric(value) || is.logical(value)) && all(is.finite(value))
  cells <- if (is_number) as.vector(unclass(value)) else utf8(paste(value))
  if (inherits(value, "AsIs")) I(cells) else cells
}

as_items <- function(value) {
  if (is.data.frame(value)) {
    row <- function(at) Filter(Negate(anyNA), lapply(value, `[[`, at))
    lapply(seq_len(nrow(value)), row)
  } else if (is.matrix(value)) {
    lapply(seq_len(nrow(value)), function(at) value[at, ])
  } else if (is.atomic(value) || is.list(value) || is.expression(value)) {
    as.list(value)
  } else {
    refuse("an argument cannot hold an object of class ", class(value)[1])
  }
}

# A list that is partly named becomes an array, with an object for each name.
with_keys <- function(items, keys) {
  named <- nzchar(keys)
  if (anyDuplicated(keys[named])) {
    refuse("`", keys[named][anyDuplicated(keys[named])], "` is given twice")
  }
  if (all(named) && any(named)) {
    return(stats::setNames(items, keys))
  }
  entry <- function(at) stats::setNames(items[at], keys[at])
  items[named] <- lapply(which(named), entry)
  items
}
