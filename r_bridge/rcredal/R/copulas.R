# Copulas fitted to pseudo-observations.

pseudo_observations <- function(x) {
  x <- complete_matrix(x, "x")
  structure(python("copulas.pseudo_observations", python_doubles(x)), dimnames = dimnames(x))
}

complete_matrix <- function(x, name) {
  x <- numeric_matrix(x, name)
  if (anyNA(x)) {
    row <- which(rowSums(is.na(x)) > 0)[1]
    fail(
      "`", name, "` has NA in row ", row, ", column ", which(is.na(x[row, ]))[1],
      ". A copula needs complete rows: use pseudo_observations(na.omit(x))."
    )
  }
  x
}

fit_copula <- function(u, family = "gaussian", method = "mpl", df = NULL, rotation = 0,
                       structure = "unstructured") {
  u <- complete_matrix(u, "u")
  options <- python_parameters(
    list(family = family, method = method, df = df, rotation = rotation, structure = structure)
  )
  new_copula_fit(python("copulas.fit", python_doubles(u), options), u, options, match.call())
}

new_copula_fit <- function(result, u, options, call, selected = NULL) {
  options[c("family", "method", "rotation")] <- result[c("family", "method", "rotation")]
  copula <- result$copula
  copula$structure <- options$structure
  fit <- c(
    list(call = call, u = u),
    result[c("family", "method", "rotation", "loglik", "aic", "bic", "converged")],
    list(
      df_fixed = result$family == "t" && (!is.null(options$df) || result$method == "itau"),
      options = options, selected = selected, model = list(version = MODEL_VERSION, copula = copula)
    )
  )
  class(fit) <- "copula_fit"
  fit$params <- coef(fit)
  remembered("copula", list(u, options, selected), result$python)
  fit
}

# A fit of rcredal 0.1.0 has no `options`.
fit_options <- function(fit) {
  if (!is.null(fit$options)) return(fit$options)
  copula <- stored_model(fit)$copula
  list(family = copula$family, method = fit$method, df = if (fit$df_fixed) copula$df)
}

# A fit is plain data, so it has no Python object. Its rows give the same one again.
python_copula_fit <- function(fit) {
  options <- fit_options(fit)
  selected <- fit[["selected"]]
  remembered(
    "copula", list(fit$u, options, selected),
    python("copulas.fit_again", python_doubles(fit$u), options, selected)
  )
}

# Named and ordered as in the copula package.
copula_coefficients <- function(copula) {
  if (!is.null(copula$params)) return(vapply(copula$params, identity, 0))
  rho <- if (!is.null(copula$corr)) copula$corr[lower.tri(copula$corr)]
  if (dispersion(copula) != "un") rho <- rho[1]
  c(
    stats::setNames(as.double(rho), sprintf("rho.%d", seq_along(rho))),
    df = copula[["df"]], alpha = copula$theta
  )
}

# The copula package's name for the structure of a correlation matrix.
dispersion <- function(copula) {
  switch(c(copula$structure, "")[1], exchangeable = "ex", ar1 = "ar1", "un")
}

coef.copula_fit <- function(object, ...) {
  refuse_dots(..., except = "complete")
  copula <- stored_model(object)$copula
  if (object$df_fixed) copula$df <- NULL
  copula_coefficients(copula)
}

nobs.copula_fit <- function(object, ...) {
  refuse_dots(..., except = "use.fallback")
  nrow(object$u)
}

logLik.copula_fit <- function(object, ...) {
  refuse_dots(...)
  structure(object$loglik, df = length(coef(object)), nobs = nobs(object), class = "logLik")
}

as_copula <- function(x, ...) UseMethod("as_copula")

as_copula.copula_fit <- function(x, ...) {
  refuse_dots(...)
  copula_object(stored_model(x)$copula)
}

copula_object <- function(copula) {
  require_package("copula", "as_copula()")
  if (copula$dim < 2) return(copula::indepCopula(dim = 1))
  rho <- unname(copula_coefficients(copula[intersect(c("corr", "structure"), names(copula))]))
  object <- switch(copula$family,
    independence = copula::indepCopula(dim = copula$dim),
    gaussian = copula::normalCopula(rho, copula$dim, dispersion(copula)),
    t = copula::tCopula(rho, copula$dim, dispersion(copula), df = copula$df),
    "nested-clayton" = nested_object(copula, "Clayton"),
    "nested-gumbel" = nested_object(copula, "Gumbel"),
    vine = fail("The copula package has no vines; simulate() draws from this one."),
    copula::archmCopula(copula$family, copula$theta, copula$dim, use.indepC = "TRUE")
  )
  if (is.null(copula$flip)) object else copula::rotCopula(object, copula$flip)
}

nested_object <- function(copula, family) {
  in_groups <- unlist(lapply(copula$children, `[[`, 2))
  root <- setdiff(seq_len(copula$dim), in_groups)
  copula::onacopulaL(family, list(copula$theta, root, copula$children))
}

simulate.copula_fit <- function(object, nsim = 1, seed = NULL, ..., given = NULL) {
  refuse_dots(...)
  u <- python(
    "copulas.sample", stored_model(object)$copula, python_count(nsim, "nsim"), python_seed(seed),
    given_columns(given, object$u)
  )
  colnames(u) <- colnames(object$u)
  u
}

# Pairs of Python's position of a column, and its value.
given_columns <- function(given, u) {
  given <- unlist(given)
  if (length(given) == 0) return(list())
  columns <- if (is.null(names(given)) && length(given) == ncol(u)) seq_along(given) else NA
  if (!is.null(names(given))) {
    columns <- match(names(given), colnames(u))
    columns[is.na(columns)] <- match(names(given), seq_len(ncol(u)))[is.na(columns)]
  }
  if (anyNA(columns) || anyDuplicated(columns)) {
    fail(
      "`given` must be named by columns, each once (",
      quoted(if (is.null(colnames(u))) seq_len(ncol(u)) else colnames(u)), "), or have a value ",
      "for each of the ", ncol(u), " columns, with NA for those to draw."
    )
  }
  is_fixed <- !is.na(given)
  if (any(is_fixed) && !(is.numeric(given) && all(given > 0 & given < 1, na.rm = TRUE))) {
    fail("`given` must hold probabilities strictly between 0 and 1, as pseudo-observations are.")
  }
  unname(Map(list, columns[is_fixed] - 1L, unname(given[is_fixed])))
}

copula_title <- function(copula, rotation) {
  paste0(
    "\"", copula$family, "\"", if (dispersion(copula) != "un") sprintf(" (%s)", copula$structure),
    if (isTRUE(rotation != 0)) sprintf(" rotated by %d degrees", rotation)
  )
}

print.copula_fit <- function(x, digits = max(3, getOption("digits") - 3), ...) {
  refuse_dots(..., except = PRINT_OPTIONS)
  copula <- stored_model(x)$copula
  cat(sprintf(
    "Copula %s in %d dimensions, fitted by \"%s\" to %d rows\n",
    copula_title(copula, x$rotation), copula$dim, x$method, nobs(x)
  ))
  if (length(coef(x))) print(coef(x), digits = digits)
  if (x$df_fixed) cat("Degrees of freedom fixed at ", format(copula$df), "\n", sep = "")
  cat("Log-likelihood: ", format(x$loglik, digits = digits), "\n", sep = "")
  if (!x$converged) cat("The optimiser did not converge.\n")
  invisible(x)
}
