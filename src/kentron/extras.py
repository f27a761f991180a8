"""Says what to install when an optional dependency is missing."""

from collections.abc import Iterator
from contextlib import contextmanager


class MissingExtraError(ModuleNotFoundError):
    """A feature needs a package that only one of Kentron's extras installs."""


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Wraps the imports of the packages that `extra` installs."""
    try:
        yield
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        raise MissingExtraError(
            f"{feature} needs {package}, which the `{extra}` extra installs. "
            f'In Kentron\'s source folder, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error
