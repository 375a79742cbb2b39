# Writes testdata/sequential_bounds.csv: the bounds of rpact over a grid of
# spending functions and unequal looks. Run it from the repository's root.
suppressPackageStartupMessages(library(rpact))

looks <- list(
  c(0.5, 1), c(0.15, 1), c(0.37, 0.79, 1), c(0.6, 0.95, 1),
  c(0.2, 0.45, 0.5, 0.85, 1)
)
functions <- data.frame(
  name = c("obrien-fleming", "pocock", "-4", "1"),
  type = c("OF", "P", "HSD", "HSD"),
  gamma = c(NA, NA, -4, 1)
)

bounds <- function(fractions, sides, alpha, efficacy, futility, binding) {
  up <- functions[efficacy, ]
  down <- functions[futility, ]
  spends_beta <- futility > 0
  beta <- if (alpha == 0.025) 0.1 else 0.2
  design <- getDesignGroupSequential(
    informationRates = fractions, sided = sides, alpha = alpha, beta = beta,
    typeOfDesign = paste0("as", up$type), gammaA = up$gamma,
    typeBetaSpending = if (spends_beta) paste0("bs", down$type) else "none",
    gammaB = if (spends_beta) down$gamma else NA_real_,
    bindingFutility = if (spends_beta) binding else NA, tolerance = 1e-10
  )
  spaced <- function(values) paste(round(values, 7), collapse = " ")
  data.frame(
    fractions = spaced(fractions), sides = sides, alpha = alpha, beta = beta,
    alpha_spending = up$name,
    beta_spending = if (spends_beta) down$name else "",
    binding = binding, efficacy = spaced(design$criticalValues),
    futility = if (spends_beta) spaced(design$futilityBounds) else ""
  )
}

grid <- rbind(
  expand.grid(
    looks = seq_along(looks), sides = 1:2, alpha = c(0.025, 0.1),
    efficacy = 1:4, futility = 0, binding = FALSE
  ),
  expand.grid(
    looks = seq_along(looks), sides = 1, alpha = 0.025,
    efficacy = 1:2, futility = 1:4, binding = c(FALSE, TRUE)
  ),
  expand.grid(
    looks = seq_along(looks), sides = 1, alpha = 0.1,
    efficacy = 3, futility = 1:2, binding = FALSE
  )
)
rows <- Map(
  bounds, looks[grid$looks], grid$sides, grid$alpha, grid$efficacy,
  grid$futility, grid$binding
)
write.csv(
  do.call(rbind, rows), "testdata/sequential_bounds.csv",
  row.names = FALSE, quote = FALSE
)
