# Rscript summary.R FOLDER: reads cases.json, saves each network as NUMBER.rds, and writes answers.json.
suppressMessages(library(tergm))
`%>%` <- function(left, right) eval(as.call(append(as.list(substitute(right)), list(left), 1)))
folder <- commandArgs(TRUE)[1]
given <- jsonlite::read_json(file.path(folder, "cases.json"), simplifyVector = TRUE, simplifyDataFrame = FALSE)

wave_of <- function(data, ties) {
  net <- network(ties, directed = data$directed, matrix.type = "adjacency")
  if (!is.null(first <- data$first_mode)) {
    net <- network(ties[1:first, -(1:first)], directed = FALSE, bipartite = first, matrix.type = "bipartite")
  }
  network.vertex.names(net) <- data$ids
  for (name in names(data$attributes)) {
    values <- data$attributes[[name]]
    if (name == "rank") values <- as.list(factor(values, levels = data$ranks))
    set.vertex.attribute(net, name, values)
  }
  net
}

# A few formulas crash R, so each network's are counted in a copy of the process, and if need be one by one.
apart <- function(value) suppressWarnings(parallel::mccollect(parallel::mcparallel(value))[[1]])
invisible(summary(NetSeries(network(diag(3)), network(diag(3))) ~ Form(~edges + nodefactor(~1:3))))

answers <- lapply(seq_along(given), function(number) {
  data <- given[[number]]$network
  waves <- lapply(seq_len(dim(data$ties)[1]), function(wave) wave_of(data, data$ties[wave, , ]))
  saveRDS(if (length(waves) == 1) waves[[1]] else waves, file.path(folder, paste0(number - 1, ".rds")))
  net <- if (length(waves) == 1) waves[[1]] else NetSeries(waves)
  near <- data$near
  kin <- network(near + t(near) >= 1.5, directed = data$directed, matrix.type = "adjacency")
  count <- function(text) {
    tryCatch({
      found <- suppressMessages(suppressWarnings(summary(as.formula(paste("net ~", text)))))
      list(names = I(as.character(names(found))), values = I(as.numeric(found)))
    }, error = function(problem) list(error = conditionMessage(problem)))
  }
  answer <- function(text) {
    bare <- length(waves) > 2 && !grepl("(Form|Persist|Diss|Change|Cross)\\(", text)
    c(count(text), if (bare) list(by_wave = count(paste0("Cross(~", text, ")"))))
  }
  formulas <- given[[number]]$formulas
  all <- apart(lapply(formulas, answer))
  if (is.list(all)) all else lapply(formulas, function(text) {
    if (is.list(own <- apart(answer(text)))) own else list(error = "R crashes")
  })
})
versions <- sapply(c("ergm", "tergm"), function(name) as.character(packageVersion(name)), simplify = FALSE)
jsonlite::write_json(
  list(versions = versions, answers = answers), file.path(folder, "answers.json"), auto_unbox = TRUE, digits = NA
)
