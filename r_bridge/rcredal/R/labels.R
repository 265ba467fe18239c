# Multi-label learners, and suspect labels.

label_ranking <- function(x, ...) UseMethod("label_ranking", formula_or_table(x, ...))

label_ranking.formula <- function(formula, data = NULL, s = 1, ...,
                                  weights, subset, na.action = na.pass) {
  training <- formula_training(formula, data, na.action, match.call(), parent.frame())
  fit_ranking(training, list(s = s, ...))
}

label_ranking.default <- function(x, y, s = 1, ...,
                                  weights = NULL, subset = NULL, na.action = na.pass) {
  fit_ranking(xy_training(x, y, weights, subset, na.action, match.call()), list(s = s, ...))
}

fit_ranking <- function(training, parameters) {
  training$y <- as_labels(training$y)
  parameters <- tree_parameters(parameters, training)
  is_own <- names(parameters) %in% c("convention", "voting", "n_jobs", "progress")
  base <- list("CredalC45Classifier", parameters[!is_own])
  parameters <- c(parameters[is_own], list(estimator = base))
  new_fit(training, "CalibratedLabelRanking", parameters, "label_ranking")
}

bagged_label_ranking <- function(x, ...) {
  UseMethod("bagged_label_ranking", formula_or_table(x, ...))
}

bagged_label_ranking.formula <- function(formula, data = NULL, s = 1, ...,
                                         weights, subset, na.action = na.pass) {
  training <- formula_training(formula, data, na.action, match.call(), parent.frame())
  fit_bagged(training, list(s = s, ...))
}

bagged_label_ranking.default <- function(x, y, s = 1, ...,
                                         weights = NULL, subset = NULL, na.action = na.pass) {
  fit_bagged(xy_training(x, y, weights, subset, na.action, match.call()), list(s = s, ...))
}

fit_bagged <- function(training, parameters) {
  training$y <- as_labels(training$y)
  converted <- tree_parameters(with_seed(parameters), training)
  # Here max_features is a share first of all, so 1 means every feature; 1L still means one.
  if (identical(parameters[["max_features"]], 1)) converted$max_features <- 1
  fit <- new_fit(
    training, "BaggedLabelRanking", converted, c("bagged_label_ranking", "label_ranking")
  )
  fit$noise_rate <- python("attribute", python_model(fit), "noise_rate_")
  fit
}

print.label_ranking <- function(x, ...) print_header(x, "Calibrated label ranking on Credal C4.5")

print.bagged_label_ranking <- function(x, ...) {
  print_header(x, "Bagged label ranking on Credal C4.5")
  cat("Estimated share of flipped labels: ", format(x$noise_rate), "\n", sep = "")
  invisible(x)
}

find_label_issues <- function(x, ...) UseMethod("find_label_issues", formula_or_table(x, ...))

find_label_issues.formula <- function(formula, data = NULL, ..., subset, na.action = na.pass) {
  label_issues(formula_training(formula, data, na.action, match.call(), parent.frame()), list(...))
}

find_label_issues.default <- function(x, y, ..., subset = NULL, na.action = na.pass) {
  label_issues(xy_training(x, y, NULL, subset, na.action, match.call()), list(...))
}

label_issues <- function(training, parameters) {
  training$y <- if (NCOL(training$y) > 1) as_labels(training$y) else as_classes(training$y)
  found <- python(
    "label_issues", python_table(training$x), python_response(training$y),
    python_parameters(with_seed(parameters))
  )
  issues <- data.frame(row = training$rows[found$row + 1])
  if (is.factor(training$y)) {
    decode <- function(codes) as_levels(training, codes)
  } else {
    issues$label <- factor(found$label, colnames(training$y))
    decode <- as.integer
  }
  issues[c("given", "suggested")] <- lapply(found[c("given", "suggested")], decode)
  issues$score <- c(found$score)
  issues
}
