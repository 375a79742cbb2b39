# R's answers to what analyses.rs asks of survlab. Weights that change with time
# are worked out the slow way, on rows that are split at every event time.
library(survival)

tight <- coxph.control(eps = 1e-11, iter.max = 50, timefix = FALSE)
complete <- function(data) data[!is.na(data$x), ]

coefficients_of <- function(model, prefix = "log_hr:") {
  data.frame(
    name = paste0(prefix, names(coef(model))),
    estimate = unname(coef(model)), se = unname(sqrt(diag(vcov(model))))
  )
}

crr <- function(data, columns) {
  cmprsk::crr(data$time, data$cause, data[columns], gtol = 1e-12, maxiter = 50)
}

fine_gray <- function(data) {
  model <- crr(complete(data), c("treatment", "x"))
  data.frame(
    name = paste0("log_shr:", names(model$coef)),
    estimate = unname(model$coef), se = sqrt(diag(model$var))
  )
}

# A row for each subject at each event time `t` at which they are at risk.
at_event_times <- function(data, at_risk) {
  times <- sort(unique(data$time[data$event == 1]))
  data$row <- seq_len(nrow(data))
  long <- data[rep(data$row, length(times)), ]
  long$t <- rep(times, each = nrow(data))
  long$fails <- long$event == 1 & long$time == long$t
  long[eval(substitute(at_risk), long, parent.frame()), ]
}

time_dependent <- function(data, moving, other, whole = FALSE) {
  data <- complete(data)
  data$never <- ifelse(is.na(data$wait), Inf, data$wait)
  if (!whole) data[c("entry", "site", "w")] <- list(0, 1, 1)
  long <- at_event_times(data, data$entry < t & t <= data$time)
  long$moving <- as.numeric(eval(str2lang(moving), long))
  long$other <- as.numeric(eval(str2lang(other), long))
  coefficients_of(coxph(
    Surv(t, fails) ~ x + moving + other + strata(t, site), long,
    weights = long$w, cluster = if (whole) long$cluster, control = tight
  ))
}

likelihood_ratio <- function(data, model, tested, rest) {
  fit <- function(terms) {
    get(model)(reformulate(terms, "Surv(time, event)"), complete(data))
  }
  fits <- list(fit(rest), fit(c(tested, rest)))
  statistic <- 2 * diff(vapply(fits, function(one) c(logLik(one)), 0))
  freedom <- diff(lengths(lapply(fits, coef)))
  signed <- -sign(coef(fits[[2]])[tested]) * sqrt(statistic)
  list(
    estimate = c(no_effect = if (freedom == 1) unname(signed) else statistic),
    p_value = pchisq(statistic, freedom, lower.tail = FALSE)
  )
}

c_index <- function(data, horizon, weighting) {
  found <- concordance(
    Surv(time, event) ~ x, data,
    reverse = TRUE, timewt = weighting, ymax = if (weighting != "n") horizon
  )
  list(estimate = c(c_index = found$concordance), se = sqrt(c(found$var)))
}

win_ratio <- function(data) {
  outlives <- outer(data$time, data$time, ">") |
    outer(data$time, data$time, "==") & data$event == 0
  by_time <- t(t(outlives) & data$event == 1)
  by_x <- outer(data$x, data$x, "-") < -0.5
  by_x[is.na(by_x)] <- FALSE
  result <- 0
  for (wins in list(by_time, by_x, outer(data$site, data$site, ">"))) {
    result <- result + (result == 0) * (wins - t(wins))
  }
  treated <- data$treatment == 1
  pairs <- result[treated, !treated]
  spread <- function(pairs) {
    pairs <- pairs - mean(pairs)
    sqrt(sum(rowSums(pairs)^2, colSums(pairs)^2)) / length(pairs)
  }
  shares <- c(mean(pairs == 1), mean(pairs == -1))
  net <- rowSums(result)
  z <- sum(net[treated]) / sqrt(length(pairs) * var(net) / nrow(data))
  data.frame(
    name = c("log_win_ratio", "net_benefit", "share_tied", "no_effect"),
    estimate = c(-diff(log(shares)), mean(pairs), mean(pairs == 0), -z),
    se = c(
      spread((pairs == 1) / shares[1] - (pairs == -1) / shares[2]),
      spread(pairs), NA, NA
    )
  )
}

# `estimator` takes a multiplier of each row's weight in every model.
jackknife <- function(estimator, units, step = 1e-4) {
  estimate <- estimator(rep(1, length(units)))
  slope <- function(unit) {
    moved <- step * (units == unit)
    (estimator(1 + moved) - estimator(1 - moved)) / (2 * step)
  }
  slopes <- matrix(vapply(unique(units), slope, estimate), length(estimate))
  data.frame(
    name = names(estimate),
    estimate = unname(estimate), se = sqrt(rowSums(slopes^2))
  )
}

balancing <- function(data, target, counts) {
  if (target == "none") {
    return(counts)
  }
  e <- glm.fit(
    cbind(1, data$z, data$x), data$treatment, counts,
    family = quasibinomial(), control = list(epsilon = 1e-14)
  )$fitted.values
  tilt <- switch(target, ate = 1, att = e, overlap = e * (1 - e))
  counts * tilt / ifelse(data$treatment == 1, e, 1 - e)
}

# A function of rows and times: the cumulative hazard of censoring just before
# then, by a Cox model in each arm in which tied events come first.
censoring_hazard <- function(data, lost, counts, formula = ~ z + x, start = 0) {
  data$lost <- lost & data$time < max(data$time)
  data$end <- data$time + 1e-7 * (data$event == 0)
  data[c("begin", "counts")] <- list(start, counts)
  arms <- lapply(split(data, data$treatment), function(own) {
    model <- coxph(
      update(formula, Surv(begin, end, lost) ~ .), own,
      weights = counts, control = tight, robust = FALSE, model = TRUE
    )
    base <- basehaz(model, centered = FALSE)
    list(
      hazard = stepfun(base$time, c(0, base$hazard)),
      risk = exp(drop(model.matrix(formula, data)[, -1] %*% coef(model)))
    )
  })
  function(rows, times) {
    of <- function(arm) arm$hazard(times) * arm$risk[rows]
    ifelse(data$treatment[rows] == 1, of(arms[[2]]), of(arms[[1]]))
  }
}

# The weight of each of the `long` rows. After a competing event it stays fixed.
long_weights <- function(data, long, target, censoring, competing, counts) {
  weights <- balancing(data, target, counts)[long$row]
  if (!censoring) {
    return(weights)
  }
  data$event <- if (competing) sign(data$cause) else data$event
  hazard <- censoring_hazard(data, data$event == 0, counts)
  weights * exp(hazard(long$row, pmin(long$t, long$time)))
}

curves <- function(data, horizon, target, censoring = FALSE,
                   competing = FALSE) {
  data <- complete(data)
  any_cause <- data
  if (competing) any_cause$event <- sign(data$cause)
  long <- at_event_times(any_cause, t <= pmin(data$time, horizon))
  kinds <- if (competing) c("incidence", "rmtl") else c("survival", "rmst")
  names <- outer(kinds, c(":control", ":treated", "_difference"), paste0)
  jackknife(function(counts) {
    weights <- long_weights(data, long, target, censoring, competing, counts)
    read <- function(own) {
      total <- function(flags) drop(rowsum((weights * flags)[own], long$t[own]))
      survival <- cumprod(1 - total(long$fails) / total(1))
      before <- c(1, head(survival, -1))
      risk <- cumsum(before * total(long$fails & long$cause == 1) / total(1))
      heights <- if (competing) c(0, risk) else c(1, survival)
      widths <- diff(c(0, sort(unique(long$t)), horizon))
      c(tail(heights, 1), sum(heights * widths))
    }
    arms <- lapply(0:1, function(arm) read(long$treatment == arm))
    setNames(c(unlist(arms), arms[[2]] - arms[[1]]), names)
  }, data$cluster)
}

# What gives censoring weights the mean 1 among those at risk at each time.
stabiliser <- function(long, plain, weighted) {
  at_risk <- long$t <= long$time
  total <- function(weights) ave(weights * at_risk, long$t, FUN = sum)
  total(plain) / total(weighted)
}

# A function from the multipliers to the stabilised weights of the `long` rows.
stabilised <- function(data, long, target, censoring, competing) {
  of <- function(counts, with = censoring) {
    long_weights(data, long, target, with, competing, counts)
  }
  ones <- rep(1, nrow(data))
  scale <- stabiliser(long, of(ones, FALSE), of(ones))
  function(counts) scale * of(counts)
}

weighted_cox <- function(long, weights, ties = "efron") {
  coxph.fit(
    cbind(as.numeric(long$treatment)), Surv(long$t, long$fails),
    match(long$t, unique(long$t)), NULL, 0, tight, weights, ties, NULL,
    resid = FALSE
  )$coefficients
}

hazard_ratio <- function(data, target = "none", censoring = FALSE,
                         competing = FALSE) {
  data <- complete(data)
  long <- at_event_times(data, t <= data$time | competing & data$cause == 2)
  weights <- stabilised(data, long, target, censoring, competing)
  name <- if (competing) "log_shr:treatment" else "log_hr:treatment"
  ties <- if (competing) "breslow" else "efron"
  estimator <- function(counts) weighted_cox(long, weights(counts), ties)
  jackknife(function(counts) setNames(estimator(counts), name), data$cluster)
}

log_rank <- function(data, target, censoring) {
  data <- complete(data)
  long <- at_event_times(data, t <= data$time)
  weights_of <- stabilised(data, long, target, censoring, FALSE)
  score <- jackknife(function(counts) {
    weights <- weights_of(counts)
    total <- function(values) ave(weights * values, long$t, FUN = sum)
    excess <- long$treatment - total(long$treatment) / total(1)
    c(score = sum((weights * excess)[long$fails]))
  }, data$cluster)
  c(no_effect = score$estimate / score$se)
}

# Each subject's restricted mean and survival, were their covariates `new`.
read_cox <- function(data, counts, horizon) {
  model <- coxph(
    Surv(time, event) ~ treatment * x + strata(site > 2), data,
    weights = counts, control = tight, robust = FALSE, model = TRUE
  )
  base <- suppressWarnings(basehaz(model, centered = FALSE))
  base <- split(base[base$time <= horizon, ], ~strata)
  function(new) {
    risk <- exp(model.matrix(~ treatment * x, new)[, -1] %*% coef(model))
    t(mapply(function(risk, own) {
      survival <- exp(-risk * c(0, own$hazard))
      c(sum(survival * diff(c(0, own$time, horizon))), tail(survival, 1))
    }, risk, base[1 + (new$site > 2)]))
  }
}

read_aft <- function(data, counts, horizon) {
  model <- survreg(
    Surv(time, event) ~ treatment * x, data,
    weights = counts, dist = "lognormal",
    control = survreg.control(rel.tolerance = 1e-13)
  )
  function(new) {
    centre <- predict(model, new, type = "lp")
    z <- (log(horizon) - centre) / model$scale
    early <- exp(centre + model$scale^2 / 2) * pnorm(z - model$scale)
    cbind(early + horizon * pnorm(-z), pnorm(-z))
  }
}

standardised <- function(data, horizon, model) {
  data <- complete(data)
  ends <- c(":control", ":treated", "_difference")
  jackknife(function(counts) {
    read <- get(paste0("read_", model))(data, counts, horizon)
    arms <- lapply(0:1, function(arm) {
      drop(counts %*% read(transform(data, treatment = arm))) / sum(counts)
    })
    names <- outer(c("rmst", "survival"), ends, paste0)
    setNames(c(unlist(arms), arms[[2]] - arms[[1]]), names)
  }, data$cluster)
}

ghosh_lin <- function(data) {
  data <- complete(data)
  # The formula needs these by their own names.
  Event <- timereg::Event # nolint: object_name_linter, object_usage_linter.
  coefficients_of(prefix = "log_shr:", mets::recreg(
    Event(start, stop, cause) ~ treatment + x + cluster(id), data,
    cause = 1, death.code = 2, cens.code = 0
  ))
}

# The model of censoring uses the count of events so far, which changes.
recurrent_weighted <- function(data) {
  data <- transform(complete(data), time = stop)
  long <- at_event_times(data, data$start < t & t <= data$stop)
  is_last <- !duplicated(data$id, fromLast = TRUE)
  ended <- transform(data, event = data$event * is_last)
  rows <- seq_len(nrow(data))
  weights <- function(counts) {
    hazard <- censoring_hazard(
      ended, is_last & data$cause == 0, counts, ~ count + x, data$start + 1e-7
    )
    entry <- hazard(rows, data$start + 1e-7)
    within <- hazard(rows, data$stop + 1e-7) - entry
    earlier <- ave(within, data$id, FUN = cumsum) - within - entry
    counts[long$row] * exp(earlier[long$row] + hazard(long$row, long$t))
  }
  scale <- stabiliser(long, 1, weights(rep(1, nrow(data))))
  jackknife(function(counts) {
    c("log_hr:treatment" = weighted_cox(long, scale * weights(counts))[[1]])
  }, data$block)
}

predicted_risks <- function(data, newdata, horizon) {
  model <- coxph(
    Surv(time, event) ~ x + factor(site) + strata(treatment), data,
    control = tight
  )
  expected <- predict(
    model, transform(newdata, time = horizon, event = 0),
    type = "expected"
  )
  list(predictions = 1 - exp(-expected))
}

imputed <- function(data) {
  hazard <- function(cause) {
    curve <- survfit(Surv(data$time, data$cause == cause) ~ 1, ctype = 1)
    curve$cumhaz[match(data$time, curve$time)]
  }
  columns <- data.frame(
    data[c("x", "z")],
    kind = factor(data$cause), first = hazard(1), second = hazard(2)
  )
  draws <- mice::mice(
    columns, 200, "norm",
    maxit = 1, printFlag = FALSE, eps = 0, remove.collinear = FALSE
  )
  fits <- lapply(1:200, function(draw) {
    crr(transform(data, x = mice::complete(draws, draw)$x), c("x", "z"))
  })
  pooled <- lapply(1:2, function(term) {
    mice::pool.scalar(
      vapply(fits, function(fit) fit$coef[[term]], 0),
      vapply(fits, function(fit) fit$var[term, term], 0)
    )
  })
  data.frame(
    name = c("log_shr:x", "log_shr:z"),
    estimate = vapply(pooled, `[[`, 0, "qbar"),
    se = sqrt(vapply(pooled, `[[`, 0, "t"))
  )
}
