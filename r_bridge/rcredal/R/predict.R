# Predictions of every learner, as factors and named matrices.

predict.rcredal <- function(object, newdata = NULL, type = "class", ...) {
  refuse_dots(...)
  type <- prediction_type(object, type)
  x <- rows_to_predict(object, newdata)
  (if (is.factor(object$y)) predict_classes else predict_labels)(object, newdata, x, type)
}

# The model says which types it can give.
prediction_type <- function(fit, type) {
  offered <- names(PYTHON_METHODS)[model_offers(fit, PYTHON_METHODS)]
  if (is.null(type)) return("class")
  chosen <- if (is.character(type) && length(type) == 1) offered[pmatch(type, offered)] else NA
  if (is.na(chosen)) {
    fail("For this fit `type` must be one of ", toString(dQuote(offered, FALSE)), ".")
  }
  chosen
}

predict_labels <- function(object, newdata, x, type) {
  cells <- if (nrow(x) > 0) ask_model(object, type, x) else numeric()
  cells <- if (type %in% c("prob", "scores")) as.double(cells) else as.integer(cells)
  labels <- colnames(object$y)
  pad(object, newdata, matrix(cells, nrow(x), length(labels), dimnames = list(rownames(x), labels)))
}

predict_classes <- function(fit, newdata, x, type) {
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
