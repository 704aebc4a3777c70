# Writes tests/reference/random_effects.json: Rscript tools/random_effects.R
# With independent ties, a class is two binomial counts: of the pairs of the same sex, and of the others.
suppressMessages(library(lme4))
set.seed(1)

case <- function(name, groups, sizes, density, spreads, random) {
  size <- sample(sizes, groups, replace = TRUE)
  girls <- size %/% 2
  alike <- girls * (girls - 1) + (size - girls) * (size - girls - 1)
  treated <- seq_len(groups) %% 2
  level <- density + 0.3 * treated + spreads[1] * rnorm(groups)
  selection <- 0.5 + spreads[2] * rnorm(groups)
  cells <- data.frame(
    group = seq_len(groups), treated = treated, same = rep(0:1, each = groups),
    pairs = c(size * (size - 1) - alike, alike)
  )
  cells$ties <- rbinom(2 * groups, cells$pairs, plogis(c(level, level + selection)))
  formula <- as.formula(paste("cbind(ties, pairs - ties) ~ same + treated +", random))
  fit <- glmer(formula, cells, binomial, control = glmerControl(optimizer = "bobyqa"))
  values <- list(
    sizes = size, unlike = cells$ties[cells$same == 0], alike = cells$ties[cells$same == 1],
    estimates = fixef(fit), errors = sqrt(diag(as.matrix(vcov(fit)))),
    sd = attr(VarCorr(fit)$group, "stddev"), densities = coef(fit)$group[, 1],
    log_likelihood = as.numeric(logLik(fit)) - sum(lchoose(cells$pairs, cells$ties))
  )
  rows <- sapply(values, function(x) paste(signif(x, 8), collapse = ", "))
  sprintf('"%s": {\n%s\n}', name, paste(sprintf('  "%s": [%s]', names(rows), rows), collapse = ",\n"))
}

cases <- c(
  case("densities", 24, 15:30, -2, c(0.5, 0), "(1 | group)"),
  case("selection", 24, 15:30, -2, c(0.4, 0.5), "(1 + same | group)"),
  case("few", 6, 15:30, -2, c(0.4, 0.5), "(1 + same | group)"),
  case("tiny classes", 100, 5:9, -2.5, c(0.7, 0.7), "(1 + same | group)")
)
writeLines(c("{", paste(cases, collapse = ",\n"), "}"), "tests/reference/random_effects.json")
