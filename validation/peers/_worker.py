"""Answers the calls of `environment.call`, which come pickled on standard input."""

import os
import pickle
import runpy
import sys
from functools import cache

if __name__ == "__main__":
    # What a library prints, from C too, must not get among the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    functions_of = cache(runpy.run_path)
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        script, function, arguments = pickle.load(sys.stdin.buffer)
        pickle.dump(functions_of(script)[function](**arguments), answers, protocol=4)
        answers.flush()
