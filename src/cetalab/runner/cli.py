"""The ``cetalab`` command. Heavy libraries are imported by the command that needs them."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from cetalab import datasets
from cetalab.errors import InputError, nearest
from cetalab.resources import STUDIES

app = typer.Typer(
    help="Reproduce cetacean studies on the authors' data, a simulation or your own recordings.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback()
def _print_any_label() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


@contextmanager
def _errors_without_traceback() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(2) from None


# typer cannot declare a repeated option with two values, so -p arrives among the arguments.
@app.command(context_settings={"ignore_unknown_options": True})
def run(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME ...] [-p KEY VALUE ...]", show_default=False),
    ] = None,
    data: Annotated[
        str | None, typer.Option(help="auto (the default), published, simulated, or your own path.")
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Fewer trees and repeats.")] = False,
    out: Annotated[Path | None, typer.Option(help="Output folder (default: results).")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Stop after the inventory of your files.")
    ] = False,
) -> None:
    """Run notebooks and write a report.

    NAME is a study (clicks, whistles, feeding, das), a notebook (classify_clicks) or the tour
    (start); none means all.

    -p KEY VALUE sets a parameter; `cetalab parameters NAME` lists them.
    """
    from cetalab.runner.plan import as_dry_run, plan, split_arguments

    with _errors_without_traceback():
        names, given = split_arguments(arguments or [])
        options = {"data": data, "quick": quick or None, "out": out and str(out)}
        jobs = plan(
            names, given | {key: value for key, value in options.items() if value is not None}
        )

        from cetalab.runner.execute import run_all

        if not run_all(as_dry_run(jobs) if dry_run else jobs):
            raise typer.Exit(1)


@app.command()
def parameters(
    names: Annotated[list[str] | None, typer.Argument(metavar="[NAME ...]")] = None,
) -> None:
    """List notebooks' parameters with their defaults."""
    from cetalab.parameters import declared
    from cetalab.runner.plan import select

    with _errors_without_traceback():
        for notebook in select(names or []):
            typer.echo(notebook)
            for name, parameter in declared(notebook).items():
                typer.echo(f"  {f'{name} = {parameter.default!r}':<42} {parameter.help}")


@app.command()
def fetch(
    studies: Annotated[list[str] | None, typer.Argument(metavar="[STUDY ...]")] = None,
    mirror: Annotated[str, typer.Option(help="Server to download from.")] = datasets.HOST,
) -> None:
    """Download the authors' published files, showing size, licence and credit."""
    with _errors_without_traceback():
        for study in studies or []:
            if study not in STUDIES:
                raise InputError(
                    f"There is no study {study!r}. The nearest is {nearest(study, STUDIES)!r}."
                )
        for study in studies or STUDIES:
            terms = None
            for entry in datasets.registry(study):
                if terms != (terms := f"{study}: {entry.credit} (licence: {entry.licence})"):
                    typer.echo(terms)
                is_here = entry.is_intact()
                typer.echo(
                    f"  {entry.file}, {int(entry.bytes) / 1e6:.2f} MB{', already here' * is_here}"
                )
                if not is_here:
                    datasets.download(entry, host=mirror, progress=sys.stderr.isatty())
        typer.echo(f"The files are in {datasets.data_folder()}")


@app.command()
def copy(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Put editable notebooks in a folder."""
    from cetalab.runner.copying import copy_notebooks

    with _errors_without_traceback():
        for line in copy_notebooks(folder.expanduser()):
            typer.echo(line)
    typer.echo(f'Open them with: jupyter lab "{folder}"')


@app.command()
def check() -> None:
    """Say whether this machine is ready, and which data it holds."""
    from cetalab.runner.readiness import findings

    is_ready = True
    for is_fine, line in findings():
        typer.echo(f"{'ok' if is_fine else 'FAILED':<7}{line}")
        is_ready &= is_fine
    typer.echo("Ready. Try: cetalab run start" if is_ready else "Not ready.")
    raise typer.Exit(0 if is_ready else 1)


@app.command()
def refresh() -> None:
    """For maintainers: rewrite a checkout's notebooks/ and figures/ from the published data."""
    from cetalab.runner.refresh import refresh_checkout

    with _errors_without_traceback():
        if not refresh_checkout():
            raise typer.Exit(1)
