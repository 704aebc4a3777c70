# Rscript valued.R FOLDER: reads cases.json, and writes answers.json with the statistics of the ties' values.
suppressMessages(library(ergm.count))
folder <- commandArgs(TRUE)[1]
given <- jsonlite::read_json(file.path(folder, "cases.json"), simplifyVector = TRUE, simplifyDataFrame = FALSE)

answers <- lapply(given, function(case) {
  data <- case$network
  net <- network(data$values, directed = data$directed, matrix.type = "adjacency", ignore.eval = FALSE, names.eval = "value")
  for (name in names(data$attributes)) set.vertex.attribute(net, name, data$attributes[[name]])
  net %n% "near" <- data$near
  lapply(case$formulas, function(text) {
    tryCatch({
      found <- suppressMessages(suppressWarnings(summary(as.formula(paste("net ~", text)), response = "value")))
      list(names = I(as.character(names(found))), values = I(as.numeric(found)))
    }, error = function(problem) list(error = conditionMessage(problem)))
  })
})
jsonlite::write_json(answers, file.path(folder, "answers.json"), auto_unbox = TRUE, digits = NA)
