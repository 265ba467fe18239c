skip_without_pycredal()

test_that("metrics have their hand-computed values", {
  truth <- rbind(c(TRUE, FALSE, FALSE), c(FALSE, TRUE, TRUE))
  predicted <- rbind(c(1, 0, 0), c(0, 1, 0))
  scores <- rbind(c(2, 2, 0), c(0, 1, 2))
  of_labels <- c(hamming_loss, subset_accuracy, jaccard, f1)
  of_scores <- c(one_error, coverage, ranking_loss, ranking_average_precision)
  expect_equal(sapply(of_labels, function(f) f(truth, predicted)), c(1 / 6, 1 / 2, 3 / 4, 5 / 6))
  expect_equal(sapply(of_scores, function(f) f(truth, scores)), c(1 / 4, 3 / 4, 1 / 8, 7 / 8))
  expect_equal(f1(truth, predicted, average = "micro"), 0.8)
  expect_equal(one_error(truth, scores, ties = "mulan"), 0.5)
  expect_identical(f1(car_y, car_y[3:1]), 1)
  expect_error(f1(replace(truth, 1, NA), predicted), "missing")
})

test_that("a fit's metrics and set scores come named", {
  fit <- label_ranking(cbind(am, vs, thrifty) ~ log(wt) + hp, cars)
  expect_identical(label_metrics(fit, cars, car_y)[["jaccard"]], jaccard(car_y, predict(fit)))
  expect_identical(summary(fit)$metrics, label_metrics(fit, cars, car_y))
  scores <- set_scores(factor("a"), cbind(b = TRUE, a = TRUE))
  expect_equal(scores[c("determinacy", "u65", "u80")], c(determinacy = 0, u65 = 0.65, u80 = 0.8))
})

test_that("the tests equal R's own", {
  a <- c(1.83, 0.5, 1.62, 2.48, 1.68, 1.88, 1.55, 3.06)
  b <- c(0.878, 0.647, 0.598, 2.05, 1.06, 1.29, 1.06, 3.14)
  fields <- c("statistic", "p.value", "alternative", "data.name")
  for (side in c("two.sided", "greater", "less")) {
    expect_equal(wilcoxon(a, b, side)[fields], wilcox.test(a, b, side, paired = TRUE)[fields])
  }
  expect_identical(wilcoxon(1, 0)$p.value, 1)
  expect_error(wilcoxon(c(1L, NA), 1:2), "NA or infinity at [2]", fixed = TRUE)
  chi <- friedman.test(cbind(a, b, 1.5))$statistic[[1]]
  expect_equal(friedman(cbind(a, b, 1.5), TRUE)$statistic, c(F = 7 * chi / (16 - chi)))
})

test_that("a label is never scored against another one's column", {
  truth <- cbind(a = 1, b = 0, c = 0)
  expect_error(hamming_loss(truth, cbind(b = 0, a = 1, d = 0)), "different labels")
  expect_identical(hamming_loss(truth, cbind(p1 = 1, p2 = 0, p3 = 0)), 0)
})
