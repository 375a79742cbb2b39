# Data frames as packed columns. The program's module `packed` has the format.

pack <- function(data, path) {
  columns <- Map(packed_column, utf8(names(data)), data, USE.NAMES = FALSE)
  describe <- function(it) it[names(it) != "values"]
  header <- list(rows = nrow(data), columns = lapply(columns, describe))
  output <- file(path, "wb")
  on.exit(close(output))
  writeLines(c("\001survlab columns", to_json(header)), output, useBytes = TRUE)
  for (column in columns) {
    values <- if (is.null(column$values)) double(nrow(data)) else column$values
    writeBin(as.double(values), output, endian = "little")
  }
}

packed_column <- function(name, column) {
  described <- function(kind, values, levels = character(), codes = double()) {
    list(
      name = if (is.na(name)) "" else name, kind = kind, values = values,
      levels = I(utf8(levels)), codes = I(unname(codes))
    )
  }
  column <- as_text_or_numbers(column)
  if (!is.atomic(column) || NCOL(column) != 1 || is.complex(column)) {
    described("other", NULL, class(column)[1])
  } else if (is.factor(column)) {
    levels <- levels(column)[!is.na(levels(column))]
    described("factor", match(levels(column), levels)[column] - 1, levels)
  } else if (is.character(column)) {
    levels <- unique(column[!is.na(column)])
    described("text", match(column, levels) - 1, levels)
  } else {
    labels <- attr(column, "labels", exact = TRUE)
    labels <- if (!is.null(names(labels))) sort(labels[is.finite(labels)])
    described("number", unclass(column), names(labels), as.double(labels))
  }
}

# A date crosses as the clock shows it, and what SPSS calls missing as NA.
as_text_or_numbers <- function(column) {
  if (inherits(column, "haven_labelled")) {
    cells <- as.vector(unclass(column))
    range <- c(attr(column, "na_range"), Inf, -Inf)
    is_in_range <- is.numeric(cells) & cells >= range[1] & cells <= range[2]
    cells[cells %in% attr(column, "na_values") | is_in_range] <- NA
    structure(cells, labels = attr(column, "labels"))
  } else if (inherits(column, "POSIXt")) {
    format(column, "%Y-%m-%dT%H:%M:%OS3")
  } else if (inherits(column, "Date")) {
    days <- unique(column)
    format(days, "%Y-%m-%d")[match(column, days)]
  } else if (inherits(column, "integer64")) {
    as.character(column)
  } else {
    column
  }
}

unpack <- function(path) {
  lines <- readLines(path, 2, encoding = "UTF-8")
  header <- jsonlite::parse_json(lines[2])
  input <- file(path, "rb")
  on.exit(close(input))
  readBin(input, "raw", sum(nchar(lines, "bytes") + 1))
  columns <- lapply(header$columns, function(column) {
    values <- readBin(input, "double", header$rows, endian = "little")
    values[is.na(values)] <- NA
    switch(column$kind,
      text = as.character(column$levels)[values + 1],
      integer = if (any(abs(values) >= 2^31, na.rm = TRUE)) values else as.integer(values),
      flag = values == 1,
      values
    )
  })
  names(columns) <- vapply(header$columns, `[[`, "", "name")
  list2DF(columns, header$rows)
}
