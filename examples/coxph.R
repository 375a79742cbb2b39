# Cox's model from the survival package, for the family "trial".
fit <- function(data) {
  model <- survival::coxph(
    survival::Surv(time, event) ~ .,
    data = data,
    ties = "efron"
  )
  list(
    name = paste0("log_hr:", names(coef(model))),
    estimate = coef(model),
    se = sqrt(diag(vcov(model)))
  )
}
