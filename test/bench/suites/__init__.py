"""Each module is a suite, with `list_tables(options)`, which returns its inputs, and `run_suite(harness)`."""

from importlib import import_module
from pkgutil import iter_modules

SUITES = {module.name: import_module(f"suites.{module.name}") for module in iter_modules(__path__)}
