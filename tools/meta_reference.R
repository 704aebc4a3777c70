# metafor's meta-analyses of made-up estimates, for tests/model/test_meta_regression.py.
# Run from the repository's top: Rscript tools/meta_reference.R
suppressMessages(library(metafor))
set.seed(1)

one_case <- function(groups, tau, slopes) {
  variances <- round(exp(rnorm(groups, -2.5, 0.9)), 4)
  x <- cbind(1, rep_len(0:1, groups), round(rnorm(groups, 25, 5)))[, 1:(1 + slopes), drop = FALSE]
  y <- round(0.5 + rnorm(groups, 0, sqrt(variances + tau^2)), 4)
  fit <- rma(y, variances, mods = x, intercept = FALSE, test = "knha", control = list(threshold = 1e-10))
  limits <- confint(fit, control = list(tol = 1e-10, tau2.max = 1e4))$random["tau", ]
  list(
    estimates = y, variances = variances, predictors = x,
    coefficients = lapply(
      list(estimate = c(fit$beta), std_error = fit$se, lower = fit$ci.lb, upper = fit$ci.ub, p_value = fit$pval), I
    ),
    heterogeneity = list(
      tau = sqrt(fit$tau2), lower = limits[["ci.lb"]], upper = limits[["ci.ub"]],
      q = fit$QE, p_value = fit$QEp, i_squared = fit$I2 / 100
    )
  )
}

cases <- Map(one_case, c(2, 3, 6, 6, 12, 24, 24, 60), c(1, 0.5, 0, 0.4, 0, 0.3, 1, 0.2), c(0, 0, 0, 1, 2, 0, 2, 1))
lines <- sapply(cases, jsonlite::toJSON, digits = 8, auto_unbox = TRUE)
writeLines(lines, "tests/reference/metafor.jsonl")
