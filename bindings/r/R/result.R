# How a study, a check or a fit is printed, plotted and knitted.

print.survlab_result <- function(x, ...) {
  cat(x$text)
  invisible(x)
}

knit_print.survlab_result <- function(x, ...) { # nolint: object_name_linter.
  # knitr's own LaTeX and HTML documents do not go through Markdown.
  if (!knits_markdown()) {
    return(print(x))
  }
  knitr::asis_output(paste0("\n", x$markdown, "\n"))
}

knits_markdown <- function() {
  identical(knitr::opts_knit$get("out.format"), "markdown")
}

plot.survlab_result <- function(x, which = 1, ...) {
  plots <- x$plots[which]
  if (length(x$plots) == 0) {
    refuse("this result has no plots")
  }
  if (length(plots) == 0 || any(lengths(plots) == 0)) {
    known <- paste0("`", names(x$plots), "`", collapse = ", ")
    refuse("there is no such plot; the choices are ", known)
  }
  if (stands_alone_in_web_page(sys.call(-1))) {
    return(knitted_svg(plots))
  }
  before <- graphics::par(mar = c(0, 0, 0, 0))
  on.exit(graphics::par(before))
  lapply(plots, draw_svg)
  invisible(x)
}

# For a web page, knitr's usual device is a bitmap. A plot can bypass it only
# if knitr prints the value of `call`, and its chunk arranges no device.
stands_alone_in_web_page <- function(call) {
  if (!isTRUE(getOption("knitr.in.progress")) || !knits_markdown()) {
    return(FALSE)
  }
  chunk <- knitr::opts_current$get()
  is_web_page <- is.null(knitr::pandoc_to()) || knitr::is_html_output()
  is_shown <- !any(c(chunk$results, chunk$fig.show) == "hide")
  code <- tryCatch(str2expression(chunk$code), error = function(error) NULL)
  attributes(call) <- NULL
  is_alone <- any(vapply(code, identical, TRUE, call))
  is_arranged <- any(c("par", "layout", "dev.off") %in% all.names(code))
  all(is_web_page, is_shown, identical(chunk$dev, "png"), is_alone, !is_arranged)
}

knitted_svg <- function(plots) {
  paths <- vapply(plots, function(svg) {
    draft <- tempfile()
    on.exit(unlink(draft))
    writeLines(svg, draft, sep = "", useBytes = TRUE)
    digest <- substr(tools::md5sum(draft), 1, 8)
    path <- knitr::fig_path(".svg", number = digest)
    dir.create(dirname(path), showWarnings = FALSE, recursive = TRUE)
    file.copy(draft, path, overwrite = TRUE)
    path
  }, "")
  knitr::include_graphics(unname(paths), dpi = NA)
}
