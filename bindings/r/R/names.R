# The names that code takes from outside itself.
#
# codetools takes `k <- k + 1` for a local and passes over formulas, so that a
# function would lose values that it needs.

# Gives the names that `code` calls, the variables that it may read before it
# sets them, its strings, the names that follow `$`, and the stems of what it pastes.
outer_names <- function(code) {
  found <- new.env()
  scan_code(code, character(), found)
  kinds <- c("calls", "variables", "strings", "fields", "stems")
  lapply(mget(kinds, found, ifnotfound = list(character())), unique)
}

# The parts of a call or a list. a + b + c gives `+`, a, b and c, since to descend
# through a formula of hundreds of terms would exhaust R's stack.
parts_of <- function(code) {
  parts <- as.list(unclass(code))
  is_sum <- function(it) is.call(it) && length(it) == 3 && identical(it[[1]], quote(`+`))
  if (is_sum(code)) {
    while (is_sum(parts[[2]])) parts <- c(as.list(parts[[2]]), parts[-(1:2)])
  }
  parts
}

# Adds to `found`, and gives the names that are surely set after `code` has run.
scan_code <- function(code, set, found) {
  force(set)
  if (is.symbol(code)) {
    name <- sub("^[.][.][0-9]+$", "...", as.character(code))
    found$variables <- c(found$variables, setdiff(name, c(set, "")))
  } else if (is.character(code)) {
    found$strings <- c(found$strings, code)
  } else if (is.call(code) && is.symbol(code[[1]])) {
    head <- as.character(code[[1]])
    found$calls <- c(found$calls, head)
    found$stems <- c(found$stems, as.character(stem_of(head, code)))
    set <- scan_call(head, parts_of(code)[-1], set, found)
  } else if (is.call(code) || is.pairlist(code) || is.expression(code)) {
    set <- scan_each(parts_of(code), set, found)
  }
  set
}

stem_of <- function(head, code) {
  if (head %in% c("paste", "paste0", "sprintf") && length(code) > 2 && is.character(code[[2]])) {
    setdiff(sub("%.*", "", code[[2]]), c("", NA))
  }
}

scan_each <- function(parts, set, found) {
  for (at in seq_along(parts)) {
    set <- scan_code(parts[[at]], set, found)
  }
  set
}

scan_call <- function(head, parts, set, found) {
  scan <- function(at, set) {
    scan_each(parts[intersect(at, seq_along(parts))], set, found)
  }
  apart <- function(work) {
    force(work)
    set
  }
  switch(head,
    "function" = apart(scan(1:2, c(set, names(parts[[1]])))),
    "<-" = ,
    "=" = scan_target(parts[[1]], scan(2, set), found),
    "<<-" = apart(scan_target(call("(", parts[[1]]), scan(2, set), found)),
    "if" = intersect(scan(1:2, set), scan(c(1, 3), set)),
    "for" = apart(scan(3, c(scan(2, set), as.character(parts[[1]])))),
    "$" = ,
    "@" = {
      found$fields <- c(found$fields, as.character(parts[-1]))
      scan(1, set)
    },
    "::" = ,
    ":::" = apart(found$calls <- c(found$calls, as.character(parts[-1]))),
    "switch" = ,
    "while" = ,
    "local" = ,
    "with" = ,
    "within" = ,
    "quote" = apart(lapply(seq_along(parts), scan, set)),
    scan(seq_along(parts), set)
  )
}

# `names(x)[1] <- value` reads x, calls `names<-` and `[<-`, and then sets x.
scan_target <- function(target, set, found) {
  force(set)
  if (is.call(target)) {
    scan_code(target, set, found)
  }
  while (is.call(target) && length(target) > 1) {
    found$calls <- c(found$calls, paste0(deparse1(target[[1]]), "<-"))
    target <- target[[2]]
  }
  c(set, as.character(target))
}

# The names in text that `pattern` follows, such as "[(]" for calls.
names_in <- function(text, pattern = "") {
  text <- text[!is.na(text) & validEnc(text)]
  pattern <- paste0("[[:alpha:].][[:alnum:]._]*(?=", pattern, ")")
  unique(unlist(regmatches(text, gregexpr(pattern, text, perl = TRUE))))
}
