# Reads reference, query, labels, lsi (or NULL), seed and the method's options; evaluates to query cells by types probabilities.
# Cells, genes and types get neutral names, which Seurat leaves alone.
suppressPackageStartupMessages(library(Seurat))
options(future.globals.maxSize = Inf)
set.seed(seed)

normalised <- function(counts, kept = NULL) {
  if (!is.null(kept)) counts <- counts[kept, ]
  NormalizeData(CreateSeuratObject(counts), verbose = FALSE)
}
reference <- FindVariableFeatures(normalised(reference), nfeatures = genes, verbose = FALSE)
query <- normalised(query, if (reduction == "cca") VariableFeatures(reference))

# Seurat stops when a neighbourhood or the number of components outgrows the data.
fewest <- min(ncol(reference), ncol(query)) - 1
dimensions <- min(dimensions, ncol(reference) - 2, if (reduction == "cca") fewest - 1, length(VariableFeatures(reference)) - 2)
space <- if (reduction == "cca") "cca" else "pcaproject"
anchors <- FindTransferAnchors(
  reference, query,
  reduction = space,
  npcs = dimensions, dims = seq_len(dimensions), k.filter = NA,
  k.anchor = min(k_anchor, fewest), k.score = min(k_score, fewest - 1), verbose = FALSE
)
anchored <- length(unique(anchors@anchors[, "cell2"]))
weighing <- seq_len(dimensions)
if (!is.null(lsi)) {
  dimnames(lsi) <- list(colnames(query), paste0("LSI_", seq_len(ncol(lsi))))
  space <- CreateDimReducObject(lsi, key = "LSI_", assay = "RNA")
  weighing <- 2:min(dimensions, ncol(lsi)) # the first component is depth
}
scores <- TransferData(
  anchors, paste0("t", labels),
  weight.reduction = space, dims = weighing, k.weight = min(k_weight, anchored), verbose = FALSE
)
probabilities <- as.matrix(scores[, paste0("prediction.score.t", 0:max(labels))])
probabilities[is.na(probabilities)] <- 0
probabilities
