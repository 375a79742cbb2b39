# Writes patients.csv and new_patients.csv, in which every patient is invented.
# Run from the repository's root: Rscript examples/patients.R
set.seed(2026)
n <- 1005
age <- round(runif(n, 35, 80))
marker <- round(rlnorm(n, 1, 0.4), 1)
stage <- sample(c("I", "II", "III"), n, replace = TRUE)

# The drug is given more often in stage III, and helps if `benefit` is positive.
drug <- rbinom(n, 1, plogis(-0.3 + 0.9 * (stage == "III")))
benefit <- 0.35 * (marker - 3) - 0.03 * (age - 58)
baseline <- 3.5 - 0.3 * (stage == "II") - 0.6 * (stage == "III")
relapse <- exp(baseline + drug * benefit + rnorm(n, sd = 0.7))
censoring <- runif(n, 12, 120)

patients <- data.frame(
  id = sprintf("%04d", seq_len(n)),
  age, marker, stage,
  arm = ifelse(drug == 1, "drug", "standard"),
  months = round(pmin(relapse, censoring), 1),
  status = ifelse(relapse <= censoring, "relapsed", "censored")
)
# Older patients are less likely to have been followed up.
patients[runif(n) > plogis((58 - age) / 25), c("months", "status")] <- NA
patients$marker[sample(1000, 6)] <- NA

save_table <- function(table, name) {
  path <- file.path("examples", name)
  write.csv(table, path, row.names = FALSE, quote = FALSE, na = "")
}
save_table(patients[1:1000, ], "patients.csv")
save_table(patients[1001:n, 1:4], "new_patients.csv")
