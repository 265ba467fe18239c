skip_without_pycredal()

y <- factor(rep(c("early", "late"), each = 10))
times <- data.frame(
  day = as.Date("2020-01-01") + 0:19,
  time = as.POSIXct("2020-01-01 08:30", tz = "Asia/Tokyo") + 3600 * 0:19,
  wait = as.difftime(1:20, units = "days")
)

test_that("thresholds are printed in the column's own terms", {
  expect_match(printed(credal_c45(y ~ day, times)), "day <= 2020-01-10: early")
  expect_match(printed(credal_c45(y ~ time, times)), "time <= 2020-01-01 17:30:00: early")
  expect_match(printed(credal_c45(y ~ wait, times)), "wait <= 10 days: early")
})

test_that("days are never taken for seconds", {
  by_day <- credal_c45(y ~ day, times)
  expect_error(predict(by_day, data.frame(day = times$time)), "was Date .* is POSIXct")
  expect_error(predict(by_day, data.frame(day = "2020-01-15")), "was Date .* is character")
  expect_error(predict(credal_c45(cbind(day = 1:20), y), times), "was numeric .* is Date")
  by_wait <- credal_c45(times["wait"], y)
  expect_error(predict(by_wait, cbind(wait = 1:20)), "was difftime")
  expect_identical(predict(by_wait, data.frame(wait = as.difftime(24 * 1:20, units = "hours"))), y)
})

test_that("a copula classifier draws and plots times", {
  fit <- copula_bayes(y ~ ., times, copula = "independence")
  drawn <- simulate(fit, 200, seed = 1)
  expect_identical(drawn[0, names(times)], times[0, ])
  expect_gt(mean(predict(fit, drawn) == drawn$y), 0.9)
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  expect_silent(plot(fit))
})
