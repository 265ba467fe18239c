# Checks of arguments, and options from R's terms into Python's.

fail <- function(...) stop(..., call. = FALSE)

quoted <- function(words) toString(dQuote(words, FALSE), width = 300)

is_string <- function(x) is.character(x) && length(x) == 1 && !is.na(x)

is_whole <- function(x) {
  is.numeric(x) && !anyNA(x) && all(x == round(x) & abs(x) <= .Machine$integer.max)
}

# A misspelt `newdata` or `given` would otherwise give the answer to another question.
refuse_dots <- function(..., except = character()) {
  given <- if (is.null(...names())) character(...length()) else ...names()
  unknown <- setdiff(given, except)
  if (length(unknown) == 0) return(invisible())
  valid <- setdiff(names(formals(sys.function(sys.parent())))[-1], "...")
  fail(
    if (nzchar(unknown[1])) paste0("Unknown argument `", unknown[1], "`") else "Too many arguments",
    if (length(valid)) paste0("; choose from ", toString(valid)), "."
  )
}

# Printing a list hands these on to the methods of its elements.
PRINT_OPTIONS <- c("digits", "quote", "na.print", "print.gap", "right", "max", "width", "useSource")

require_options <- function(parameters, valid) {
  if (length(parameters) > sum(nzchar(names(parameters)))) fail("Options in `...` must be named.")
  given <- names(parameters)
  if (anyDuplicated(given)) fail("`", given[anyDuplicated(given)], "` is given twice.")
  unknown <- setdiff(given, valid)
  if (length(unknown)) fail("Unknown option `", unknown[1], "`; choose from ", toString(valid), ".")
}

options_of <- function(estimator) python("models.options", estimator)

# Python refuses 2.0 where it wants an integer, but takes 2 where it wants a real number.
python_number <- function(x) if (length(x) == 1 && is_whole(x)) as.integer(x) else x

python_parameters <- function(parameters) {
  # reticulate would pass NA on as True, as "NA" or as the lowest integer.
  is_missing <- vapply(parameters, function(value) is.atomic(value) && anyNA(value), NA)
  if (any(is_missing)) fail("`", names(parameters)[is_missing][1], "` cannot be NA.")
  # Python would take lists of rows too, but count them from 0.
  if (is.list(parameters[["cv"]])) fail("`cv` must be the number of folds; see also `groups`.")
  as_dict(lapply(parameters, python_number))
}

# An empty list without names would arrive as Python's list.
as_dict <- function(values) stats::setNames(values, as.character(names(values)))

# So that a vector of length one does not arrive as a scalar.
with_lists <- function(parameters, names) {
  for (name in intersect(names, names(Filter(length, parameters)))) {
    parameters[[name]] <- as.list(unname(parameters[[name]]))
  }
  parameters
}

draw_seed <- function() sample.int(.Machine$integer.max, 1)

with_seed <- function(parameters) {
  if (is.null(parameters[["random_state"]])) parameters$random_state <- draw_seed()
  parameters
}

python_seed <- function(seed) python_count(if (is.null(seed)) draw_seed() else seed, "seed")

python_count <- function(n, name) {
  if (length(n) != 1 || !is_whole(n) || n < 0) fail("`", name, "` must be a whole number from 0.")
  as.integer(n)
}

# Columns and classes are given in R's terms: by name, or by position from 1.
learner_parameters <- function(parameters, training, valid) {
  require_options(parameters, valid)
  converted <- python_parameters(parameters)
  if (identical(parameters[["max_depth"]], Inf)) converted$max_depth <- NULL
  is_chosen <- function(name, words) {
    chosen <- parameters[[name]]
    !is.null(chosen) && !(is_string(chosen) && chosen %in% words)
  }
  if (is_chosen("text_features", "auto")) {
    converted$text_features <- column_mask(parameters, "text_features", training$x)
  }
  if (is_chosen("categorical_features", c("from_dtype", "unordered"))) {
    by_type <- categorical_by_type(training$x, converted, valid)
    chosen <- column_mask(parameters, "categorical_features", training$x)
    converted$categorical_features <- chosen | by_type
  }
  weights <- parameters[["class_weight"]]
  if (is.numeric(weights) || is.list(weights)) {
    converted$class_weight <- class_weights(unlist(weights), training$y)
  }
  if (is.numeric(parameters[["priors"]])) {
    converted$priors <- class_priors(parameters$priors, training)
  }
  if (!is.null(dim(parameters[["noise"]]))) {
    converted$noise <- class_matrix(parameters$noise, training$y, "noise")
  }
  converted
}

column_mask <- function(parameters, name, x) {
  positions <- stats::setNames(seq_len(ncol(x)), colnames(x))[parameters[[name]]]
  if (anyNA(positions)) fail("`", name, "` selects columns that are not predictors.")
  as.array(seq_len(ncol(x)) %in% positions)
}

# In Python, naming some columns as categorical makes all others numbers. Here they keep their kind.
categorical_by_type <- function(x, converted, valid) {
  by_type <- column_kinds(x) != "number"
  is_tree <- "s" %in% valid
  if (!is_tree && is.data.frame(x)) by_type <- by_type & !vapply(x, is.ordered, NA)
  if (!"text_features" %in% valid) return(unname(by_type))
  text <- converted[["text_features"]]
  if (!"text_features" %in% names(converted) || is.character(text)) {
    text <- python("models.text_columns", python_table(x))
  }
  unname(if (is.null(text)) by_type else by_type & !c(text))
}

class_weights <- function(weights, y) {
  if (!is.factor(y)) return(Map(list, 0:1, per_level(weights, c("0", "1"), "class_weight", 1)))
  codes <- sort(unique(as.integer(y)))
  Map(list, codes, per_level(weights, levels(y), "class_weight", otherwise = 1)[codes])
}

# Levels without rows have probability 0, so the other levels share their prior.
class_priors <- function(priors, training) {
  priors <- per_level(priors, levels(training$y), "priors", otherwise = 0)
  counted <- if (is.null(training$weights)) training$y else training$y[training$weights > 0]
  kept <- priors[tabulate(counted, length(priors)) > 0]
  as.array(kept * (sum(priors) / sum(kept)))
}

# One value for each level, from a vector that is named by levels or is in their order.
per_level <- function(values, levels, name, otherwise) {
  if (is.null(names(values)) && length(values) == length(levels)) return(as.double(values))
  if (is.null(names(values)) || !all(names(values) %in% levels)) {
    fail("`", name, "` needs a value for each class, or names among: ", toString(levels), ".")
  }
  replace(rep(otherwise, length(levels)), match(names(values), levels), as.double(values))
}

seen_levels <- function(y) levels(y)[tabulate(y, nlevels(y)) > 0]

# Python knows only the classes that occur. `names` are those of a table's rows or columns.
class_positions <- function(names, n, y, name) {
  seen <- seen_levels(y)
  if (is.null(names) && n == nlevels(y)) names <- levels(y)
  if (is.null(names) && n == length(seen)) names <- seen
  if (!all(seen %in% names)) {
    fail("`", name, "` must go by the classes ", quoted(seen), ", by name or in that order.")
  }
  match(seen, names)
}

# A matrix from class to class. For labels it goes from 0 and 1 to 0 and 1.
class_matrix <- function(values, y, name) {
  if (is.data.frame(values)) values <- numeric_matrix(values, name)
  if (!is.numeric(values)) fail("`", name, "` must be a name, or a matrix of numbers.")
  if (!is.factor(y) || !is.matrix(values)) return(python_doubles(values))
  rows <- class_positions(rownames(values), nrow(values), y, name)
  columns <- class_positions(colnames(values), ncol(values), y, name)
  python_doubles(values[rows, columns, drop = FALSE])
}
