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
  is_from_stata <- !is.null(attr(column, "format.stata"))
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
    # haven keeps the single-precision numbers of a Stata file in doubles.
    kind <- if (is_from_stata) "single" else "number"
    described(kind, unclass(column), names(labels), as.double(labels))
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
    from_integer64(column)
  } else {
    column
  }
}

# bit64 keeps each integer in the bits of a double, and may not be loaded. One
# that no double holds, such as a long id, makes the column text.
from_integer64 <- function(column) {
  bytes <- writeBin(as.vector(unclass(column)), raw(), endian = "little")
  bytes <- matrix(as.integer(bytes), nrow = 8)
  is_negative <- bytes[8, ] >= 128
  is_missing <- bytes[8, ] == 128 & colSums(bytes) == 128
  bytes[, is_negative] <- 255L - bytes[, is_negative]
  bytes[1, ] <- bytes[1, ] + is_negative
  billions <- units <- 0
  for (at in 8:1) {
    units <- 256 * units + bytes[at, ]
    billions <- 256 * billions + units %/% 1e9
    units <- units %% 1e9
  }
  sizes <- ifelse(is_missing, NA, billions * 1e9 + units)
  if (!any(sizes >= 2^53, na.rm = TRUE)) {
    return(ifelse(is_negative, -sizes, sizes))
  }
  digits <- sub("^0+(.)", "\\1", sprintf("%.0f%09.0f", billions, units))
  ifelse(is_missing, NA, paste0(ifelse(is_negative, "-", ""), digits))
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
