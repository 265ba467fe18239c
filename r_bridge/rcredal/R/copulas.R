# Copulas fitted to pseudo-observations.

pseudo_observations <- function(x) {
  x <- numeric_matrix(x, "x")
  structure(python("pseudo_observations", python_doubles(x)), dimnames = dimnames(x))
}

fit_copula <- function(u, family = "gaussian", method = "mpl", df = NULL) {
  u <- numeric_matrix(u, "u")
  result <- python("fit_copula", python_doubles(u), family, method, df)
  if (!result$converged) warning("The optimiser did not converge.", call. = FALSE)
  structure(
    list(
      call = match.call(), u = u, method = method, loglik = result$loglik,
      converged = result$converged, df_fixed = family == "t" && (!is.null(df) || method == "itau"),
      model = list(version = MODEL_VERSION, copula = result$copula)
    ),
    class = "copula_fit"
  )
}

# Named and ordered as in the copula package.
copula_coefficients <- function(copula) {
  rho <- if (!is.null(copula$corr)) copula$corr[lower.tri(copula$corr)]
  c(
    stats::setNames(as.double(rho), sprintf("rho.%d", seq_along(rho))),
    df = copula[["df"]], alpha = copula$theta
  )
}

coef.copula_fit <- function(object, ...) {
  copula <- stored_model(object)$copula
  if (object$df_fixed) copula$df <- NULL
  copula_coefficients(copula)
}

nobs.copula_fit <- function(object, ...) nrow(object$u)

logLik.copula_fit <- function(object, ...) {
  structure(object$loglik, df = length(coef(object)), nobs = nobs(object), class = "logLik")
}

as_copula <- function(x, ...) UseMethod("as_copula")

as_copula.copula_fit <- function(x, ...) copula_object(stored_model(x)$copula)

copula_object <- function(copula) {
  if (!requireNamespace("copula", quietly = TRUE)) {
    fail("as_copula() needs the copula package: install.packages(\"copula\").")
  }
  if (copula$dim < 2) return(copula::indepCopula(dim = 1))
  switch(copula$family,
    independence = copula::indepCopula(dim = copula$dim),
    gaussian = copula::normalCopula(copula::P2p(copula$corr), copula$dim, "un"),
    t = copula::tCopula(copula::P2p(copula$corr), copula$dim, "un", df = copula$df),
    copula::archmCopula(copula$family, copula$theta, copula$dim, use.indepC = "TRUE")
  )
}

simulate.copula_fit <- function(object, nsim = 1, seed = NULL, ...) {
  u <- python("sample_copula", stored_model(object)$copula, python_number(nsim), python_seed(seed))
  colnames(u) <- colnames(object$u)
  u
}

print.copula_fit <- function(x, digits = max(3, getOption("digits") - 3), ...) {
  copula <- stored_model(x)$copula
  cat(sprintf(
    "Copula \"%s\" in %d dimensions, fitted by \"%s\" to %d rows\n",
    copula$family, copula$dim, x$method, nobs(x)
  ))
  if (length(coef(x))) print(coef(x), digits = digits)
  if (x$df_fixed) cat("Degrees of freedom fixed at ", format(copula$df), "\n", sep = "")
  cat("Log-likelihood: ", format(x$loglik, digits = digits), "\n", sep = "")
  if (!x$converged) cat("The optimiser did not converge.\n")
  invisible(x)
}

summary.copula_fit <- function(object, ...) {
  tau <- python("copula_tau", stored_model(object)$copula)
  if (is.matrix(tau)) dimnames(tau) <- rep(list(colnames(object$u)), 2)
  new_summary(
    object,
    criteria = c(AIC = stats::AIC(object), BIC = stats::BIC(object)), tau = tau,
    titles = c("Information criteria", "Kendall's tau of the fitted copula")
  )
}
