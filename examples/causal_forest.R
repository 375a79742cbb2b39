# A treatment rule from grf's causal survival forest, for the family "itr".
# It treats those whose restricted mean it expects treatment to raise.
fit <- function(data, newdata, horizon, seed, trees = 2000) {
  labelled <- data[!is.na(data$time), ]
  forest <- grf::causal_survival_forest(
    X = labelled[names(newdata)],
    Y = labelled$time,
    W = labelled$treatment,
    D = labelled$event,
    target = "RMST",
    horizon = horizon,
    num.trees = trees,
    num.threads = 1,
    seed = seed
  )
  list(predictions = predict(forest, newdata, num.threads = 1)$predictions)
}
