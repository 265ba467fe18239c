# What `make install-r` runs, from the top folder: installs rcredal, and pycredal for it.

if (getRversion() < "4.2") stop("rcredal needs R 4.2 or later, and this is ", getRversion(), ".")

library <- .libPaths()[1]
if (file.access(library, 2) != 0) {
  # R makes the user's own library only when it can ask.
  library <- strsplit(Sys.getenv("R_LIBS_USER"), .Platform$path.sep, fixed = TRUE)[[1]][1]
  dir.create(library, showWarnings = FALSE, recursive = TRUE)
  .libPaths(library)
}

has_reticulate <- function() {
  nzchar(system.file(package = "reticulate")) && utils::packageVersion("reticulate") >= "1.35"
}
if (!has_reticulate()) {
  if ("@CRAN@" %in% getOption("repos")) utils::chooseCRANmirror(ind = 1, local.only = TRUE)
  utils::install.packages("reticulate", library)
}
if (!has_reticulate()) {
  stop(
    "The R package reticulate, 1.35 or later, could not be installed; the reason is above. ",
    "Get it from CRAN, or as your system's r-cran-reticulate or r-reticulate, and run this again."
  )
}

install <- c("CMD", "INSTALL", "-l", shQuote(library), "r_bridge/rcredal")
if (system2(file.path(R.home("bin"), "R"), install) != 0) {
  stop("rcredal could not be installed into ", library, ". Set R_LIBS to a folder of your own.")
}

python <- commandArgs(trailingOnly = TRUE)
rcredal::install_pycredal(".", python = if (length(python)) python)
