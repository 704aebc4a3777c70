# Makes R's values for the cases of a reference file, and says how they agree with those stored there.
#
#   Rscript tools/reference_values.R FILE.json [only=PATTERN] [mle=no] [seed=1] [output=NEW.json]
#
# Run it from the top of the repository, with jsonlite, tergm and, for valued cases, ergm.count. It reads the
# data itself, so nothing here rests on tiewise. `only` chooses cases by their data. The status is 1 if a
# value is outside its tolerance. `output` gets the cases with the new values; FILE.json is only read.
#
# A case has these keys, and any others are copied:
#   data        a bundled example, a folder of ../shared/data, or one of ergm's faux.* networks.
#               Nodes with a column `mode` of 1 and 2 make a two-mode network.
#   select      `relation`, `waves` and `min_value`, as for Network.select
#   directed    false makes a tie of either direction an undirected one
#   valued      true models the column `value`; otherwise every listed tie is 1
#   statistics  formulas, each with its statistics by name. They can name another relation, or `previous`,
#               the wave before.
#   model       "ergm" or "tergm", with `formula` and perhaps `constraints`, `reference` and `start`
#   mple, mle   the estimates. A new case asks for them, or for a formula's statistics, with {}.
suppressMessages(library(tergm))
library(magrittr)  # Formulas can use its pipe, as ergm's manual does. It is installed with ergm.

# The tolerances of docs/validation.md, and their units.
TOLERANCE <- c(statistics = 1e-6, mple = 1e-3, estimate = 0.25, std_error = 0.15)
UNIT <- c(statistics = "relative", mple = "absolute", estimate = "standard errors", std_error = "relative")
FOLDERS <- c("src/tiewise/io/examples", "../shared/data")

# The data ----------------------------------------------------------------------------------------------------

read_table <- function(folder, name) {
  read.csv(file.path(folder, name), na.strings = "", check.names = FALSE, encoding = "UTF-8")
}

tie_matrix <- function(case, nodes, ties) {
  cells <- matrix(0, nrow(nodes), nrow(nodes))
  ends <- cbind(match(ties$source, nodes$id), match(ties$target, nodes$id))
  cells[ends] <- if (isTRUE(case[["valued"]])) ties$value else 1
  if (isFALSE(case[["directed"]])) cells <- pmax(cells, t(cells))
  if (is.null(nodes[["mode"]])) cells else cells[nodes$mode == 1, nodes$mode == 2]
}

as_network <- function(case, nodes, cells) {
  two_mode <- !is.null(nodes[["mode"]])
  net <- network(
    cells,
    directed = !isFALSE(case[["directed"]]), matrix.type = if (two_mode) "bipartite" else "adjacency",
    bipartite = if (two_mode) nrow(cells) else FALSE, ignore.eval = FALSE, names.eval = "value"
  )
  network.vertex.names(net) <- as.character(nodes$id)
  for (name in setdiff(names(nodes), "id")) set.vertex.attribute(net, name, nodes[[name]])
  net
}

# An environment with the network or series `net`, and the matrices that a formula can name. NULL without data.
data_of <- function(case) {
  scope <- new.env()
  if (startsWith(case$data, "faux.")) {
    scope$net <- get(data(list = case$data, package = "ergm", envir = scope), scope)
    return(scope)
  }
  folder <- Find(dir.exists, file.path(FOLDERS, case$data))
  if (is.null(folder)) return(NULL)
  nodes <- read_table(folder, "nodes.csv")
  if (!is.null(nodes[["mode"]])) nodes <- nodes[order(nodes$mode), ]
  ties <- read_table(folder, "ties.csv")
  if (is.null(ties[["wave"]])) ties$wave <- 1
  if (is.null(ties[["relation"]])) ties$relation <- "tie"
  all_waves <- sort(unique(ties$wave))
  waves <- unlist(case$select$waves) %||% all_waves
  relation <- case$select$relation %||% unique(ties$relation)
  stopifnot(length(relation) == 1, names(case$select) %in% c("relation", "waves", "min_value"))
  if (!is.null(case$select$min_value)) ties <- ties[ties$value >= case$select$min_value, ]
  cells <- function(wave, name) tie_matrix(case, nodes, ties[ties$wave == wave & ties$relation == name, ])

  networks <- lapply(waves, function(wave) as_network(case, nodes, cells(wave, relation)))
  if (length(waves) > 1) {
    scope$net <- NetSeries(networks)
    return(scope)
  }
  covariates <- sapply(setdiff(ties$relation, relation), cells, wave = waves, simplify = FALSE)
  if (waves > all_waves[1]) covariates$previous <- cells(max(all_waves[all_waves < waves]), relation)
  net <- networks[[1]]
  for (name in names(covariates)) net %n% name <- covariates[[name]]
  list2env(c(list(net = net), covariates), scope)
}

# R's values --------------------------------------------------------------------------------------------------

arguments_of <- function(case, scope, terms) {
  arguments <- list(as.formula(paste("net ~", terms), scope))
  if (isTRUE(case[["valued"]])) {
    suppressMessages(library(ergm.count))
    arguments$response <- "value"
  }
  for (key in intersect(c("constraints", "reference"), names(case))) {
    arguments[[key]] <- as.formula(paste("~", case[[key]]), scope)
  }
  arguments
}

quietly <- function(work, arguments) suppressMessages(suppressWarnings(do.call(work, arguments)))

# A model of a NetSeries is fitted by ergm too, which gives the conditional estimates of tergm.
fit_of <- function(case, scope, estimate, seed) {
  control <- control.ergm(seed = seed, init = unlist(case[["start"]]))
  settings <- list(estimate = estimate, eval.loglik = FALSE, control = control)
  quietly(ergm, c(arguments_of(case, scope, case$formula), settings))
}

with_new_values <- function(case, scope, settings) {
  seed <- as.integer(settings$seed)
  for (terms in names(case[["statistics"]])) {
    case$statistics[[terms]] <- as.list(quietly(summary, arguments_of(case, scope, terms)))
  }
  if (!is.null(case[["mple"]])) case$mple <- as.list(coef(fit_of(case, scope, "MPLE", seed)))
  if (!is.null(case[["mle"]])) {
    fit <- fit_of(case, scope, "MLE", seed)
    case$mle <- list(
      estimate = as.list(coef(fit)),
      std_error = as.list(sqrt(diag(vcov(fit)))),
      mc_error = as.list(sqrt(diag(vcov(fit, sources = "estimation"))))
    )
  }
  case
}

# Agreement ---------------------------------------------------------------------------------------------------

# Prints the largest difference in units of `scale`, and returns whether it is within the tolerance.
agrees <- function(data, what, stored, made, scale) {
  stored <- unlist(stored)
  made <- unlist(made)
  if (length(stored) == 0) return(TRUE)
  if (!identical(names(stored), names(made))) {
    unshared <- union(setdiff(names(stored), names(made)), setdiff(names(made), names(stored)))
    cat(sprintf("%-20s %-10s OTHER NAMES, or another order: %s\n", data, what, toString(unshared)))
    return(FALSE)
  }
  gap <- max(ifelse(made == stored, 0, abs(made - stored) / abs(unlist(scale))))
  within <- isTRUE(gap <= TOLERANCE[[what]])
  cat(sprintf(
    "%-20s %-10s %4d values, at most %.2g apart (%s)%s\n",
    data, what, length(stored), gap, UNIT[[what]], if (within) "" else "  MISSED"
  ))
  within
}

case_agrees <- function(old, new) {
  all(
    agrees(old$data, "statistics", old[["statistics"]], new[["statistics"]], old[["statistics"]]),
    agrees(old$data, "mple", old[["mple"]], new[["mple"]], 1),
    agrees(old$data, "estimate", old$mle$estimate, new$mle$estimate, old$mle$std_error),
    agrees(old$data, "std_error", old$mle$std_error, new$mle$std_error, old$mle$std_error)
  )
}

given <- commandArgs(TRUE)
settings <- list(only = "", mle = "yes", seed = "1", output = "")
keys <- sub("=.*", "", given[-1])
if (length(given) == 0 || !all(keys %in% names(settings))) {
  stop("Give FILE.json, then any of only=, mle=no, seed= and output=.", call. = FALSE)
}
settings[keys] <- sub("^[^=]*=", "", given[-1])

cases <- jsonlite::read_json(given[1])
agreed <- TRUE
cat(sprintf("ergm %s, tergm %s\n", packageVersion("ergm"), packageVersion("tergm")))
for (number in grep(settings$only, sapply(cases, `[[`, "data"))) {
  old <- cases[[number]]
  if (!is.null(old[["model"]]) && !old$model %in% c("ergm", "tergm")) stop("No recipe for the model ", old$model)
  if (settings$mle == "no") old$mle <- NULL
  scope <- data_of(old)
  if (is.null(scope)) {
    cat(sprintf("Skipped: the data %s are not in %s.\n", old$data, paste(FOLDERS, collapse = " or ")))
    next
  }
  new <- with_new_values(old, scope, settings)
  agreed <- case_agrees(old, new) && agreed
  cases[[number]][names(new)] <- new
}
if (nzchar(settings$output)) {
  jsonlite::write_json(cases, settings$output, auto_unbox = TRUE, digits = NA, pretty = TRUE, null = "null")
}
quit(status = as.integer(!agreed))
