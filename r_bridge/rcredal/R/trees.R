# Credal C4.5 and its forest.

credal_c45 <- function(x, ...) UseMethod("credal_c45", formula_or_table(x, ...))

credal_c45.formula <- function(formula, data = NULL, s = 1, ...,
                               weights, subset, na.action = na.pass) {
  training <- formula_training(formula, data, na.action, match.call(), parent.frame())
  fit_trees(training, "CredalC45Classifier", list(s = s, ...), "credal_c45")
}

credal_c45.default <- function(x, y, s = 1, ...,
                               weights = NULL, subset = NULL, na.action = na.pass) {
  training <- xy_training(x, y, weights, subset, na.action, match.call())
  fit_trees(training, "CredalC45Classifier", list(s = s, ...), "credal_c45")
}

credal_forest <- function(x, ...) UseMethod("credal_forest", formula_or_table(x, ...))

credal_forest.formula <- function(formula, data = NULL, s = 1, ...,
                                  weights, subset, na.action = na.pass) {
  training <- formula_training(formula, data, na.action, match.call(), parent.frame())
  fit_forest(training, list(s = s, ...))
}

credal_forest.default <- function(x, y, s = 1, ...,
                                  weights = NULL, subset = NULL, na.action = na.pass) {
  fit_forest(xy_training(x, y, weights, subset, na.action, match.call()), list(s = s, ...))
}

fit_forest <- function(training, parameters) {
  fit_trees(training, "CredalForestClassifier", with_seed(parameters), "credal_forest")
}

fit_trees <- function(training, estimator, parameters, class) {
  fit <- fit_classes(training, estimator, parameters, class)
  fit$importance <- importances(fit)
  fit
}

# From the model, since a tree of rcredal 0.1.0 does not hold them.
importances <- function(fit) {
  stats::setNames(c(model_attribute(fit, "feature_importances_")), colnames(fit$x))
}

print.credal_c45 <- function(x, max_depth = Inf, digits = getOption("digits"), ...) {
  refuse_dots(..., except = PRINT_OPTIONS)
  nodes <- node_labels(x, digits)
  print_header(x, "Credal C4.5 tree")
  cat("\nsplit: class (its rows/all rows) [probability interval]\n\n")
  shown <- nodes[nodes$depth <= max_depth & (nodes$depth > 0 | nodes$is_leaf | max_depth == 0), ]
  answers <- sprintf(": %s (%s) %s", shown$class, shown$rows, shown$interval)
  answers <- paste0(answers, ifelse(shown$is_leaf, "", " ..."))
  answers[!shown$is_leaf & shown$depth < max_depth] <- ""
  conditions <- ifelse(shown$depth == 0, "root", paste(nodes$feature[shown$parent], shown$branch))
  # Very deep lines give their depth as a number, which keeps the output linear in the nodes.
  depths <- ifelse(shown$depth > 31, sprintf("[depth %d] ", shown$depth), "")
  indents <- strrep("|   ", pmin(pmax(shown$depth - 1, 0), 30))
  writeLines(paste0(indents, depths, conditions, answers))
  invisible(x)
}

print.credal_forest <- function(x, ...) {
  refuse_dots(..., except = PRINT_OPTIONS)
  n_trees <- model_attribute(x, "n_estimators")
  print_header(x, sprintf("Credal forest of %d trees", n_trees))
}
