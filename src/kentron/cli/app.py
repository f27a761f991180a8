"""The commands. Nothing slow is imported here, so that --help is quick."""

from collections.abc import Sequence

from kentron import __version__
from kentron.extras import needs_extra
from kentron.tables.errors import InputError

with needs_extra("cli", "The command"):
    from cyclopts import App, CycloptsError

    from kentron.cli.fit import fit
    from kentron.cli.palette import palette
    from kentron.cli.predict import predict

app = App(
    name="kentron",
    help="Fast, exact k-means clustering.",
    version=__version__,
    help_format="plaintext",  # Markdown takes a third longer to load
)
app.command(fit)
app.command(predict)
app.command(palette)


def run(arguments: Sequence[str]) -> None:
    try:
        command, bound, _ = app.parse_args(arguments, print_error=False, exit_on_error=False)
    except CycloptsError as error:
        raise InputError(f"{' '.join(str(error).split())} See --help.") from None
    command(*bound.args, **bound.kwargs)
