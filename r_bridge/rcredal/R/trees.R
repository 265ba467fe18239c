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
  fit <- fit_trees(training, "CredalForestClassifier", with_seed(parameters), "credal_forest")
  importance <- python("attribute", python_model(fit), "feature_importances_")
  fit$importance <- stats::setNames(c(importance), colnames(fit$x))
  fit
}

fit_trees <- function(training, estimator, parameters, class) {
  training$y <- as_classes(training$y)
  new_fit(training, estimator, tree_parameters(parameters, training), class)
}

# Columns and classes are given in R's terms: by name, or by position from 1.
tree_parameters <- function(parameters, training) {
  converted <- python_parameters(parameters)
  if (identical(parameters[["max_depth"]], Inf)) converted$max_depth <- NULL
  chosen <- parameters[["categorical_features"]]
  if (!is.null(chosen) && !identical(chosen, "from_dtype")) {
    names <- colnames(training$x)
    positions <- stats::setNames(seq_along(names), names)[chosen]
    if (anyNA(positions)) fail("`categorical_features` selects columns that are not predictors.")
    converted$categorical_features <- as.array(
      seq_along(names) %in% positions | column_kinds(training$x) != "number"
    )
  }
  weights <- parameters[["class_weight"]]
  if (is.numeric(weights) || is.list(weights)) {
    levels <- if (is.factor(training$y)) levels(training$y) else c("0", "1")
    weights <- per_level(unlist(weights), levels, "class_weight", otherwise = 1)
    codes <- if (is.factor(training$y)) sort(unique(as.integer(training$y))) else 0:1
    converted$class_weight <- Map(list, codes, weights[if (is.factor(training$y)) codes else 1:2])
  }
  converted
}

# One value for each level, from a vector that is named by levels or is in their order.
per_level <- function(values, levels, name, otherwise) {
  if (is.null(names(values)) && length(values) == length(levels)) return(as.double(values))
  if (is.null(names(values)) || !all(names(values) %in% levels)) {
    fail("`", name, "` needs a value for each class, or names among: ", toString(levels), ".")
  }
  replace(rep(otherwise, length(levels)), match(names(values), levels), as.double(values))
}

print.credal_c45 <- function(x, max_depth = Inf, digits = getOption("digits"), ...) {
  nodes <- tree_nodes(x, digits)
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
  n_trees <- python("attribute", python_model(x), "n_estimators")
  print_header(x, sprintf("Credal forest of %d trees", n_trees))
}

# One row for each node, parents first; `parent` is a row of this table.
tree_nodes <- function(fit, digits) {
  # Python escapes odd names in its conditions, so it gets the columns' positions as their names.
  positions <- as.character(seq_len(ncol(fit$x)))
  raw <- lapply(python("tree_nodes", python_model(fit), as.list(positions)), unlist)
  column <- match(raw$feature, positions)
  of_prediction <- function(prefix) {
    columns <- paste0(prefix, raw$prediction)
    vapply(seq_along(columns), function(i) raw[[columns[i]]][i], 0)
  }
  parent <- match(raw$parent, raw$node)
  branch <- sub("^[0-9]+ ", "", raw$condition)
  is_logical <- column_kinds(fit$x)[column[parent]] %in% "logical"
  branch[is_logical] <- sub("^(= [[:alpha:]]+)", "\\U\\1", branch[is_logical], perl = TRUE)
  is_cut <- is.finite(raw$threshold[parent])
  or_missing <- ifelse(endsWith(branch[is_cut], " or missing"), " or missing", "")
  thresholds <- vapply(parent[is_cut], function(node) {
    cells <- if (is.data.frame(fit$x)) fit$x[[column[node]]]
    format(like_column(raw$threshold[node], cells), digits = digits)
  }, "")
  branch[is_cut] <- paste0(ifelse(duplicated(parent)[is_cut], "> ", "<= "), thresholds, or_missing)
  count <- function(weight) formatC(weight, format = "f", digits = 2, drop0trailing = TRUE)
  data.frame(
    parent, branch,
    depth = c(raw$depth), is_leaf = c(raw$is_leaf),
    feature = encodeString(colnames(fit$x)[column]),
    class = as_levels(fit, raw$prediction),
    rows = paste0(count(of_prediction("count_")), "/", count(raw$weight)),
    interval = sprintf("[%.2f, %.2f]", of_prediction("lower_"), of_prediction("upper_"))
  )
}
