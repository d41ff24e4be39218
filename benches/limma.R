# limma's moderated t for every condition against the first.
#
#   Rscript limma.R MATRIX DESIGN OUTPUT
#
# MATRIX has a column of proteins and one for each run, and is empty where a protein was not seen.
# DESIGN has run, condition and perhaps batch. Prints the best of five times for the fit alone.
files <- commandArgs(trailingOnly = TRUE)
design <- read.delim(files[2], colClasses = "character")
values <- as.matrix(read.delim(files[1], row.names = 1, check.names = FALSE, quote = "")[design$run])
condition <- factor(design$condition, unique(design$condition))
x <- if (is.null(design$batch)) model.matrix(~condition) else model.matrix(~ design$batch + condition)
wanted <- grep("^condition", colnames(x), value = TRUE)

test <- function() {
  fit <- limma::eBayes(limma::lmFit(log2(values), x))
  lapply(wanted, function(name) limma::topTable(fit, name, number = Inf, sort.by = "none"))
}
cat(min(replicate(5, system.time(tables <<- suppressWarnings(test()))[["elapsed"]])))

rows <- Map(function(table, name) {
  contrast <- paste(sub("^condition", "", name), "vs", levels(condition)[1])
  with(table, data.frame(
    Contrast = contrast, Prey = rownames(values), Log2FoldChange = logFC, SE = logFC / t,
    PValue = P.Value, FDR = adj.P.Val
  ))
}, tables, wanted)
rows <- do.call(rbind, rows)
rows[-(1:2)] <- signif(rows[-(1:2)], 10)
write.table(rows[!is.na(rows$PValue), ], files[3], sep = "\t", quote = FALSE, row.names = FALSE)
