# The copula Bayes classifier.

copula_bayes <- function(x, ...) UseMethod("copula_bayes", formula_or_table(x, ...))

copula_bayes.formula <- function(formula, data = NULL, copula = "gaussian", ...,
                                 weights, subset, na.action = na.pass) {
  training <- formula_training(formula, data, na.action, match.call(), parent.frame())
  fit_bayes(training, list(copula = copula, ...))
}

copula_bayes.default <- function(x, y, copula = "gaussian", ...,
                                 weights = NULL, subset = NULL, na.action = na.pass) {
  training <- xy_training(x, y, weights, subset, na.action, match.call())
  fit_bayes(training, list(copula = copula, ...))
}

fit_bayes <- function(training, parameters) {
  if (is_sparse(training$x)) fail("copula_bayes() needs dense predictors; use as.matrix(x).")
  training$y <- as_classes(training$y)
  counted <- training
  if (!is.null(training$weights)) {
    if (!is_whole(training$weights)) {
      fail("copula_bayes() counts each row `weights` times, so they must be whole numbers from 0.")
    }
    counted <- keep_rows(training, rep(seq_along(training$y), training$weights))
    counted$weights <- NULL
  }
  converted <- python_parameters(parameters)
  if (is.numeric(parameters[["priors"]])) {
    priors <- per_level(parameters$priors, levels(training$y), "priors", otherwise = 0)
    # Levels without rows have probability 0, so the other levels share their prior.
    kept <- priors[tabulate(counted$y, length(priors)) > 0]
    converted$priors <- as.array(kept * (sum(priors) / sum(kept)))
  }
  fit <- new_fit(counted, "CopulaBayesClassifier", converted, "copula_bayes")
  fit[names(training)] <- training
  fit
}

class_copulas <- function(fit) {
  model <- python_model(fit)
  classes <- as_levels(fit, python("attribute", model, "classes_"))
  stats::setNames(python("class_copulas", model), classes)
}

coef.copula_bayes <- function(object, ...) lapply(class_copulas(object), copula_coefficients)

as_copula.copula_bayes <- function(x, ...) lapply(class_copulas(x), copula_object)

print.copula_bayes <- function(x, ...) {
  copulas <- class_copulas(x)
  print_header(x, "Copula Bayes classifier")
  mean_tau <- function(copula) {
    tau <- python("copula_tau", copula)
    if (is.matrix(tau)) mean(tau[lower.tri(tau)]) else tau
  }
  cat("\n")
  print(data.frame(
    rows = c(table(x$y)[names(copulas)]),
    copula = vapply(copulas, `[[`, "", "family"),
    mean_tau = round(vapply(copulas, mean_tau, 0), 3)
  ))
  invisible(x)
}

simulate.copula_bayes <- function(object, nsim = 1, seed = NULL, ...) {
  drawn <- python("sample_classes", python_model(object), python_number(nsim), python_seed(seed))
  rows <- stats::setNames(as.data.frame(drawn[[1]]), colnames(object$x))
  if (is.data.frame(object$x)) rows[] <- Map(like_column, rows, object$x)
  response <- if (is.null(object$terms)) "y" else deparse1(object$terms[[2]])
  rows[[make.unique(c(names(rows), response))[ncol(rows) + 1]]] <- as_levels(object, drawn[[2]])
  rows
}

python_seed <- function(seed) if (is.null(seed)) draw_seed() else python_number(seed)
