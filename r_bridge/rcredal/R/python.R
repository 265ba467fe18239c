# The one route to Python, and the one place that knows how a fit keeps its model.

session <- new.env(parent = emptyenv())

glue <- function() {
  if (is.null(session$glue)) {
    tryCatch(reticulate::import("pycredal"), error = function(error) {
      fail(
        "rcredal needs the Python package pycredal. Run `pip install .` in its source folder, ",
        "then restart R and name that Python in RETICULATE_PYTHON or reticulate::use_python(). ",
        "The cause was: ", conditionMessage(error)
      )
    })
    folder <- system.file("python", package = "rcredal")
    session$glue <- reticulate::import_from_path("rcredal_glue", folder)
  }
  session$glue
}

# Calls a function of inst/python/rcredal_glue.py. Its warnings and errors become plain R ones.
python <- function(name, ...) {
  outcome <- glue()$attempt(name, list(...))
  for (text in outcome$warnings) warning(text, call. = FALSE)
  if (!is.null(outcome$error)) fail(outcome$error)
  outcome$value
}

fail <- function(...) stop(..., call. = FALSE)

is_whole <- function(x) {
  is.numeric(x) && !anyNA(x) && all(x == round(x) & abs(x) <= .Machine$integer.max)
}

# Python refuses 2.0 where it wants an integer, but takes 2 where it wants a real number.
python_number <- function(x) if (length(x) == 1 && is_whole(x)) as.integer(x) else x

python_parameters <- function(parameters) {
  if (length(parameters) > sum(nzchar(names(parameters)))) fail("Options in `...` must be named.")
  # reticulate would pass NA on as True, as "NA" or as the lowest integer.
  is_missing <- vapply(parameters, function(value) is.atomic(value) && anyNA(value), NA)
  if (any(is_missing)) fail("`", names(parameters)[is_missing][1], "` cannot be NA.")
  stats::setNames(lapply(parameters, python_number), as.character(names(parameters)))
}

# R's NA is a signalling NaN, which NumPy would warn about.
python_doubles <- function(x) {
  cells <- array(as.double(x), if (is.null(dim(x))) length(x) else dim(x))
  cells[is.na(cells)] <- NaN
  cells
}

python_text <- function(x, where) {
  text <- enc2utf8(as.character(x))
  if (!all(validUTF8(text))) {
    fail(where, " has text that is not valid UTF-8; give the file's encoding, or see iconv().")
  }
  text
}

draw_seed <- function() sample.int(.Machine$integer.max, 1)

with_seed <- function(parameters) {
  if (is.null(parameters[["random_state"]])) parameters$random_state <- draw_seed()
  parameters
}

# A fit is plain R data, so saveRDS() needs no help. The version covers the layout of the fit;
# the bytes are a file of pycredal.save, which has a version of its own.
MODEL_VERSION <- 1L

store_model <- function(model) {
  bytes <- python("save", model)
  session$last <- list(bytes = bytes, model = model)
  list(version = MODEL_VERSION, bytes = bytes)
}

stored_model <- function(fit) {
  if (!is.list(fit$model) || !identical(fit$model$version, MODEL_VERSION)) {
    fail("This fit is damaged, or comes from a newer rcredal; update the package or fit again.")
  }
  fit$model
}

# The last model is kept, so that repeated predictions load it once.
python_model <- function(fit) {
  bytes <- stored_model(fit)$bytes
  if (!is.raw(bytes)) fail("This fit is damaged: it holds no model.")
  if (!identical(session$last$bytes, bytes)) {
    session$last <- list(bytes = bytes, model = python("load", bytes))
  }
  session$last$model
}

# Which of some methods or attributes the fit's model has.
model_offers <- function(fit, names) {
  unlist(python("offers", python_model(fit), as.list(unname(names))))
}
