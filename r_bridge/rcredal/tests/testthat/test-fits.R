fits <- list(
  tree = credal_c45(cyl ~ log(wt) + hp, cars),
  forest = credal_forest(cyl ~ wt + hp, cars, n_estimators = 5),
  bayes = copula_bayes(cyl ~ wt + hp, cars, copula = "t"),
  ranking = label_ranking(car_x, car_y),
  bagged = bagged_label_ranking(car_x, car_y)
)
copula <- fit_copula(pseudo_observations(car_x), "t")

test_that("fits give identical answers in a new R process", {
  file <- tempfile(fileext = ".rds")
  saveRDS(list(fits = fits, copula = copula, cars = cars), file)
  script <- tempfile(fileext = ".R")
  writeLines(c(
    "library(rcredal)",
    "saved <- readRDS(commandArgs(TRUE))",
    "answers <- lapply(saved$fits, predict, saved$cars, type = 'prob')",
    "saveRDS(list(answers, simulate(saved$copula, 3, seed = 1)), commandArgs(TRUE))"
  ), script)
  expect_identical(system2(file.path(R.home("bin"), "Rscript"), shQuote(c(script, file))), 0L)
  expected <- list(lapply(fits, predict, cars, type = "prob"), simulate(copula, 3, seed = 1))
  expect_identical(readRDS(file), expected)
})

test_that("the stored bytes are a pycredal model file", {
  file <- tempfile()
  writeBin(fits$ranking$model$bytes, file)
  expect_identical(pycredal$load(file)$n_features_in_, 3L)
})

test_that("newer and damaged fits are refused", {
  newer <- cut <- fits$tree
  newer$model$version <- 2L
  expect_error(predict(newer, cars), "newer rcredal")
  cut$model$bytes <- utils::head(cut$model$bytes, -40)
  expect_error(predict(cut, cars), "damaged")
})

test_that("every fit prints, summarises and plots, and leaves the device's settings alone", {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  leaf <- credal_c45(data.frame(x = rep(1, 4)), rep("a", 4))
  for (fit in c(fits, list(copula, leaf, copula_bayes(cyl ~ wt, cars)))) {
    expect_output(print(summary(fit)), printed(fit), fixed = TRUE)
    before <- graphics::par("mar", "oma", "mfrow", "xpd")
    expect_identical(expect_invisible(plot(fit, main = "A title")), fit)
    expect_equal(graphics::par("mar", "oma", "mfrow", "xpd"), before)
  }
})
