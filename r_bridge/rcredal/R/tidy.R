# Results as data frames, for the tidy() of broom and tidymodels.

tidy.credal_c45 <- function(x, type = c("rules", "nodes", "importance"), ...) {
  refuse_dots(...)
  switch(match.arg(type),
    rules = tree_rules(x), nodes = tree_nodes(x), importance = tidy.credal_forest(x)
  )
}

tidy.credal_forest <- function(x, ...) {
  refuse_dots(...)
  importance <- sort(importances(x), decreasing = TRUE)
  data.frame(term = names(importance), importance = unname(importance))
}

tidy.label_ranking <- function(x, ...) {
  refuse_dots(...)
  data.frame(label = colnames(x$y), label_counts(x), row.names = NULL)
}

tidy.noise_aware <- function(x, ...) {
  refuse_dots(...)
  rates <- noise_rates(x)
  if (is.factor(x$y)) return(as.data.frame(as.table(rates), responseName = "estimate"))
  data.frame(label = rownames(rates), rates, row.names = NULL)
}

tidy.copula_bayes <- function(x, ...) {
  refuse_dots(...)
  estimates <- coef(x)
  data.frame(
    class = factor(rep(names(estimates), lengths(estimates)), levels(x$y)),
    term = as.character(unlist(lapply(estimates, names))),
    estimate = as.double(unlist(estimates))
  )
}

tidy.copula_mixture <- function(x, ...) {
  refuse_dots(...)
  classes <- as_levels(x, model_attribute(x, "classes_"))
  data.frame(class = classes, prior = c(model_attribute(x, "class_prior_")))
}

tidy.copula_fit <- function(x, conf.int = FALSE, conf.level = 0.95, ...) {
  refuse_dots(...)
  table <- coefficient_table(x, conf.level)
  colnames(table) <- c("estimate", "std.error", "conf.low", "conf.high")[seq_len(ncol(table))]
  if (conf.int && !has_standard_errors(x)) fail("This family has no standard errors or intervals.")
  table <- table[, conf.int | !startsWith(colnames(table), "conf"), drop = FALSE]
  data.frame(term = as.character(rownames(table)), table, row.names = NULL)
}

tidy.copula_selection <- function(x, ...) {
  refuse_dots(...)
  x$table
}

tidy.label_audit <- function(x, ...) {
  refuse_dots(...)
  x$issues
}

tidy.rcredal_comparison <- function(x, ...) summary(x, ...)
