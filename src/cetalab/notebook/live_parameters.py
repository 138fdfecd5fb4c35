"""The parameters of the notebook that is running, be it ours, a copy or a new one."""

import ast
import copy
from collections.abc import Mapping
from typing import Any

from cetalab.errors import InputError, nearest
from cetalab.notebook import packaged, parameters
from cetalab.notebook.parameters import Parameter

INJECTED = "# Parameters\n"  # begins the cell that papermill adds
MAX_SEED = 2**32 - 1
# How near a name must be to a parameter's to be taken for a slip of the hand: at once, or at the
# end if no cell has used it.
SURELY_A_SLIP = 0.9
PERHAPS_A_SLIP = 0.8
# For a notebook that leaves them out.
USUAL = {
    "out": Parameter("results", "results", "folder for figures and tables"),
    "quick": Parameter(False, False, "do less"),
    "seed": Parameter(0, 0, "for anything random"),
}


class LiveParameters:
    """Checks the variables of a parameters cell, converts them in place, and watches them.

    The parameters are those that the cell sets. If a packaged notebook has the same ``name``, its
    cell gives their types and defaults, and any others count as added. ``presets`` holds, for a
    switch such as ``quick``, what it makes of those that nobody has set; a later switch wins.
    """

    def __init__(
        self, name: str, namespace: dict[str, Any], presets: Mapping[str, Mapping[str, Any]]
    ) -> None:
        self._namespace = namespace
        self._ours = parameters.declared(name) if name in packaged.notebook_paths() else {}
        in_cell = parameters.declared_in(_parameters_cell(namespace))
        self.known = USUAL | in_cell | self._ours
        self.added = [name for name in in_cell if self._ours and name not in self._ours]
        self._refuse([*self._only_injected(), *self._slips(SURELY_A_SLIP)])

        given = {name: namespace[name] for name in self.known if name in namespace}
        self._as_typed = copy.deepcopy(given)
        values = parameters.checked(given, self.known)
        preset: dict[str, Any] = {}
        for switch in filter(values.get, presets):
            preset |= presets[switch]
        at_default = {name for name in values if values[name] == self.known[name].default}
        unchosen = at_default - self._injected()
        values |= {name: value for name, value in preset.items() if name in unchosen}
        # When this cell runs again, what a switch chose is in the variables already.
        chosen = dict(pair for pair in values.items() if pair not in preset.items())
        parameters.check_fit_the_data(chosen, self.known)
        namespace.update(values)
        self._converted = copy.deepcopy(values)

        unset = {name: USUAL[name].default for name in USUAL if name not in values}
        self.values = self._converted | unset
        if not 0 <= self.values["seed"] <= MAX_SEED:
            raise InputError(f"seed must be from 0 to {MAX_SEED}, not {self.values['seed']}.")
        self.changed = [
            name
            for name, value in self.values.items()
            if value != self.known[name].default or name in self.added
        ]

    def moved(self) -> set[str]:
        """Those whose variables have been given another value since."""
        return self._unlike(self._converted)

    def edited(self) -> set[str]:
        """The same, but for running the parameters cell again, which only undoes a switch."""
        return self.moved() & self._unlike(self._as_typed)

    def refuse_slips(self) -> None:
        """Refuse a name like a parameter's that was given a value, and then never used."""
        self._refuse(self._slips(PERHAPS_A_SLIP))

    def _unlike(self, values: Mapping[str, Any]) -> set[str]:
        return {name for name in values if not _is_same(self._namespace.get(name), values[name])}

    def _refuse(self, names: list[str]) -> None:
        others = {name: self.known[name] for name in self.known if name not in names}
        parameters.checked(dict.fromkeys(names), others)

    def _injected(self) -> set[str]:
        """The names that papermill was given."""
        cells = [cell for cell in _history(self._namespace) if cell.startswith(INJECTED)]
        return {name for cell in cells for name in parameters.declared_in(cell)}

    def _only_injected(self) -> list[str]:
        """papermill only warns about a misspelt name."""
        return sorted(
            name for name in self._injected() - set(self.known) if name in self._namespace
        )

    def _slips(self, cutoff: float) -> list[str]:
        cells = _history(self._namespace)
        latest = _parameters_cell(self._namespace)
        since = len(cells) - cells[::-1].index(latest) - 1 if latest else 0
        typed = {name for cell in cells[since:] for name in parameters.declared_in(cell)}
        meant = self._ours or self.known
        used = {name for cell in cells for name in _names_read_by(cell)}
        slips = []
        for name in sorted(typed - used - set(meant)):
            like = nearest(name, meant, cutoff=cutoff)
            if like is None or name not in self._namespace:
                continue
            # n_trees_2 is a second parameter, unless no cell turns out to use it.
            is_a_variant = name.startswith(like) and name != f"{like}s"
            if not is_a_variant or cutoff < SURELY_A_SLIP:
                slips.append(name)
        return slips


def _history(namespace: Mapping[str, Any]) -> list[str]:
    """The cells that IPython has run, in order."""
    return list(namespace.get("In", []))


def _parameters_cell(namespace: Mapping[str, Any]) -> str:
    """The latest cell of nothing but ``name = value``, leaving aside much shorter ones."""
    cells = [
        cell
        for cell in _history(namespace)
        if not cell.startswith(INJECTED)
        and len(parameters.declared_in(cell)) == len(parameters.parsed(cell).body) > 0
    ]
    sizes = [len(parameters.declared_in(cell)) for cell in cells]
    full = [cell for cell, size in zip(cells, sizes, strict=True) if 2 * size > max(sizes)]
    return full[-1] if full else ""


def _names_read_by(cell: str) -> set[str]:
    nodes = ast.walk(parameters.parsed(cell))
    names = (node for node in nodes if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Load)}


def _is_same(value: Any, parameter: Any) -> bool:
    """Whether a variable, which may by now hold a table or an array, still has that value."""
    return isinstance(value, str | int | float | list | tuple | dict | None) and value == parameter
