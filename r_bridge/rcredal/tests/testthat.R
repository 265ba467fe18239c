library(testthat)
library(rcredal)

test_check("rcredal")
