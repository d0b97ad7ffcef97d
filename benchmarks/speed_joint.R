# Time one EM iteration of iASeq: Rscript speed_joint.R CHECKOUT COUNTS DATASETS OUTPUT K...
arguments <- commandArgs(trailingOnly = TRUE)
for (file in list.files(file.path(arguments[1], "R"), full.names = TRUE)) source(file)
dataset <- scan(arguments[3], quiet = TRUE)
samples <- length(dataset)
# The reference counts of every sample, then the alternative ones.
counts <- matrix(scan(arguments[2], quiet = TRUE), ncol = 2 * samples, byrow = TRUE)

seconds <- function(classes, iterations) {
  taken <- system.time(iASeqmotiffit(
    counts, rep(dataset, 2), rep(seq_len(samples), 2), rep(0:1, each = samples),
    K = classes, iter.max = iterations, tol = 0
  ))
  taken[["user.self"]] + taken[["sys.self"]]
}

# R compiles a function during its first calls, which must not count.
iASeqmotiffit <- compiler::cmpfun(iASeqmotiffit)
# The shorter run comes first, so that any warming up counts in iASeq's favour.
iteration <- function(k) diff(c(seconds(k, 1), seconds(k, 3))) / 2
each <- sapply(as.integer(arguments[-(1:4)]), iteration)
write(each, arguments[4])
