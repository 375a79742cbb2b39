# Writes R's answers for the tests of `survlab fit METHOD`, from the
# repository's root:
#   Rscript scripts/method_reference.R > testdata/method_fits.csv
library(survival)
library(splines)

answers <- function(table, method, name, estimate, se) {
  data.frame(table, method, name, estimate = unname(estimate), se = unname(se))
}

fits <- function(table, data, group, levels, horizon) {
  formula <- Surv(time, event) ~
    treatment * factor(group) + ns(x, 3) + poly(z, 2)
  columns <- c(
    "treatment", paste0(group, "=", levels), paste0("ns(age, 3)", 1:3),
    paste0("poly(", attr(data, "z"), ", 2)", 1:2),
    paste0("treatment*", group, "=", levels)
  )
  cox <- coxph(formula, data, control = coxph.control(eps = 1e-11))
  exact <- survreg.control(rel.tolerance = 1e-12)
  aft <- survreg(formula, data, control = exact)
  curves <- survfit(Surv(time, event) ~ treatment, data)
  at <- summary(curves, times = horizon)
  means <- summary(curves, rmean = horizon)$table
  arms <- c(":control", ":treated", "_difference")
  contrast <- function(quantity, value, se) {
    answers(
      table, "kaplan-meier", paste0(quantity, arms),
      c(value, diff(value)), c(se, sqrt(sum(se^2)))
    )
  }
  slopes <- 1 + seq_along(columns)
  rbind(
    answers(
      table, "cox", paste0("log_hr:", columns),
      coef(cox), sqrt(diag(vcov(cox)))
    ),
    answers(
      table, "aft", paste0("log_time_ratio:", columns),
      coef(aft)[slopes], sqrt(diag(vcov(aft)))[slopes]
    ),
    contrast("survival", at$surv, at$std.err),
    contrast("rmst", means[, "rmean"], means[, "se(rmean)"])
  )
}

breast <- with(gbsg, data.frame(
  time = rfstime, event = status, treatment = hormon,
  group = grade, x = age, z = nodes
))
example <- read.csv("examples/patients.csv")
example <- example[complete.cases(example[c("months", "marker")]), ]
example <- with(example, data.frame(
  time = months, event = status == "relapsed",
  treatment = as.numeric(arm == "drug"),
  group = stage, x = age, z = marker
))
all <- rbind(
  fits("gbsg", structure(breast, z = "nodes"), "grade", 2:3, 1825),
  fits(
    "patients", structure(example, z = "marker"), "stage", c("II", "III"), 24
  )
)
write.csv(all, stdout(), row.names = FALSE)
