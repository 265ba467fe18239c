# From new data to the columns that a fit was trained on.

# The columns of `newdata` that the fit uses, in its order.
new_predictors <- function(fit, newdata) {
  if (identical(colnames(fit$x), "text")) newdata <- texts_as_table(newdata)
  if (!is.null(fit$terms)) newdata <- formula_predictors(fit, newdata)
  x <- match_columns(fit, as_table(newdata, "newdata"))
  require_same_time_classes(fit$x, x)
  x
}

formula_predictors <- function(fit, newdata) {
  if (is_sparse(newdata)) {
    require_columns(fit$required, colnames(newdata))
    if (all(vapply(as.list(fit$variables), is.name, NA))) return(newdata)
    newdata <- as.matrix(newdata[, fit$required, drop = FALSE]) # a term such as log(x) is dense
  }
  newdata <- as.data.frame(newdata, optional = TRUE)
  require_columns(fit$required, names(newdata))
  columns <- eval(fit$variables, newdata, environment(fit$terms))
  if (any(vapply(columns, NROW, 0) != nrow(newdata))) {
    fail("Some variables of the formula are not in `newdata`, and have another number of rows.")
  }
  structure(columns, class = "data.frame", row.names = .row_names_info(newdata, 0L))
}

match_columns <- function(fit, x) {
  wanted <- colnames(fit$x)
  if (fit$named && !is.null(colnames(x))) {
    if (ncol(x) == length(wanted)) colnames(x) <- column_names(x, "V")
    require_columns(wanted, colnames(x))
    twice <- intersect(wanted, colnames(x)[duplicated(colnames(x))])
    if (length(twice)) fail("`newdata` has two columns named `", twice[1], "`.")
    return(x[, wanted, drop = FALSE])
  }
  if (ncol(x) != length(wanted)) {
    fail("`newdata` has ", ncol(x), " columns, but the model has ", length(wanted), ".")
  }
  colnames(x) <- wanted
  x
}

require_columns <- function(wanted, present) {
  absent <- setdiff(wanted, present)
  if (length(absent)) fail("`newdata` lacks these columns: ", toString(absent, width = 200), ".")
}
