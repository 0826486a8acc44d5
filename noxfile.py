"""The project's checks, each in an environment of its own. `python -m nox --list` describes them."""

from pathlib import Path

import nox

nox.options.sessions = ["tests", "lint", "docs"]
nox.options.default_venv_backend = "uv|virtualenv"

# The programs that the benchmarks run beside sccd. Several are under the GPL: they are never dependencies.
PEERS = ["andrey-core", "causal-learn", "flopsearch", "gseapy", "pyHSICLasso", "tetrad-port"]
PEERS += ["setuptools<80"]  # pyHSICLasso imports pkg_resources


@nox.session
def tests(session):
    """Run the tests and the examples in docstrings. Arguments after `--` go to pytest."""
    session.install("-e", ".[test]")
    session.run("pytest", *(session.posargs or ["-q", "-rs", "--numprocesses=auto", "--maxprocesses=4"]))


@nox.session
def lint(session):
    """Check style, formatting, types and the import contracts."""
    session.install("-e", ".", "import-linter", "mypy", "ruff")
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    session.run("mypy")
    session.run("lint-imports")


@nox.session
def docs(session):
    """Build the site into docs/_build. Any warning fails it."""
    session.install("-e", ".[docs]")
    session.run("sphinx-build", "--fail-on-warning", "--fresh-env", "docs", "docs/_build", *session.posargs)


@nox.session
def tutorials(session):
    """Run the tutorials. With `-- --inplace`, their new outputs replace the stored ones."""
    session.install("-e", ".[tutorials]")
    destination = session.posargs or ["--output-dir", session.create_tmp()]
    session.run(
        *("jupyter", "nbconvert", "--to=notebook", "--execute", "--ExecutePreprocessor.record_timing=False"),
        *destination,
        *sorted(Path("tutorials").glob("*.ipynb")),
    )


@nox.session
def benchmarks(session):
    """Run the benchmarks, on an idle machine; or, after `--`, one script and some of its parts."""
    script, *parts = session.posargs or ["*_*"]
    session.install("-e", ".[test]", *PEERS, *(["dagma"] if "dagma" in parts else []))
    for path in sorted(Path("benchmarks").glob(f"{script}.py")):
        session.run("python", path, *parts, env={"PYTHONPATH": "tests"})  # for the simulators there
