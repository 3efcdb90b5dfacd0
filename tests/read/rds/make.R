# Writes the .rds files of this folder from simulated counts. Run it here with Seurat 4 and SingleCellExperiment,
# and again with Seurat 5.
suppressMessages({library(Seurat); library(Matrix)})
set.seed(0)
types <- rep(c("L2/3 IT", "\u03b2 cell", "T cell"), 8)
types[24] <- NA
cells <- paste0("cell", 1:24)
draw <- function(names) matrix(rpois(length(names) * 24, 1.5), ncol = 24, dimnames = list(names, cells))
counts <- draw(paste0("GENE", 1:30))
peaks <- draw(paste0("chr1-", 1:40 * 1000, "-", 1:40 * 1000 + 500))
positions <- data.frame(x = 1:24, y = (1:24)^2, cell = cells)
write.csv(counts, "counts.csv")
write.table(peaks, "peaks.tsv", sep = "\t", quote = FALSE)
sparse <- as(counts, "CsparseMatrix")
described <- data.frame(cell_type = factor(types), donor = rep(c("a", "b"), 12), row.names = cells)
keep <- function(object, name) saveRDS(object, name, compress = "xz")

object <- CreateSeuratObject(sparse, meta.data = described)
if (packageVersion("Seurat") >= "5") {
  object[["RNA"]] <- split(object[["RNA"]], f = object$donor)
  object <- ScaleData(NormalizeData(object, verbose = FALSE), verbose = FALSE)
  keep(object, "seurat5_split.rds")
  object <- JoinLayers(object)
  object[["RNA"]]$counts <- NULL
  object[["fov"]] <- CreateFOV(positions, type = "centroids", assay = "RNA")
  keep(object, "seurat5_log_positions.rds")
} else {
  object <- ScaleData(NormalizeData(object, verbose = FALSE), verbose = FALSE)
  object[["ADT"]] <- CreateAssayObject(draw(paste0("protein", 1:35)))
  object[["ATAC"]] <- CreateAssayObject(peaks)
  DefaultAssay(object) <- "ADT"
  keep(object, "seurat4_assays.rds")
  suppressMessages(library(SingleCellExperiment))
  by_id <- `rownames<-`(counts, sprintf("ENSG%011d", 1:30))
  assays <- list(logcounts = log2(by_id + 1), counts = as(by_id, "CsparseMatrix"))
  keep(SingleCellExperiment(assays, colData = described, rowData = DataFrame(symbol = rownames(counts))), "sce.rds")
  keep(sparse, "matrix.rds")
  keep(list(a = 1), "list.rds")
}
