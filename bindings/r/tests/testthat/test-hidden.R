# Ways for a function to depend on the number K that no reading of its code
# would show. Each defines `value()`, which gives K at the prompt.

test_that("a hidden dependency gives the prompt's numbers, and then is reused", {
  expect_outcomes(outcome = "1 2 2 0", c(
    computed_name = "kk <- K; value <- function() get(strrep('k', 2))",
    listed_names = "par_x <- K
      value <- function() get(ls(globalenv(), pattern = '^par_'))",
    code_in_a_file = "k <- K; writeLines('k', 'code.txt')
      value <- function() eval(str2lang(readLines('code.txt')))",
    active_binding = "suppressWarnings(rm(k)); Sys.setenv(ACTIVE = K)
      makeActiveBinding('k', function() as.numeric(Sys.getenv('ACTIVE')), globalenv())
      value <- function() k",
    masked_operator = "`%||%` <- function(a, b) K
      value <- function() Reduce(paste0('%', '||', '%'), 1:2)",
    s4_method = "setClass('Toy', representation(x = 'numeric'))
      setGeneric('score', function(object) standardGeneric('score'))
      setMethod('score', 'Toy', function(object) K)
      value <- function() score(new('Toy', x = 0))",
    reference_class = "Box <- setRefClass('Box', methods = list(get = function() K))
      value <- function() Box$new()$get()",
    group_generic = "Ops.toy <- function(e1, e2) K
      value <- function() structure(0, class = paste0('to', 'y')) + 1",
    function_in_an_option = "options(my.rule = function() K)
      value <- function() getOption('my.rule')()",
    time_zone = "Sys.setenv(TZ = 'Etc/GMT-K')
      value <- function() as.POSIXlt(.POSIXct(0))$hour",
    another_process = "writeLines('writeLines(format(K))', 'print.R')
      value <- function() as.numeric(system2(
        file.path(R.home('bin'), 'Rscript'), 'print.R', stdout = TRUE))",
    shared_environment = "box <- new.env(); box$k <- K; alias <- box
      value <- function() { box$copy <- box$k; on.exit(box$copy <- NULL)
        if (is.null(alias$copy)) 0 else alias$copy }",
    sibling_closures = "local({ held <- 0
        put <<- function(x) held <<- x; take <<- function() held })
      value <- function() { put(K); take() }",
    file_size = "writeBin(raw(K), 'sized'); value <- function() file.size('sized')"
  ))
})

test_that("a dependency through a fork or a symbolic link is followed", {
  skip_on_os("windows")
  expect_outcomes(outcome = "1 2 2 0", c(
    forked_child = "k <- K
      value <- function() parallel::mccollect(parallel::mcparallel(k))[[1]]",
    link = "writeLines('K', 'K.txt'); unlink('link'); file.symlink('K.txt', 'link')
      value <- function() scan(normalizePath('link'), quiet = TRUE)"
  ))
})

test_that("a dependency that cannot be copied is refused", {
  expect_outcomes(outcome = "refused", c(
    package_setting = "grDevices::palette(c('red', rep('blue', K)))
      value <- function() length(grDevices::palette()) - 1",
    open_connection = "writeLines('K', 'k.txt'); input <- file('k.txt', 'r')
      value <- function() { seek(input, 0); as.numeric(readLines(input, 1)) }"
  ))
})

test_that("what ordinary code hides is followed too", {
  skip_if_not_installed("data.table")
  skip_if_not_installed("dplyr")
  skip_if_not_installed("memoise")
  expect_outcomes(outcome = "1 2 2 0", c(
    data_table = "library(data.table); wanted <- letters[K]
      value <- function() data.table(a = 1, b = 2)[, ..wanted][[1]]",
    pronoun = "k <- K
      value <- function() dplyr::mutate(data.frame(k = 0), a = .env$k)$a",
    glue = "k <- K; value <- function() as.numeric(glue::glue_data(list(), '{k}'))",
    sourced = "k <- K; writeLines('found <- k', 'more.R')
      value <- function() source('more.R')$value",
    memoised = "value <- memoise::memoise(function() K)",
    counter = "calls <- 0; value <- function() { calls <<- calls + 1; K }",
    variable = "Sys.setenv(MY_K = K); value <- function() as.numeric(Sys.getenv('MY_K'))",
    renviron = "writeLines('MY_K=K', 'settings')
      value <- function() { readRenviron('settings'); as.numeric(Sys.getenv('MY_K')) }",
    folder = "dir.create('K'); setwd('K'); writeLines('K', 'k.txt')
      value <- function() scan('k.txt', quiet = TRUE)",
    option = "options(my.k = K); value <- function() options()$my.k",
    generator = "RNGkind(c('Mersenne-Twister', 'Wichmann-Hill')[K])
      value <- function() 1 + (length(.Random.seed) < 10)"
  ))
})
