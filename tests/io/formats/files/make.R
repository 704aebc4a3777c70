# Writes the R files in this folder: Rscript make.R
library(network)
ids <- c("ann", "bob", "Zoë")
first <- network(matrix(c(0, 1, 0, NA, 0, 1, 0, 0, 0), 3, byrow = TRUE, dimnames = list(ids, ids)))
first %v% "age" <- c(11, NA, 13)
second <- network.initialize(3)
network.vertex.names(second) <- rev(ids)
add.edges(second, c(3, 1, 2), c(2, 3, 3), names.eval = as.list(rep("score", 3)), vals.eval = list(4, 5, 6))
delete.edges(second, 3)
saveRDS(list(first, second), "waves.rds")
saveRDS(second, "scored.rds", compress = "xz")
w1 <- matrix(c(0L, 1L, NA, 0L), 2, byrow = TRUE, dimnames = list(c("a", "b"), c("a", "b")))
w2 <- w1[2:1, ]
action <- function() file.create("ran")
save(w2, w1, action, file = "matrices.rda")
saveRDS(array(c(0, 0, 1, 0, 0, 1, NA, 0), c(2, 2, 2)), "array.rds")
saveRDS(data.frame(from = factor(c("b", "a")), to = c("a", "c"), wave = 1:2), "frame.rds")
saveRDS(network.initialize(3, bipartite = 1), "bipartite.rds")
saveRDS(networkDynamic::activate.edges(first, onset = 0, terminus = 1), "dynamic.rds")
saveRDS(1:2000000000, "range.rds")

ring <- function(n) network(cbind(1:n, c(2:n, 1)), matrix.type = "edgelist")
saveRDS(list(ring(20), ring(24), ring(22)), "classes.rds")
saveRDS(list(north = list(ring(3), ring(3)), south = list(ring(4), ring(4))), "panels.rds")
one <- function(i, j, age) {
  net <- network.initialize(3)
  net[i, j] <- 1
  set.vertex.attribute(net, "age", age + 0:2)
}
series <- list(one(1, 2, 10), one(2, 3, 20), one(3, 1, 30))
series[[3]][1, 3] <- NA
four <- ring(4)
saveRDS(ergm.multi::Networks(A = series[[1]], B = set.vertex.attribute(four, "age", 1:4)), "networks.rds")
saveRDS(tergm::NetSeries(series), "series.rds")
saveRDS(ergm.multi::Layer(likes = one(1, 2, 10), helps = one(2, 3, 10)), "layers.rds")

friends <- one(1, 2, 10)
pupils <- data.frame(sex = c("F", "M", "F"))
mood <- matrix(c(1, NA, 3), 3)
events <- network.initialize(3, bipartite = 1)
line <- lm(c(0, 1, 1, 0) ~ c(1, 2, 4, 4))
link <- compiler::cmpfun(function(x) x + 1)
environment(link) <- .BaseNamespaceEnv
fit <- structure(list(network = friends, hessian = diag(2), link = link), class = "ergm")
bytes <- list(as.raw(1:3), as.environment("package:stats"))
suppressWarnings(save(line, fit, bytes, friends, file = "fitted.rda", compress = "xz"))
save(friends, pupils, mood, events, file = "workspace.rda")

days <- as.Date(c("2021-02-01", "2020-11-30"))
hours <- as.POSIXct(c("2021-02-01 00:30", "2020-11-30 23:30"), tz = "Asia/Tokyo")
saveRDS(data.frame(from = c("a", "b"), to = c("b", "a"), wave = days), "dates.rds")
saveRDS(data.frame(from = c("a", "b"), to = c("b", "a"), wave = hours), "times.rds")
saveRDS(data.frame(from = c("a", "b"), to = c("b", "a"), value = c(2L, NA)), "unknown.rds")

library(Matrix)
cells <- matrix(c(0, 2, 0, 0, 0, NA, 1, 0, 0), 3, byrow = TRUE, dimnames = list(letters[1:3], letters[1:3]))
by_column <- as(cells, "CsparseMatrix")
by_row <- as(by_column, "RsparseMatrix")
triplets <- as(by_column, "TsparseMatrix")
dense <- Matrix(cells, sparse = FALSE)
logical <- by_column > 0
pattern <- sparseMatrix(1:2, 2:3, dims = c(3, 3))
symmetric <- forceSymmetric(by_column)
save(by_column, by_row, triplets, dense, logical, pattern, symmetric, file = "sparse.rda")
saveRDS(sparseMatrix(1, 2, dims = c(2e9, 2e9), repr = "T"), "vast.rds")

stack <- function(waves) {
  cells <- array(0, c(waves, 3, 3))
  cells[1, 1, 2] <- cells[waves, 2, 3] <- 1
  cells
}
flat <- stack(2)
cube <- stack(3)
pairs <- cbind(c(1, 2), c(2, 3))
save(flat, cube, pairs, file = "stacks.rda")
saveRDS(array(1 - diag(5), c(5, 5, 5)), "perceived.rds")
