"""Events from BORIS: aggregated and tabular exports, and project files."""

import json
import re
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd

from cetalab import tables
from cetalab.errors import InputError, listing

ALIASES = {
    "Observation id": "observation",
    "Subject": "subject",
    "Behavior": "behaviour",
    "Behaviour": "behaviour",
    "Status": "edge",
    "Behavior type": "edge",
    "Modifiers": "modifier",
    "Modifier #1": "modifier",
    "Modifier 1": "modifier",
    "Start (s)": "start_s",
    "Stop (s)": "stop_s",
    "Time": "time_s",
    "Time offset (s)": "offset_s",
    "Source": "media",
    "Media duration (s)": "media_s",
    "Total length": "total_s",
}
KEYS = ["observation", "subject", "behaviour", "modifier"]
COLUMNS = ["behaviour", "start_s", "stop_s", "subject", "modifier", "observation"]
COLUMNS += ["offset_s", "media", "media_s"]


def read_boris(
    path: str | Path, *, observation: str | None = None, close_open: bool = False
) -> pd.DataFrame:
    """A row for each event: ``behaviour``, ``start_s`` and ``stop_s`` (equal for a point event).

    Times are BORIS's own: they run on through an observation's videos, and hold its
    ``offset_s``. ``media`` and ``media_s`` list those videos and their lengths, parted by ";",
    where the file says. A state that never stops is refused, since in a project file it would
    invert every later bout; ``close_open`` stops it at the end of the videos instead.
    """
    path = Path(path).expanduser()
    rows = _project_edges(path) if path.suffix.lower() == ".boris" else _exported(path)
    if observation is not None:
        if observation not in (known := rows["observation"].unique()):
            raise InputError(
                f"{path.name} has no observation {observation!r}. It has: {listing(known)}."
            )
        rows = rows[rows["observation"] == observation]
    events = _paired(rows, path.name, close_open) if "time_s" in rows else rows
    if (backwards := events[events["stop_s"] < events["start_s"]]).size:
        raise InputError(
            f"In {path.name}, the event at {backwards['start_s'].iloc[0]:g} s stops before it "
            "starts."
        )
    return events[COLUMNS].sort_values(["observation", "start_s"], kind="stable", ignore_index=True)


def _exported(path: Path) -> pd.DataFrame:
    cells = tables.read_cells(path, expected=ALIASES)
    above = {ALIASES.get(row[0]): row[1] for row in cells.attrs["above"] if len(row) > 1}
    times = ["time_s"] if "time_s" in cells and "start_s" not in cells else ["start_s", "stop_s"]
    if "offset_s" not in cells:
        cells["offset_s"] = above.get("offset_s") or "0"
    cells["offset_s"] = cells["offset_s"].replace(["NA", ""], "0")
    optional = [
        n
        for n in ("observation", "subject", "modifier", "media", "media_s", "total_s")
        if n in cells
    ]
    text = ["behaviour", *["edge"] * (times == ["time_s"]), *optional]
    table = tables.typed(cells, text=text, numbers=[*times, "offset_s"], may_be_empty=optional)
    blank = dict.fromkeys(["subject", "modifier", "media", "media_s", "total_s"], "")
    table = table.assign(
        **{
            n: v
            for n, v in (blank | {"observation": above.get("observation", "")}).items()
            if n not in table
        }
    )
    first_player = (
        table["media"].str.split("|").str[0].str.replace(r"^player #\d+:", "", regex=True)
    )
    table["media"] = first_player.map(lambda text: _names(text.split(";")))
    table["media_s"] = (
        table["media_s"].str.split("|").str[0].replace("", np.nan).fillna(table["total_s"])
    )
    return table


def _project_edges(path: Path) -> pd.DataFrame:
    rows: list[dict[str, Any]] = []
    try:
        project = json.loads(path.read_bytes())
        states = {b["code"] for b in project["behaviors_conf"].values() if "State" in b["type"]}
        for name, held in project["observations"].items():
            files = (held.get("file") or {}).get("1", [])
            lengths = held.get("media_info", {}).get("length", {})
            shared = {
                "observation": name,
                "offset_s": float(held.get("time offset") or 0),
                "media": _names(files),
                "media_s": ";".join(str(lengths[file]) for file in files if file in lengths),
            }
            for time, subject, code, modifier, *_ in held["events"]:
                event = {
                    "time_s": float(time),
                    "subject": subject,
                    "behaviour": code,
                    "modifier": modifier,
                }
                rows.append(shared | event | {"edge": "STATE" if code in states else "POINT"})
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path.name} is not a BORIS project ({error!r}).") from error
    edges = pd.DataFrame(rows, columns=["time_s", "edge", *KEYS, *COLUMNS[-3:]]).sort_values(
        "time_s", kind="stable"
    )
    turn = np.where(edges.groupby(KEYS).cumcount() % 2, "STOP", "START")
    return edges.assign(edge=edges["edge"].where(edges["edge"] == "POINT", turn))


def _paired(edges: pd.DataFrame, source: str, close_open: bool) -> pd.DataFrame:
    events, begun = [], dict[tuple[str, ...], dict[str, Any]]()

    def unpaired(row: dict[str, Any], what: str) -> InputError:
        return InputError(
            f"In {source}, {row['behaviour']!r} at {row['time_s']:g} s of observation "
            f"{row['observation']!r} {what}. Mend it in BORIS, or read another observation."
        )

    for row in edges.sort_values("time_s", kind="stable").to_dict("records"):
        key, edge = tuple(row[name] for name in KEYS), row["edge"].upper()
        if edge == "POINT":
            events.append(row | {"start_s": row["time_s"], "stop_s": row["time_s"]})
        elif edge == "START" and key not in begun:
            begun[key] = row
        elif edge == "STOP" and key in begun:
            events.append(row | {"start_s": begun.pop(key)["time_s"], "stop_s": row["time_s"]})
        else:
            raise (
                unpaired(begun[key], "has no STOP")
                if edge == "START"
                else unpaired(row, f"is a {edge} with no START")
            )
    for row in begun.values():
        if not (close_open and (lengths := media_lengths(row["media_s"]))):
            raise unpaired(row, "has no STOP")
        events.append(row | {"start_s": row["time_s"], "stop_s": row["offset_s"] + sum(lengths)})
    return pd.DataFrame(events, columns=COLUMNS).astype({"start_s": float, "stop_s": float})


def media_lengths(text: str) -> list[float]:
    return [float(part.replace(",", ".")) for part in re.findall(r"\d+(?:[.,]\d+)?", text)]


def _names(paths: list[str]) -> str:
    return ";".join(PureWindowsPath(path.strip()).name for path in paths if path.strip())
