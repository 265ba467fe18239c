skip_without_pycredal()

test_that("a tree equals the one that plain reticulate fits", {
  x <- unname(as.matrix(iris[1:4]))
  model <- pycredal$CredalC45Classifier(s = 2, max_depth = 3L)$fit(x, as.character(iris$Species))
  fit <- credal_c45(Species ~ ., iris, s = 2, max_depth = 3)
  expect_identical(probabilities(fit, iris), model$predict_proba(x))
  expect_identical(as.character(predict(fit, iris)), c(model$predict(x)))
  bounds <- unname(lapply(predict(fit, iris, "interval"), unname))
  expect_identical(bounds, model$predict_interval(x))
  expect_identical(unname(predict(fit, iris, "set")), model$predict_set(x))
})

test_that("every way to pass the data gives the same tree", {
  expected <- probabilities(credal_c45(Species ~ ., iris), iris)
  fits <- list(
    credal_c45(iris[1:4], iris$Species),
    credal_c45(x = as.matrix(iris[1:4]), y = as.character(iris$Species)),
    credal_c45(formula = Species ~ ., data = iris),
    credal_c45(data = iris, formula = Species ~ .),
    iris |> credal_c45(formula = Species ~ .),
    with(iris, credal_c45(Species ~ Sepal.Length + Sepal.Width + Petal.Length + Petal.Width)),
    update(rcredal::credal_c45(Species ~ ., iris, s = 50), s = 1),
    update(credal_c45(Species ~ . - Petal.Width, iris), . ~ . + Petal.Width)
  )
  for (fit in fits) expect_identical(probabilities(fit, iris[5:1]), expected)
})

test_that("levels keep their order, unused ones too, and ties go to the first", {
  levels <- c("virginica", "unseen", "setosa", "versicolor")
  fit <- credal_c45(iris[1:4], factor(iris$Species, levels, ordered = TRUE))
  expect_identical(predict(fit, iris[1, ]), factor("setosa", levels, ordered = TRUE))
  expect_identical(
    predict(fit, iris[1, ], type = "prob"), matrix(c(0, 0, 1, 0), 1, dimnames = list("1", levels))
  )
  tied <- credal_c45(data.frame(x = c(1, 1)), factor(c("a", "b"), c("b", "a")))
  expect_identical(as.character(predict(tied)), c("b", "b"))
})

test_that("weights are counts, and weights and subset are looked for in the data", {
  weighted <- credal_c45(cyl ~ wt + hp, cars, weights = carb, subset = qsec < 20)
  kept <- cars[cars$qsec < 20, ]
  repeated <- credal_c45(cyl ~ wt + hp, kept[rep(seq_len(nrow(kept)), kept$carb), ])
  expect_identical(predict(weighted, cars, "interval"), predict(repeated, cars, "interval"))
  by_xy <- credal_c45(cars[c("wt", "hp")], cars$cyl, weights = cars$carb, subset = cars$qsec < 20)
  expect_identical(predict(by_xy, cars, "interval"), predict(repeated, cars, "interval"))
})

test_that("options name classes and columns as R does", {
  by_class <- credal_c45(cyl ~ qsec, cars, class_weight = c("4" = 3))
  by_row <- credal_c45(cyl ~ qsec, cars, weights = ifelse(cyl == 4, 3, 1))
  expect_identical(predict(by_class, type = "interval"), predict(by_row, type = "interval"))
  for (chosen in list(2, "gear")) {
    fit <- credal_c45(am ~ qsec + gear, cars, categorical_features = chosen)
    expect_output(print(fit), "gear = 3")
  }
})

test_that("the NPI model gives its own intervals", {
  fit <- credal_c45(data.frame(x = rep(1, 10)), rep(c("a", "b"), c(7, 3)), model = "npi")
  bounds <- lapply(predict(fit, data.frame(x = 1), "interval"), c)
  expect_equal(bounds, list(lower = c(0.6, 0.2), upper = c(0.8, 0.4)))
})

test_that("set.seed() governs a forest", {
  grow <- function(seed) {
    set.seed(seed)
    probabilities(credal_forest(Species ~ ., iris, n_estimators = 5, max_features = 2, n_jobs = 2))
  }
  expect_identical(grow(1), grow(1))
  expect_false(identical(grow(1), grow(2)))
})

test_that("a tree prints its branches in R's words", {
  data <- data.frame(`is on` = rep(c(TRUE, FALSE), 5), y = c("b", "a"), check.names = FALSE)
  expect_output(print(credal_c45(y ~ ., data)), "is on = TRUE: b (5/5) [0.83, 1.00]", fixed = TRUE)
  fit <- credal_c45(Species ~ ., iris)
  expect_match(printed(fit), "<= [0-9.]+: setosa \\(50/50\\) \\[0.98, 1.00\\]")
  expect_match(printed(fit, max_depth = 1), "versicolor (50/100) [0.50, 0.50] ...", fixed = TRUE)
  expect_match(printed(fit, max_depth = 0), "root: setosa (50/150)", fixed = TRUE)
  expect_identical(summary(fit)$accuracy, mean(predict(fit, iris) == iris$Species))
})

test_that("a line break in a name stays on its line", {
  x <- data.frame("a\nb" = rep(c("u", "v"), 5), check.names = FALSE)
  expect_match(printed(credal_c45(x, rep(1:2, 5))), "a\\nb = u: 1", fixed = TRUE)
})
