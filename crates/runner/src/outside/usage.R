# Sees which files and packages a worker's R uses.

# The paths that were opened for reading since the last report.
opened <- character()
# Whether each path was written afresh, and not only appended to.
written <- new.env()
reported <- character()

# Paths are compared with `/` between their folders, which Windows accepts too.
with_slashes <- function(paths) {
  if (.Platform$OS.type != "windows") {
    return(paths)
  }
  gsub("\\", "/", paths, fixed = TRUE, useBytes = TRUE)
}

# A folder as it is given, and with its links resolved. Windows also has a
# short name for it, as in C:/PROGRA~1.
spellings <- function(folders) {
  unique(c(with_slashes(folders), normalizePath(folders, "/", FALSE)))
}

scratch <- spellings(c(Sys.getenv("TMPDIR"), tempdir()))
r_home <- spellings(R.home())
# As loading left them. One that a fit adds is unknown when versions are looked
# up, so its packages count as local files.
libraries <- spellings(c(.libPaths(), .Library))

note <- function(paths, mode) {
  if (!is.character(paths)) {
    return()
  }
  size <- nchar(paths, "bytes")
  is_path <- !is.na(paths) & size > 0 & size < 4096
  for (path in paths[is_path & !startsWith(paths, "/dev/")]) {
    path <- path.expand(sub("^file://", "", path, useBytes = TRUE))
    path <- with_slashes(path)
    if (!grepl("^([A-Za-z]:)?/", path, useBytes = TRUE)) {
      path <- paste(getwd(), path, sep = "/")
    }
    is_new <- any(startsWith(as.character(mode), "w"))
    if (is_new || any(startsWith(as.character(mode), "a"))) {
      written[[path]] <- is_new || isTRUE(written[[path]])
    } else {
      opened <<- c(opened, path)
    }
  }
}

# Makes the function `name` of base R call `listener` first.
spy_on <- function(name, listener, ...) {
  original <- get(name, baseenv())
  heard <- as.call(c(listener, as.list(substitute(list(...)))[-1]))
  body(original) <- call("{", heard, body(original))
  unlockBinding(name, baseenv())
  assign(name, original, baseenv())
  lockBinding(name, baseenv())
}
# source(), readRDS(), read.csv() and library() all go through these.
for (name in c("file", "gzfile", "bzfile", "xzfile", "unz")) {
  spy_on(name, note, description, open)
}
spy_on("dyn.load", note, x, "r")
spy_on("file.copy", note, from, "r")
spy_on("file.create", note, c(...), "w")

# A package that is built from local sources may change and keep its version.
version_of <- function(name) {
  if (name == "R") {
    return(paste(R.version$major, R.version$minor, sep = "."))
  }
  found <- file.path(libraries, name, "Meta", "package.rds")
  found <- found[file.exists(found)]
  if (length(found) == 0) {
    return("absent")
  }
  about <- readRDS(found[1])$DESCRIPTION
  is_local <- all(is.na(about[c("Repository", "Priority", "biocViews")]))
  built <- if (is_local) strsplit(about["Built"], "; ")[[1]][3]
  paste(c(about[["Version"]], built), collapse = " of ")
}

# To look a version up is no use of the package.
versions_of <- function(names) {
  before <- opened
  on.exit(opened <<- before)
  vapply(names, version_of, "", USE.NAMES = FALSE)
}

below <- function(paths, folders) {
  Reduce(`|`, lapply(paste0(folders, "/"), startsWith, x = paths))
}

# Gives the files that loading made.
end_loading <- function() {
  libraries <<- spellings(c(.libPaths(), .Library))
  paths <- as.character(names(Filter(isTRUE, as.list(written))))
  paths[!below(paths, scratch)]
}

# The local paths read since the last call, and the names of any new software
# followed by their versions. A path that has gone was temporary.
usage <- function() {
  if (length(opened) == 0 && length(reported) > 0) {
    return(NULL)
  }
  paths <- unique(opened)
  names <- "R"
  if (length(paths) > 0) {
    paths <- paths[file.access(paths) == 0]
    for (library in libraries) {
      inside <- below(paths, library)
      top <- sub("/.*", "", substring(paths[inside], nchar(library) + 2))
      # A library may be a folder of the project, with other files in it.
      is_package <- dir.exists(file.path(library, top, "Meta"))
      names <- c(names, top[is_package])
      inside[inside] <- is_package
      paths <- paths[!inside]
    }
    is_own <- vapply(paths, exists, NA, envir = written, inherits = FALSE)
    is_ours <- below(paths, c(r_home, scratch))
    paths <- paths[!is_own & !is_ours]
  }
  names <- unique(names[!names %in% reported])
  reported <<- c(reported, names)
  versions <- versions_of(names)
  opened <<- character()
  list(paths = paths, software = c(names, versions))
}

note(".Renviron", "r")
