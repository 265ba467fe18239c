skip_without_pycredal()
skip_if_not_installed("Matrix")

write_file <- function(lines, suffix, stem = tempfile()) {
  writeLines(lines, paste0(stem, suffix))
  paste0(stem, suffix)
}

test_that("MEKA's and Mulan's files are read, and sparse ones stay sparse", {
  header <- c(paste("@attribute", c("a {0,1}", "b {0,1}", "u numeric", "v numeric")), "@data")
  meka <- read_dataset(
    write_file(c("@relation 'm: -C 2'", header, "1,0,0,2.5", "0,1,?,0"), ".arff")
  )
  stem <- tempfile()
  write_file("<labels><label name='a'/><label name='b'/></labels>", ".xml", stem)
  mulan <- read_dataset(
    write_file(c("@relation m", header, "{0 1, 3 2.5}", "{1 1, 2 ?}"), ".arff", stem)
  )
  expect_identical(meka$y, cbind(a = 1:0, b = 0:1))
  expect_identical(mulan$y, meka$y)
  expect_identical(meka$X, data.frame(u = c(0, NA), v = c(2.5, 0)))
  expect_s4_class(mulan$X, "dgCMatrix")
  expect_equal(as.matrix(mulan$X), as.matrix(meka$X))
  expect_match(printed(mulan), "2 rows, 2 predictors, 2 labels")
})

test_that("a table's columns keep their kinds, and new rows are read alike", {
  lines <- c("id;day;size;town;class", "7;2020-01-02;1,5;Bern;x", "8;2020-01-03;;;y", "9;;2;Ulm;")
  data <- read_dataset(write_file(lines, ".csv"), keep = "id")
  expected <- data.frame(
    day = as.POSIXct(c("2020-01-02", "2020-01-03", NA), "UTC"), size = c(1.5, NA, 2),
    town = factor(c("Bern", NA, "Ulm"))
  )
  expect_equal(data$X, expected)
  expect_identical(data$y, factor(c("x", "y", NA)))
  new <- read_dataset(write_file(c("town;size;day", "Bern;1,5;2020-01-02"), ".csv"), like = data)
  expect_equal(new$X[1:2], expected[1, 1:2])
  expect_null(new$y)
  expect_error(read_dataset(write_file(c(lines, "1;2;3;4;5;6"), ".csv")), "line 5")
})

test_that("noise is Python's, and keeps the type of the response", {
  labels <- as.matrix(car_y)
  theirs <- pycredal$experiment$add_label_noise(labels, 0.25, 1L)
  framed <- transform(car_y, vs = factor(vs))
  for (y in list(labels, labels == 1, Matrix::Matrix(labels, sparse = TRUE), framed)) {
    noisy <- add_label_noise(y, 0.25, random_state = 1)
    expect_equal(as_labels(noisy), theirs, ignore_attr = TRUE)
    expect_identical(
      attributes(noisy)[c("class", "dimnames")], attributes(y)[c("class", "dimnames")]
    )
  }
  expect_identical(noisy[0, ], framed[0, ])
  paired <- add_label_noise(cars$cyl, 1, "pair")
  expect_identical(paired, replace(cars$cyl, cars$cyl == "8", "6"))
  expect_identical(add_label_noise(c("a", "b"), 1, rbind(b = c(a = 1, b = 0), a = 0)), c("a", "a"))
})

test_that("a comparison has Python's scores", {
  data <- pycredal$datasets$Dataset(unname(as.matrix(car_x)), as.matrix(car_y), "cars")
  learners <- list(credal = pycredal$CalibratedLabelRanking(pycredal$CredalC45Classifier(s = 2)))
  theirs <- pycredal$experiment$compare(
    learners, list(data), noise = c(0, 0.1), cv = 3L, random_state = 4L
  )
  ours <- compare_learners(
    c(credal = "clr/credal-c45:s=2", "br/c45"), list(cars = list(X = car_x, y = car_y)),
    noise = c(0, 0.1), cv = 3, random_state = 4
  )
  expect_equal(subset(ours$scores, learner == "credal")$value, theirs$scores$value)
  expect_match(printed(ours), "cars, 10% noise")
  expect_identical(unique(ours$scores$fold), 1:3)
  expect_identical(unique(ours$scores[["repeat"]]), 1L)
  expect_identical(unique(ours$tests$n_datasets), 1L)
})

test_that("a test set's classes are matched by name", {
  train <- list(X = iris[1:125, 1:4], y = iris$Species[1:125])
  test <- list(X = iris[126:140, 1:4], y = as.character(iris$Species[126:140]))
  result <- compare_learners("credal-c45", train, test = test, metrics = "accuracy")
  expect_equal(result$scores$value, mean(predict(credal_c45(train$X, train$y), test$X) == test$y))
  expect_error(compare_learners(list(credal_c45), train), "learners' names")
})

test_that("reading speaks R's language", {
  file <- write_file(c("a,b", "1,x", "2,y", "3,x", "4,y"), ".csv")
  expect_identical(read_dataset(file, header = TRUE)$X, data.frame(a = c(1, 2, 3, 4)))
  expect_error(read_dataset(file, header = FALSE, numeric = "column1"), "with `missing =`")
})

test_that("a data set's weights count, and an unknown part is refused", {
  train <- list(X = iris[1:125, 1:4], y = iris$Species[1:125])
  test <- list(X = iris[126:140, 1:4], y = iris$Species[126:140])
  accuracy <- function(data) compare_learners("c45", data, test = test)$scores$value[1]
  expect_gt(accuracy(train), 0.5)
  expect_identical(accuracy(c(train, list(weights = 1 * (train$y != "virginica")))), 0)
  expect_error(compare_learners("c45", c(test, group = 1)), "has `group`; its parts can be")
})

test_that("R ends without a word after a comparison on several processes", {
  skip_on_os("windows")
  code <- paste(
    "data <- list(X = iris[1:4], y = iris$Species); learner <- 'sklearn.naive_bayes.GaussianNB';",
    "cat(rcredal::compare_learners(learner, data, cv = 2, n_jobs = 2)$summary$folds[1])"
  )
  rscript <- file.path(R.home("bin"), "Rscript")
  output <- system2(rscript, c("-e", shQuote(code)), stdout = TRUE, stderr = TRUE, env = "R_TESTS=")
  expect_identical(output, "2")
})
