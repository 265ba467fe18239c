# The learners of one class column as models for caret::train().

credal_caret <- function(learner = "credal_c45", tune = NULL) {
  if (!is_string(learner) || !learner %in% names(CARET_OPTIONS)) {
    fail("`learner` must be one of ", quoted(names(CARET_OPTIONS)), ".")
  }
  offered <- CARET_OPTIONS[[learner]]
  if (is.null(tune)) tune <- offered[1]
  if (length(tune) == 0 || !all(tune %in% offered) || anyDuplicated(tune)) {
    fail("For ", learner, ", `tune` must hold some of ", quoted(offered), ".")
  }
  kinds <- ifelse(tune %in% c("copula", "margins", "noise"), "character", "numeric")
  list(
    label = learner, library = "rcredal", type = "Classification",
    parameters = data.frame(parameter = tune, class = kinds, label = tune),
    grid = function(x, y, len = 3, search = "grid") caret_grid(tune, ncol(x), len, search),
    fit = function(x, y, wts, param, lev, last, classProbs, ...) {
      options <- lapply(param, function(value) if (is.factor(value)) as.character(value) else value)
      data <- list(quote(x), quote(y), weights = quote(wts))
      eval(as.call(c(as.name(learner), data, options, list(...))))
    },
    predict = function(modelFit, newdata, submodels = NULL) predict(modelFit, newdata),
    prob = function(modelFit, newdata, submodels = NULL) {
      as.data.frame(predict(modelFit, newdata, type = "prob"), optional = TRUE)
    },
    varImp = if ("s" %in% offered) function(object, ...) data.frame(Overall = importances(object)),
    levels = function(x) levels(x$y),
    # The simplest model comes first.
    sort = function(x) {
      signs <- ifelse(tune %in% c("s", "min_samples_leaf"), -1, 1)
      x[do.call(order, unname(Map(`*`, lapply(x[tune], xtfrm), signs))), , drop = FALSE]
    }
  )
}

CARET_OPTIONS <- list(
  credal_c45 = c("s", "confidence", "min_samples_leaf", "max_depth"),
  credal_forest = c("s", "max_features", "n_estimators", "min_samples_leaf", "max_depth"),
  copula_bayes = c("copula", "margins"), copula_mixture = "n_components", noise_aware = "noise"
)

caret_grid <- function(tune, n_columns, len, search) {
  # The most useful values come first.
  candidates <- list(
    s = c(1, 2, 0, 0.5, 4, 1.5, 3, 8), confidence = c(0.25, 0.1, 0.5, 0.05, 0.01),
    min_samples_leaf = c(2, 5, 10, 1, 20, 40), max_depth = c(30, 6, 3, 10, 2, 15),
    max_features = unique(ceiling(n_columns^c(0.5, 1, 0, 0.75, 0.25))),
    n_estimators = c(100, 300, 30, 1000), n_components = c(3, 1, 8, 2, 5),
    copula = c("gaussian", "t", "independence", "clayton", "frank", "gumbel"),
    margins = c("kde", "normal"), noise = c("auto", "symmetric", "none")
  )[tune]
  if (search == "grid") candidates <- lapply(candidates, utils::head, len)
  grid <- expand.grid(candidates, stringsAsFactors = FALSE)
  if (search == "grid") grid else grid[sample(nrow(grid), min(len, nrow(grid))), , drop = FALSE]
}
