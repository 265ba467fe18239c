import signal

# A shell starts background jobs with Ctrl-C ignored, and the tests that press it would then hang.
signal.signal(signal.SIGINT, signal.default_int_handler)
