# A tree's nodes and rules, with R's names for columns, values and classes.

tree_nodes <- function(fit, digits = 15) {
  nodes <- raw_nodes(fit)
  classes <- model_attribute(fit, "classes_")
  table <- data.frame(
    node = seq_len(nrow(nodes)), parent = match(nodes$parent, nodes$node),
    condition = in_r_terms(nodes$condition, fit, digits), feature = colnames(fit$x)[nodes$column],
    nodes[c("threshold", "depth", "is_leaf")],
    prediction = as_levels(fit, nodes$prediction), weight = nodes$weight
  )
  is_by_order <- column_kinds(fit$x)[nodes$column] %in% "text"
  table$threshold[is_by_order] <- floor(table$threshold[is_by_order]) + 1
  for (prefix in c("count_", "lower_", "upper_")) {
    table[paste0(prefix, level_names(fit$y)[classes])] <- nodes[paste0(prefix, classes)]
  }
  table
}

tree_rules <- function(fit, digits = 15) {
  rules <- python_tree_table(fit, "rules")
  rules$node <- match(rules$node, raw_nodes(fit)$node)
  rules$rule <- in_r_terms(rules$rule, fit, digits)
  rules$prediction <- as_levels(fit, rules$prediction)
  rules[names(rules) != "is_leaf"]
}

# Python knows no dates of R's, so it gets marks in place of the columns' names.
column_marks <- function(fit) sprintf("@%d@", seq_len(ncol(fit$x)))

python_tree_table <- function(fit, kind) {
  if (!inherits(fit, "credal_c45")) fail("`fit` must be a tree from credal_c45().")
  r_table(python("models.tree_table", python_model(fit), kind, as.list(column_marks(fit))))
}

# One row for each node, parents first.
raw_nodes <- function(fit) {
  nodes <- python_tree_table(fit, "nodes")
  nodes$column <- match(nodes$feature, column_marks(fit))
  nodes
}

# Puts the columns' names in place of their marks, and writes values as R prints the column.
in_r_terms <- function(texts, fit, digits, names = encodeString(colnames(fit$x))) {
  kinds <- column_kinds(fit$x)
  found <- gregexpr("(?<=^|^\\(| and | and \\()@[0-9]+@ (<=|>|=|is) [^ )]*", texts, perl = TRUE)
  tests <- regmatches(texts, found)
  distinct <- unique(unlist(tests))
  rewritten <- vapply(strsplit(as.character(distinct), " ", fixed = TRUE), function(words) {
    j <- as.integer(gsub("@", "", words[1]))
    value <- c(words, "")[3]
    if (kinds[j] == "logical" && words[2] == "=") value <- toupper(value)
    if (kinds[j] == "number" && words[2] %in% c("<=", ">")) {
      column <- if (is.data.frame(fit$x)) fit$x[[j]]
      value <- format(like_column(as.double(value), column), digits = digits)
    }
    paste(c(names[j], words[2], value), collapse = " ")
  }, "")
  regmatches(texts, found) <- lapply(tests, function(test) rewritten[match(test, distinct)])
  texts
}

# What print() and plot() say of each node; `parent` is a row of this table.
node_labels <- function(fit, digits) {
  nodes <- raw_nodes(fit)
  of_prediction <- function(prefix) {
    as.matrix(nodes[startsWith(names(nodes), prefix)])[
      cbind(seq_len(nrow(nodes)), match(nodes$prediction, model_attribute(fit, "classes_")))
    ]
  }
  count <- function(weight) formatC(weight, format = "f", digits = 2, drop0trailing = TRUE)
  data.frame(
    parent = match(nodes$parent, nodes$node),
    branch = in_r_terms(nodes$condition, fit, digits, names = NULL),
    nodes[c("depth", "is_leaf")],
    feature = encodeString(colnames(fit$x)[nodes$column]),
    class = as_levels(fit, nodes$prediction),
    rows = paste0(count(of_prediction("count_")), "/", count(nodes$weight)),
    interval = sprintf("[%.2f, %.2f]", of_prediction("lower_"), of_prediction("upper_"))
  )
}
