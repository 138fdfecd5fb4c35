"""The ``cetalab`` command. Heavy libraries are imported by the command that needs them."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from cetalab.errors import InputError, nearest
from cetalab.runner.studies import STUDIES

# jsonschema imports this if it can, to check a kind of address that no notebook has. That takes
# longer than all the rest of papermill, and None makes it count as not installed.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]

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
PASSING_P = {"ignore_unknown_options": True}
Arguments = Annotated[
    list[str] | None, typer.Argument(metavar="[NAME ...] [-p KEY VALUE ...]", show_default=False)
]
# These are lists, so that one given twice can be refused.
Data = Annotated[
    list[str] | None, typer.Option(help="auto (the default), published, simulated, or your path.")
]
Out = Annotated[list[str] | None, typer.Option(help="Output folder (default: results).")]
Quick = Annotated[bool, typer.Option("--quick", help="Fewer trees and repeats.")]
Paper = Annotated[bool, typer.Option("--paper", help="Set every parameter as the paper did.")]


def _as_parameters(data: Data, out: Out, quick: bool, paper: bool) -> list[tuple[str, Any]]:
    pairs: list[tuple[str, Any]] = [("data", value) for value in data or []]
    pairs += [("out", value) for value in out or []]
    if quick:
        pairs.append(("quick", "true"))
    if paper:
        pairs.append(("paper", "true"))
    return pairs


@app.command(context_settings=PASSING_P)
def run(
    arguments: Arguments = None,
    data: Data = None,
    quick: Quick = False,
    paper: Paper = False,
    out: Out = None,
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
        jobs = plan(*split_arguments(arguments or [], _as_parameters(data, out, quick, paper)))

        from cetalab.runner.execute import run_all

        if not run_all(as_dry_run(jobs) if dry_run else jobs):
            raise typer.Exit(1)


@app.command(context_settings=PASSING_P)
def sweep(
    arguments: Annotated[
        list[str],
        typer.Argument(metavar="NAME KEY VALUE ... [-p KEY VALUE ...]", show_default=False),
    ],
    data: Data = None,
    quick: Quick = False,
    paper: Paper = False,
    out: Out = None,
) -> None:
    """Run a notebook for each value of a parameter, and compare its headline results.

    For example: cetalab sweep detect_clicks threshold_db 10 14 18 --data recordings
    """
    from cetalab.runner import sweeps
    from cetalab.runner.plan import split_arguments

    with _errors_without_traceback():
        words, given = split_arguments(arguments, _as_parameters(data, out, quick, paper))
        if len(words) < 3:
            raise InputError("Give a notebook, a parameter and its values: NAME KEY VALUE ...")
        table = sweeps.run_sweep(words[0], words[1], words[2:], given, step_by_step=True)
    results = table.drop(columns=["folder", "error"])
    typer.echo(results.to_string(index=False, float_format="{:.4g}".format))
    folder = Path(given.get("out", "results"))
    typer.echo(f"Saved as {folder / sweeps.TABLE}")
    raise typer.Exit(1 if table["error"].any() else 0)


@app.command()
def parameters(
    names: Annotated[list[str] | None, typer.Argument(metavar="[NAME ...]")] = None,
) -> None:
    """List notebooks' parameters with their defaults."""
    from cetalab.notebook.parameters import declared
    from cetalab.runner.plan import select

    with _errors_without_traceback():
        for notebook in select(names or []):
            typer.echo(notebook)
            for name, parameter in declared(notebook).items():
                typer.echo(f"  {f'{name} = {parameter.default!r}':<42} {parameter.help}")


@app.command()
def fetch(
    studies: Annotated[list[str] | None, typer.Argument(metavar="[STUDY ...]")] = None,
    mirror: Annotated[
        str | None,
        typer.Option(help="Server to download from (default: CETALAB_MIRROR or GitHub)."),
    ] = None,
) -> None:
    """Download the authors' published files, showing size, licence and credit."""
    from cetalab.notebook import published_files
    from cetalab.runner import fetching

    with _errors_without_traceback():
        for study in studies or []:
            if study not in STUDIES:
                raise InputError(
                    f"There is no study {study!r}. The nearest is {nearest(study, STUDIES)!r}."
                )
        entries = [
            entry for study in studies or STUDIES for entry in published_files.registry(study)
        ]
        for line in fetching.fetch(entries, host=mirror):
            typer.echo(line)
        typer.echo(f"The files are in {published_files.data_folder()}")


@app.command(hidden=True, context_settings=PASSING_P, add_help_option=False)
def fetch_for_run(
    arguments: Arguments = None,
    data: Data = None,
    quick: Quick = False,
    paper: Paper = False,
    out: Out = None,
    dry_run: Annotated[bool, typer.Option("--dry-run")] = False,
) -> None:
    """For `make run`: download what `cetalab run` would miss with these arguments."""
    from cetalab.notebook import published_files
    from cetalab.runner import fetching
    from cetalab.runner.plan import split_arguments, studies_to_fetch

    try:
        names, given = split_arguments(arguments or [], _as_parameters(data, out, quick, paper))
        studies = studies_to_fetch(names, given)
    except InputError:  # which the run itself is about to report
        return
    entries = [entry for study in studies for entry in published_files.registry(study)]
    try:
        for line in fetching.fetch([entry for entry in entries if not entry.local.exists()]):
            typer.echo(line)
    except InputError as error:
        outcome = " Studies without their files will simulate."
        if given.get("data") == "published":
            outcome = ""
        typer.echo(f"The published files were not fetched: {error}{outcome}")


@app.command()
def copy(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    solutions: Annotated[
        bool, typer.Option(help="Whether to keep the exercises' solutions and the plans' answers.")
    ] = True,
) -> None:
    """Put editable notebooks in a folder."""
    from cetalab.runner.copying import copy_notebooks

    with _errors_without_traceback():
        for line in copy_notebooks(folder.expanduser(), solutions=solutions):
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


@app.command(hidden=True)
def compare_verdicts(out: Path) -> None:
    """For `make reproduce`: fail if a run's verdicts are not the committed ones."""
    from cetalab.runner.verdicts import changed_verdicts

    with _errors_without_traceback():
        changed = changed_verdicts(out)
    typer.echo("\n".join(changed) or "Every verdict is as committed.")
    raise typer.Exit(1 if changed else 0)
