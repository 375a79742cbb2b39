# Draws one of the program's plots with R's own graphics, so that it stays a
# vector on any device. Its SVG has one element on each line: text, a path, or
# a nested `svg` that moves and clips the paths of a panel.

draw_svg <- function(svg) {
  lines <- strsplit(svg, "\n", fixed = TRUE)[[1]]
  page <- box_of(lines[1])
  graphics::plot.new()
  graphics::plot.window(page[c(1, 3)], page[c(4, 2)], asp = 1, xaxs = "i", yaxs = "i")
  inches <- graphics::par("pin")[1] / diff(graphics::par("usr")[1:2])
  box <- page
  for (line in lines[-1]) {
    if (startsWith(line, "<text")) {
      draw_text(line, inches)
    } else if (startsWith(line, "<path")) {
      draw_path(line, box[1:2], inches)
    } else if (grepl("^</?svg", line)) {
      box <- if (startsWith(line, "<svg")) box_of(line) else page
      graphics::clip(box[1], box[3], box[4], box[2])
    }
  }
}

# The attribute `name` of an element, in the type of its `default`.
svg_attribute <- function(line, name, default) {
  pattern <- paste0("^<[^>]* ", name, "=\"([^\"]*)\"")
  found <- regmatches(line, regexec(pattern, line, perl = TRUE))[[1]]
  if (length(found) == 0) default else as.vector(found[2], mode(default))
}

# The left, top, right and bottom of an `svg` element.
box_of <- function(line) {
  number <- function(name) svg_attribute(line, name, 0)
  corner <- c(number("x"), number("y"))
  c(corner, corner + c(number("width"), number("height")))
}

# `inches` is the length of one of the plot's pixels.
draw_text <- function(line, inches) {
  text <- sub("^<[^>]*>(.*)</text>$", "\\1", line)
  entities <- c(lt = "<", gt = ">", quot = "\"", amp = "&")
  for (name in names(entities)) {
    text <- gsub(paste0("&", name, ";"), entities[[name]], text, fixed = TRUE)
  }
  points <- svg_attribute(line, "font-size", 12) * inches * 72
  anchors <- c(start = 0, middle = 0.5, end = 1)
  graphics::text(
    svg_attribute(line, "x", 0), svg_attribute(line, "y", 0), for_device(text),
    adj = c(anchors[[svg_attribute(line, "text-anchor", "start")]], 0),
    srt = if (nzchar(svg_attribute(line, "transform", ""))) 90 else 0,
    font = if (svg_attribute(line, "font-weight", "") == "bold") 2 else 1,
    cex = points / (graphics::par("ps") * graphics::par("cex")), col = "#222222"
  )
}

# The fonts of pdf() and postscript() have only Latin letters.
for_device <- function(text) {
  if (!names(grDevices::dev.cur()) %in% c("pdf", "postscript")) {
    return(text)
  }
  text <- gsub("\u03c4", "tau", text)
  enc2utf8(iconv(text, "UTF-8", "latin1//TRANSLIT", sub = "?"))
}

draw_path <- function(line, origin, inches) {
  points <- path_points(svg_attribute(line, "d", ""))
  points <- sweep(points, 2, origin, "+")
  paint <- function(kind) {
    # SVG may write #aabbcc as #abc.
    colour <- sub("^#(.)(.)(.)$", "#\\1\\1\\2\\2\\3\\3", svg_attribute(line, kind, ""))
    grDevices::adjustcolor(colour, svg_attribute(line, paste0(kind, "-opacity"), 1))
  }
  if (svg_attribute(line, "fill", "") != "none") {
    return(graphics::polygon(points, col = paint("fill"), border = NA))
  }
  dashes <- gsub(" ", "", svg_attribute(line, "stroke-dasharray", "solid"))
  width <- svg_attribute(line, "stroke-width", 1) * inches * 96
  graphics::lines(points, col = paint("stroke"), lwd = width, lty = dashes, lend = "butt")
}

# The points of a path, a row each, with a row of NA before each of its pieces.
path_points <- function(path) {
  steps <- regmatches(path, gregexpr("[A-Za-z][^A-Za-z]*", path))[[1]]
  numbers <- regmatches(steps, gregexpr("-?[0-9.]+", steps))
  at <- start <- c(0, 0)
  points <- vector("list", length(steps))
  for (step in seq_along(steps)) {
    letter <- substr(steps[step], 1, 1)
    by <- as.numeric(numbers[[step]])
    to <- switch(letter,
      M = ,
      L = by,
      H = c(by, at[2]),
      V = c(at[1], by),
      h = at + c(by, 0),
      v = at + c(0, by),
      z = start,
      at + by[length(by) - 1:0]
    )
    is_move <- letter %in% c("M", "m")
    if (is_move) start <- to
    points[[step]] <- c(if (is_move) c(NA, NA), if (letter == "a") half_circle(at, to), to)
    at <- to
  }
  matrix(unlist(points), ncol = 2, byrow = TRUE)
}

# The only arcs are the halves of a round marker.
half_circle <- function(from, to) {
  radius <- complex(real = from[1] - to[1], imaginary = from[2] - to[2]) / 2
  turned <- radius * exp(-1i * pi * 1:7 / 8)
  rbind(Re(turned), Im(turned)) + (from + to) / 2
}
