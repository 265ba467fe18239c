pycredal <- reticulate::import("pycredal")

cars <- transform(mtcars, thrifty = mpg > 20, cyl = factor(cyl, c(8, 6, 4)))
car_x <- cars[c("wt", "hp", "qsec")]
car_y <- cars[c("am", "vs", "thrifty")]

probabilities <- function(fit, ...) unname(predict(fit, ..., type = "prob"))

printed <- function(x, ...) paste(utils::capture.output(print(x, ...)), collapse = "\n")
