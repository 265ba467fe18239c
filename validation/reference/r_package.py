"""The R package: R CMD check with its tests, examples and vignette, and the docs' R sessions."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from validation.reference.environment import CHECKOUT, Environment, ensure
from validation.reference.outcome import Outcome
from validation.reference.plan import Plan

_PAGES = ("README.md", "docs/r.md")
_BLOCK = re.compile(r"(<!-- not run -->\n)?^```r\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def check(plan: Plan) -> Iterator[Outcome]:
    environment = ensure()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        yield from _r_cmd_check(environment, scratch)
        library = scratch / "rcredal.Rcheck"  # R CMD check installs the package there
        for page in _PAGES:
            yield _run_session(environment, page, scratch, library)


def _r_cmd_check(environment: Environment, scratch: Path) -> Iterator[Outcome]:
    # An empty local repository stands in for CRAN, which the check would otherwise look up.
    (scratch / "src/contrib").mkdir(parents=True)
    (scratch / "src/contrib/PACKAGES").touch()
    (scratch / "profile.R").write_text(f"options(repos = c(CRAN = '{scratch.as_uri()}'))\n")
    variables = {"R_PROFILE_USER": str(scratch / "profile.R"), "NOT_CRAN": "true"}
    environment.run("R", "CMD", "build", CHECKOUT / "r_bridge/rcredal", cwd=scratch, **variables)
    (tarball,) = scratch.glob("rcredal_*.tar.gz")
    # Building has run the vignette already.
    options = "--no-manual", "--no-vignettes"
    log = environment.run("R", "CMD", "check", *options, tarball, cwd=scratch, **variables)
    steps = re.findall(r"^\* checking .*?(?=^\* )", log, re.MULTILINE | re.DOTALL)
    faults = [step for step in steps if re.search(r"\b(ERROR|WARNING|NOTE)$", step, re.MULTILINE)]
    yield Outcome(
        "R CMD check: errors, warnings, notes", len(steps), len(faults), 0, "".join(faults)
    )

    report = (scratch / "rcredal.Rcheck/tests/testthat.Rout").read_text("utf-8")
    counts = re.findall(r"FAIL (\d+) \| WARN (\d+) \| SKIP (\d+) \| PASS (\d+)", report)
    *others, passed = map(int, counts[-1])
    remark = report if any(others) else ""
    yield Outcome("testthat: failures, warnings, skips", passed, sum(others), 0, remark)


def _run_session(environment: Environment, page: str, scratch: Path, library: Path) -> Outcome:
    """Run a page's R blocks in one process. Lines that start with `#>` are what each must print."""
    text = (CHECKOUT / page).read_text("utf-8")
    blocks = [code for is_skipped, code in _BLOCK.findall(text) if not is_skipped]
    script = scratch / "session.R"
    script.write_text("".join(f"{code}cat('\\f')\n" for code in blocks), "utf-8")
    output = environment.run("Rscript", script, cwd=scratch, R_LIBS=str(library))
    faults = [
        f"this block\n{code}printed\n{printed}"
        for code, printed in zip(blocks, output.split("\f")[:-1], strict=True)
        if _lines(printed) != _lines("\n".join(re.findall(r"^#> ?(.*)", code, re.MULTILINE)))
    ]
    remark = "".join(faults) if blocks else "the page has no R session"
    return Outcome(f"{page}: R blocks that print otherwise", len(blocks), len(faults), 0, remark)


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.splitlines() if line.strip()]
