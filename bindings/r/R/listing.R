list_methods <- function(name = NULL) {
  listing <- bridge("list_methods", name = name)$listing
  structure(listing, class = c("survlab_listing", class(listing)))
}

# The help is too long for a table's columns, so each row becomes a paragraph.
print.survlab_listing <- function(x, ...) {
  if (nrow(x) == 0 || !all(c("family", "method", "help") %in% names(x))) {
    return(NextMethod())
  }
  known <- function(form, text) ifelse(is.na(text), "", sprintf(form, text))
  headings <- known("Family %s", x$family)
  terms <- ifelse(is.na(x$method), "(design)", x$method)
  text <- x$help
  if (!is.null(x[["key"]])) {
    headings <- paste0(headings, known(": %s", x$method))
    terms <- x$key
    default <- sub("Default: required", "Required", known(" Default: %s.", x$default))
    text <- paste0(text, known(" Takes %s.", x$takes), default)
  }
  for (heading in unique(headings)) {
    own <- headings == heading
    writeLines(c(heading, formatDL(paste0("  ", terms[own]), text[own], indent = 24), ""))
  }
  invisible(x)
}
