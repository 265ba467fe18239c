# From a formula, or from x and y, to the rows that a learner is trained on.

# What a learner's generic dispatches on: a formula may be named, and so come after the data.
formula_or_table <- function(x, ...) if ("formula" %in% ...names()) ~1 else x

# `weights` and `subset` are taken from `call`, and looked for in `data` first.
formula_training <- function(formula, data, na.action, call, caller) {
  if (length(formula) != 3) fail("The formula needs a response on its left side.")
  if (is.matrix(data)) data <- as.data.frame(data)
  frame <- stats::model.frame(formula, data, na.action = stats::na.pass)
  terms <- attr(frame, "terms")
  if (length(attr(terms, "term.labels")) == 0) fail("The formula has no predictors.")
  if (any(attr(terms, "order") > 1) || !is.null(attr(terms, "offset"))) {
    fail("The formula cannot have interactions or offsets; join the predictors with `+`.")
  }
  used <- which(rowSums(attr(terms, "factors")) > 0)
  if (1 %in% used) fail("The response cannot also be a predictor.")
  training <- xy_training(
    frame[used], frame[[1]],
    eval(call[["weights"]], data, caller), eval(call[["subset"]], data, caller), na.action, call
  )
  # Prediction needs only the variables in use: with `y ~ . - id`, new data may lack `id`.
  variables <- attr(terms, "predvars")[c(1, used + 1)]
  names(variables) <- c("", names(frame)[used])
  required <- row_variables(all.vars(variables), data, environment(terms), nrow(frame))
  c(training, list(terms = terms, variables = variables, required = required))
}

# What new data must bring: all that has a value for each row, but no constant such as `pi`.
row_variables <- function(names, data, environment, n_rows) {
  has_rows <- vapply(names, function(name) NROW(get0(name, environment)) == n_rows, NA)
  is_required <- names %in% names(data) | has_rows & n_rows > 1
  if (any(is_required)) names[is_required] else names
}

xy_training <- function(x, y, weights, subset, na.action, call) {
  if (inherits(y, "formula")) fail("The formula comes first; in a pipe, write `formula = y ~ x`.")
  x <- as_table(x, "x")
  named <- !is.null(colnames(x))
  colnames(x) <- column_names(x, "V")
  if (is_sparse(y)) y <- as.matrix(y)
  if (NROW(y) != nrow(x)) fail("`x` has ", nrow(x), " rows, but the response has ", NROW(y), ".")
  if (!is.null(weights) && (!is.numeric(weights) || length(weights) != nrow(x))) {
    fail("`weights` must be ", nrow(x), " numbers, one for each row.")
  }
  if (is.name(call[[1]])) call[[1]] <- as.name(sub("[.](formula|default)$", "", call[[1]]))
  training <- list(call = call, x = x, y = y, weights = weights, rows = seq_len(nrow(x)))
  training$named <- named
  if (!is.null(subset)) training <- keep_rows(training, subset_rows(subset, x))
  training <- drop_unknown_responses(apply_na_action(training, match.fun(na.action)))
  if (length(training$rows) == 0) fail("There are no rows to learn from.")
  if (!is.null(weights)) check_weights(training$weights, training$rows)
  training
}

check_weights <- function(weights, rows) {
  wrong <- which(!is.finite(weights) | weights < 0)[1]
  if (!is.na(wrong)) {
    fail("`weights` must be finite and at least 0; row ", rows[wrong], " has ", weights[wrong], ".")
  }
  if (all(weights == 0)) fail("All `weights` are 0, so there are no rows to learn from.")
}

subset_rows <- function(subset, x) {
  if (is.logical(subset)) {
    if (!length(subset) %in% c(1, nrow(x))) fail("A logical `subset` needs a value for each row.")
    subset <- subset & !is.na(subset)
  }
  rows <- unname(stats::setNames(seq_len(nrow(x)), rownames(x))[subset])
  if (anyNA(rows)) fail("`subset` selects rows that the data do not have.")
  rows
}

keep_rows <- function(training, rows) {
  for (part in c("x", "y", "weights", "rows")) {
    value <- training[[part]]
    training[[part]] <- if (length(dim(value)) == 2) value[rows, , drop = FALSE] else value[rows]
  }
  training
}

apply_na_action <- function(training, na.action) {
  if (identical(na.action, stats::na.pass)) return(training)
  x <- training$x
  # A sparse matrix stays sparse: one column, missing where its row has an NA, stands in for it.
  frame <- as.data.frame(if (is_sparse(x)) ifelse(Matrix::rowSums(is.na(x)) > 0, NA, 0) else x)
  frame[["(known)"]] <- ifelse(stats::complete.cases(training$y), 0, NA)
  frame[["(weights)"]] <- training$weights
  frame[["(row)"]] <- seq_len(nrow(frame))
  frame <- na.action(frame)
  training <- keep_rows(training, frame[["(row)"]])
  if (!is_sparse(x)) training$x <- frame[seq_len(ncol(x))] # the action may have filled in values
  training$na.action <- attr(frame, "na.action")
  training
}

drop_unknown_responses <- function(training) {
  known <- stats::complete.cases(training$y)
  if (all(known)) return(training)
  warning("Rows with a missing response were left out: ", sum(!known), ".", call. = FALSE)
  keep_rows(training, which(known))
}

as_classes <- function(y) {
  if (length(dim(y)) == 2 && ncol(y) == 1) y <- y[, 1, drop = TRUE]
  if (length(dim(y)) > 1 || !is.atomic(y)) {
    fail("The response must be one column of classes; for several labels, see label_ranking().")
  }
  if (is.numeric(y) && !all(is.finite(y) & y == round(y))) {
    fail("The response is continuous, but a classifier needs classes; see cut().")
  }
  as.factor(y)
}

as_labels <- function(y) {
  if (length(dim(y)) != 2) {
    fail("The response must be a matrix of labels, such as cbind(a, b), with 0 and 1 or logicals.")
  }
  y <- numeric_matrix(y, "y")
  colnames(y) <- column_names(y, "label")
  wrong <- which(colSums(y != 0 & y != 1) > 0)
  if (length(wrong)) fail("Label `", colnames(y)[wrong[1]], "` has values other than 0 and 1.")
  y + 0L
}

# Classes travel as the positions of their levels, so that ties go to the first level.
python_response <- function(y) {
  if (is.factor(y)) as.array(as.integer(y)) else python_table(y)
}

new_fit <- function(training, estimator, parameters, class) {
  weights <- if (!is.null(training$weights)) python_doubles(c(training$weights))
  x <- python_table(training$x)
  model <- python("fit", estimator, parameters, x, python_response(training$y), weights)
  fit <- structure(c(training, list(model = store_model(model))), class = c(class, "rcredal"))
  if (model_offers(fit, "oob_proba_")) fit$oob_prob <- held_out_probabilities(fit, model)
  fit
}

held_out_probabilities <- function(fit, model) {
  columns <- if (is.factor(fit$y)) levels(fit$y) else colnames(fit$y)
  seen <- if (is.factor(fit$y)) c(python("attribute", model, "classes_")) else seq_along(columns)
  all <- matrix(0, nrow(fit$x), length(columns), dimnames = list(rownames(fit$x), columns))
  all[, seen] <- python("attribute", model, "oob_proba_")
  all
}

# The columns of `newdata` that the fit uses, in its order.
new_predictors <- function(fit, newdata) {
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
