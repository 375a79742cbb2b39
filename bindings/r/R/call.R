# Calls a function at the prompt as a worker would.

# The function gets `data` first, then `seed` and each of `offered` (such as
# `newdata` and `horizon`) if it has a parameter of that name, and all of
# `arguments`. R's generator is seeded with `seed` for the call, and then left
# as it was. Errors are not caught, so traceback() and a debugger work.
call_with_seed <- function(fun, data, seed, offered = list(),
                           arguments = list()) {
  offered$seed <- seed
  named <- offered[names(offered) %in% names(formals(fun))]
  named[names(arguments)] <- arguments
  # The call names its tables, since models keep and print their calls.
  tables <- Filter(is.data.frame, named)
  named[names(tables)] <- lapply(names(tables), as.name)
  first <- if (!is.null(data)) list(quote(data))
  scope <- c(list(fit = fun), if (!is.null(data)) list(data = data), tables)

  restore <- random_state_restorer()
  on.exit(restore())
  set.seed(seed)
  eval(as.call(c(quote(fit), first, named)), scope, globalenv())
}

# Gives a function that puts back the present kind and state of R's generator.
random_state_restorer <- function() {
  global <- globalenv()
  state <- global$.Random.seed
  kinds <- RNGkind()
  function() {
    suppressWarnings(RNGkind(kinds[1], kinds[2], kinds[3]))
    if (is.null(state)) {
      rm(".Random.seed", envir = global)
    } else {
      global$.Random.seed <- state
    }
  }
}
