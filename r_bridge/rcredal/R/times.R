# Python sees dates as days since 1970, and times and durations as seconds.

time_class <- function(cells) {
  if (inherits(cells, "POSIXt")) return("POSIXct")
  c(intersect(class(cells), c("Date", "difftime")), "numeric")[1]
}

as_numbers <- function(cells) {
  if (inherits(cells, "difftime")) as.double(cells, units = "secs") else as.double(cells)
}

# The inverse of as_numbers(), in the class, time zone and units of `column`.
like_column <- function(numbers, column) {
  switch(time_class(column),
    Date = .Date(numbers),
    POSIXct = .POSIXct(numbers, attr(column, "tzone")[1]),
    difftime = `units<-`(as.difftime(numbers, units = "secs"), units(column)),
    numbers
  )
}

# Days taken for seconds would give wrong predictions, and Python could not tell.
require_same_time_classes <- function(trained, x) {
  classes <- function(x) if (is.data.frame(x)) vapply(x, time_class, "") else "numeric"
  wanted <- rep_len(classes(trained), ncol(x))
  for (j in which(wanted != classes(x) & column_kinds(trained) == "number")) {
    if (all(is.na(x[, j]))) next
    fail(
      "Column `", colnames(x)[j], "` was ", wanted[j], " in training, but is ", class(x[, j])[1],
      " in `newdata`; convert it with as.", wanted[j], "()."
    )
  }
}
