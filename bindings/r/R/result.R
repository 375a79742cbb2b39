# What a study and a fit have in common.

print.survlab_result <- function(x, ...) {
  cat(x$text)
  invisible(x)
}

plot.survlab_result <- function(x, which = 1, ...) {
  plots <- x$plots[which]
  if (length(plots) == 0 || any(lengths(plots) == 0)) {
    known <- paste0("`", names(x$plots), "`", collapse = ", ")
    refuse("there is no such plot; the choices are ", known)
  }
  before <- graphics::par(mar = c(0, 0, 0, 0))
  on.exit(graphics::par(before))
  for (svg in plots) {
    graphics::plot.new()
    dots_per_inch <- 300
    width <- round(dots_per_inch * graphics::par("pin")[1])
    image <- rsvg::rsvg_nativeraster(charToRaw(svg), width = width)
    size <- rev(dim(image))
    graphics::plot.window(c(0, size[1]), c(0, size[2]), asp = 1, xaxs = "i", yaxs = "i")
    graphics::rasterImage(image, 0, 0, size[1], size[2])
  }
  invisible(x)
}
