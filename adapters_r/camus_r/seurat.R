# Reads reference, query, labels, seed and the method's options; evaluates to query cells by types probabilities.
# Cells, genes and types get neutral names, which Seurat leaves alone.
suppressPackageStartupMessages(library(Seurat))
options(future.globals.maxSize = Inf)
set.seed(seed)

normalised <- function(slots, prefix) {
  names <- list(paste0("g", seq_len(slots$dim[1])), paste0(prefix, seq_len(slots$dim[2])))
  counts <- methods::new("dgCMatrix", i = slots$i, p = slots$p, x = slots$x, Dim = slots$dim, Dimnames = names)
  NormalizeData(CreateSeuratObject(counts), verbose = FALSE)
}
reference <- FindVariableFeatures(normalised(reference, "r"), nfeatures = genes, verbose = FALSE)
query <- normalised(query, "q")

# Seurat stops when a neighbourhood or the number of components outgrows the data.
fewest <- min(ncol(reference), ncol(query)) - 1
dimensions <- min(dimensions, ncol(reference) - 2, length(VariableFeatures(reference)) - 2)
anchors <- FindTransferAnchors(
  reference, query,
  npcs = dimensions, dims = seq_len(dimensions), k.filter = NA,
  k.anchor = min(k_anchor, fewest), k.score = min(k_score, fewest - 1), verbose = FALSE
)
anchored <- length(unique(anchors@anchors[, "cell2"]))
scores <- TransferData(
  anchors, paste0("t", labels),
  dims = seq_len(dimensions), k.weight = min(k_weight, anchored), verbose = FALSE
)
probabilities <- as.matrix(scores[, paste0("prediction.score.t", 0:max(labels))])
probabilities[is.na(probabilities)] <- 0
probabilities
