# Reads script, reference, query, labels, seed and settings. Evaluates to what the script's `annotate` found, as type
# codes or as cells by types probabilities, and to its warnings.
refuse <- function(...) stop(..., call. = FALSE)

own <- new.env(parent = globalenv())
set.seed(seed)
eval(parse(text = script, keep.source = FALSE, encoding = "UTF-8"), own)
annotate <- get0("annotate", own, mode = "function", inherits = FALSE)
if (is.null(annotate)) refuse("the script must define annotate <- function(reference, labels, query)")

types <- paste0("t", 0:max(labels))
labels <- factor(types[labels + 1], types)
notes <- character()
note <- function(warning) {
  notes <<- c(notes, conditionMessage(warning))
  tryInvokeRestart("muffleWarning")
}
# By name, not by value: some packages log the calls that led to them, and spelling out a matrix takes minutes.
arguments <- c(alist(reference, labels, query), settings)
found <- withCallingHandlers(do.call("annotate", arguments), warning = note)

in_order <- function(cells) {
  if (!setequal(cells, colnames(query))) seq_len(ncol(query)) else match(colnames(query), cells)
}
if (NROW(found) != ncol(query)) {
  refuse("annotate must return a label or a row for each of the ", ncol(query), " query cells, not ", NROW(found))
}
if (length(dim(found)) == 2 && ncol(found) > 1) {
  if (is.null(colnames(found)) || !all(colnames(found) %in% types)) {
    refuse("the columns of the probabilities must be named by levels(labels)")
  }
  given <- as.matrix(found)[in_order(rownames(found)), , drop = FALSE]
  found <- matrix(0, nrow(given), length(types), dimnames = list(NULL, types))
  found[, colnames(given)] <- given
} else {
  given <- as.matrix(found)
  given <- as.character(given)[in_order(rownames(given))]
  if (length(strangers <- setdiff(given, c(types, NA)))) {
    refuse("annotate returned ", sQuote(strangers[1], FALSE), ", which is not among levels(labels). To abstain, return NA")
  }
  found <- match(given, types, nomatch = 0L) - 1L
}
list(found = found, notes = head(unique(notes), 5))
