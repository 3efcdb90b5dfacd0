library(Matrix)

annotate <- function(reference, labels, query, total = 1e4) {
  normalised <- function(counts) log1p(counts %*% Diagonal(x = total / pmax(colSums(counts), 1)))
  means <- as.matrix(normalised(reference) %*% t(fac2sparse(labels) / as.vector(table(labels))))
  similarity <- crossprod(normalised(query), scale(means))
  levels(labels)[max.col(as.matrix(similarity), "first")]
}
