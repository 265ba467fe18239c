"""The reference environment: R with its copula package, Java with Weka, and rpy2.

It holds no copy of pycredal, and R is pointed at the Python that asks for it. So several
checkouts can share one environment, and each is checked on its own code.

``python -m validation.reference.environment`` builds it and prints where it is.
"""

import fcntl
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]

_PACKAGES = (
    *("r-base=4.4", "r-reticulate", "r-testthat", "r-matrix", "r-knitr", "r-rmarkdown", "pandoc"),
    *("r-rwekajars", "openjdk"),
    # What copula imports, apart from the last two of _COPULA.
    *("r-lattice", "r-mvtnorm", "r-colorspace", "r-numderiv", "r-pcapp", "r-gsl", "r-stabledist"),
)
_COPULA = ("r-copula", "r-pspline", "r-adgoftest")
# From 3.6.6 on, rpy2-rinterface needs a symbol that R 4.4 lacks.
_RPY2 = ("rpy2==3.6.6", "rpy2-rinterface<3.6.6", "rpy2-robjects<3.6.5", "tzlocal")
_RECIPE = " ".join(_PACKAGES + _COPULA + _RPY2)
_CHANNEL = ("--override-channels", "--channel", "conda-forge")
# Created empty when a build starts, and filled with the recipe when the build has ended.
_STAMP = "pycredal-reference.txt"


class MissingReference(RuntimeError):
    """An outside reference could not be set up or run."""


@dataclass(frozen=True)
class Environment:
    """A complete reference environment."""

    prefix: Path

    @property
    def weka_jar(self) -> Path:
        return self.prefix / "lib/R/library/RWekajars/java/weka.jar"

    @property
    def rpy2_folder(self) -> Path:
        return self.prefix / f"rpy2-{sys.implementation.cache_tag}"

    def variables(self) -> dict[str, str]:
        """Process variables under which this R and the running Python find each other."""
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("R_", "RPY2_"))}
        return inherited | {
            "PATH": f"{self.prefix / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": os.pathsep.join(
                map(str, (CHECKOUT, CHECKOUT / "r_bridge", self.rpy2_folder))
            ),
            # Otherwise NumPy loads the system's C++ library, which may be too old for this R.
            "LD_LIBRARY_PATH": str(self.prefix / "lib"),
            "RETICULATE_PYTHON": sys.executable,
            "RPY2_CFFI_MODE": "ABI",  # needs no compiled glue, and so no compiler
            "R_HOME": str(self.prefix / "lib/R"),
            "R_LIBS_USER": "NULL",
            "LC_ALL": "C.UTF-8",
        }

    def run(self, *command: str | Path, cwd: Path | None = None, **variables: str) -> str:
        """Run a program of the environment and return what it printed."""
        return _run(*command, cwd=cwd, env=self.variables() | variables)


def ensure(*extras: str) -> Environment:
    """Return the environment, after building whatever is missing of it.

    `extras` are further packages of conda-forge. Adding them changes none that is there.
    """
    prefix = Path(os.environ.get("PYCREDAL_REFERENCE_ENV") or CHECKOUT / "build/reference")
    environment = Environment(prefix.expanduser().resolve())
    prefix = environment.prefix
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{prefix}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        stamp = prefix / _STAMP
        if not stamp.is_file() or stamp.read_text() != _RECIPE:
            _build(environment)
        if not environment.rpy2_folder.is_dir():
            _install_rpy2(environment)
        installed = {path.name.rsplit("-", 2)[0] for path in prefix.glob("conda-meta/*.json")}
        if not installed.issuperset(extras):
            _install(prefix, "--freeze-installed", *extras)
    return environment


def _build(environment: Environment) -> None:
    prefix = environment.prefix
    if shutil.which("micromamba") is None:
        raise MissingReference(
            "micromamba is needed to install R and Weka from conda-forge, and is not on PATH. "
            "Install it as the Mamba manual describes, then run this again."
        )
    if (prefix / _STAMP).is_file():
        shutil.rmtree(prefix)
    elif prefix.exists() and (not prefix.is_dir() or any(prefix.iterdir())):
        raise MissingReference(
            f"{prefix} holds something other than a reference environment. "
            "Set PYCREDAL_REFERENCE_ENV to a new or empty folder."
        )
    print(f"Building the reference environment in {prefix} (about 2 GB)", file=sys.stderr)
    (prefix / "conda-meta").mkdir(parents=True)  # micromamba installs into no other folder
    (prefix / _STAMP).touch()
    try:
        _install(prefix, *_PACKAGES, *_COPULA)
    except MissingReference:
        # A mirror may have copula's small dependencies only as built for an older R. They work,
        # but the solver refuses them unless they are given by address.
        _install(prefix, *_PACKAGES)
        _install(prefix, *map(_newest_address, _COPULA))
    environment.run("Rscript", "-e", "library(copula); library(reticulate); library(testthat)")
    (prefix / _STAMP).write_text(_RECIPE)


def _install(prefix: Path, *arguments: str) -> None:
    _run("micromamba", "install", "--yes", "--prefix", prefix, *_CHANNEL, *arguments)


def _newest_address(package: str) -> str:
    found = json.loads(_run("micromamba", "search", *_CHANNEL, "--json", package))
    builds = found["result"]["pkgs"]
    if not builds:
        raise MissingReference(f"conda-forge offers no {package} for this platform.")
    return str(max(builds, key=lambda build: build["timestamp"])["url"])


def _install_rpy2(environment: Environment) -> None:
    unfinished = environment.prefix / "rpy2-unfinished"
    shutil.rmtree(unfinished, ignore_errors=True)
    environment.run(
        sys.executable, "-m", "pip", "install", "--no-deps", "--target", unfinished, *_RPY2
    )
    unfinished.rename(environment.rpy2_folder)


def _run(*command: str | Path, cwd: Path | None = None, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(
        command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8"
    )
    if done.returncode:
        name = " ".join(map(str, command[:3]))
        raise MissingReference(f"`{name}` failed:\n{done.stdout[-4000:]}{done.stderr[-4000:]}")
    return done.stdout


if __name__ == "__main__":
    try:
        print(ensure().prefix)
    except MissingReference as error:
        sys.exit(str(error))
