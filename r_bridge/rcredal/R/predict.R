# Predictions of every learner, as factors and named matrices.

predict.credal_c45 <- function(object, newdata = NULL,
                               type = c("class", "prob", "interval", "set"), ...) {
  predict_classes(object, newdata, match.arg(type), ...)
}

predict.credal_forest <- function(object, newdata = NULL, type = c("class", "prob"), ...) {
  predict_classes(object, newdata, match.arg(type), ...)
}

predict.copula_bayes <- predict.credal_forest

predict.label_ranking <- function(object, newdata = NULL,
                                  type = c("class", "prob", "scores", "rank", "partial"), ...) {
  type <- match.arg(type)
  refuse_dots(...)
  if (type == "partial" && inherits(object, "bagged_label_ranking")) {
    fail("A bagged fit has no intervals; for `type = \"partial\"` use label_ranking().")
  }
  x <- rows_to_predict(object, newdata)
  cells <- if (nrow(x) > 0) ask_model(object, type, x) else numeric()
  cells <- if (type %in% c("prob", "scores")) as.double(cells) else as.integer(cells)
  labels <- colnames(object$y)
  pad(object, newdata, matrix(cells, nrow(x), length(labels), dimnames = list(rownames(x), labels)))
}

predict_classes <- function(fit, newdata, type, ...) {
  refuse_dots(...)
  x <- rows_to_predict(fit, newdata)
  answer <- if (nrow(x) > 0) ask_model(fit, type, x)
  if (type == "class") return(pad(fit, newdata, as_levels(fit, answer)))

  # Python knows only the classes that occurred; the other levels get probability 0.
  seen <- c(python("attribute", python_model(fit), "classes_"))
  by_level <- function(cells, empty = 0) {
    all <- matrix(empty, nrow(x), nlevels(fit$y), dimnames = list(rownames(x), levels(fit$y)))
    if (nrow(x) > 0) all[, seen] <- cells
    pad(fit, newdata, all)
  }
  switch(type,
    prob = by_level(answer),
    set = by_level(answer, FALSE),
    interval = list(lower = by_level(answer[[1]]), upper = by_level(answer[[2]]))
  )
}

PYTHON_METHODS <- c(
  class = "predict", prob = "predict_proba", interval = "predict_interval", set = "predict_set",
  scores = "predict_scores", rank = "predict_ranking", partial = "predict_partial"
)

ask_model <- function(fit, type, x) {
  python("predict", python_model(fit), PYTHON_METHODS[[type]], python_table(x, column_kinds(fit$x)))
}

rows_to_predict <- function(fit, newdata) {
  stored_model(fit)
  if (is.null(newdata)) fit$x else new_predictors(fit, newdata)
}

as_levels <- function(fit, codes) {
  structure(as.integer(codes), levels = levels(fit$y), class = class(fit$y))
}

# With na.exclude, predictions for the training data have NA in the rows that were left out.
pad <- function(fit, newdata, predictions) {
  if (is.null(newdata)) stats::napredict(fit[["na.action"]], predictions) else predictions
}

# A misspelt `newdata` would otherwise give predictions for the training rows.
refuse_dots <- function(...) {
  if (...length() > 0) fail("Unknown arguments: ", toString(c(...names(), "unnamed")[1]), ".")
}
