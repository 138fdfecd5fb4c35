"""Put video labels on the tag's clock. What was not filmed is unknown, not "mouth closed"."""

import re
from collections.abc import Collection
from pathlib import PureWindowsPath

import numpy as np
import pandas as pd
import xarray as xr

from cetalab.errors import InputError, listing
from cetalab.feeding.boris import media_lengths
from cetalab.feeding.tags import seconds, seconds_at, table_of

STAMP = r"(20\d{6})[-_]?(\d{6})"
LENGTH_TOLERANCE_S = 2  # for each video


def label_tag(
    tag: xr.Dataset,
    events: pd.DataFrame,
    *,
    behaviour: str = "MouthOpen",
    unseen: Collection[str] = (),
    subject: str | None = None,
) -> xr.Dataset:
    """Add ``mouth_open``: 1 in the bouts of a behaviour, 0 in the rest of the videos, else NaN.

    ``events`` are one deployment's, from `read_boris`. Bouts of the ``unseen`` behaviours, such
    as the mouth being out of view, are NaN too. Names match whatever their case and spacing.
    """
    names = events["behaviour"].map(_plain)
    is_open, is_unseen = names == _plain(behaviour), names.isin([_plain(name) for name in unseen])
    subjects = events["subject"][is_open].unique()
    if subject is None and len(subjects) > 1:
        raise InputError(
            f"{behaviour} is marked for several subjects ({listing(subjects)}). Set subject."
        )
    if subject is not None:
        is_open &= events["subject"].map(_plain) == _plain(subject)
    time_s, label = seconds(tag), np.full(tag.sizes["time"], np.nan)
    observations = events.groupby("observation")
    placed = {
        name: _videos_of(tag, rows.iloc[0], len(observations) == 1) for name, rows in observations
    }
    for value, chosen in [(0, None), (1, is_open), (np.nan, is_unseen)]:
        for name, rows in observations:
            starts, lengths = placed[name]
            bouts = (
                [[0, np.inf]]
                if chosen is None
                else rows[chosen[rows.index]][["start_s", "stop_s"]].to_numpy()
                - rows["offset_s"].iloc[0]
            )
            for start, before, length in zip(
                starts, np.cumsum(lengths) - lengths, lengths, strict=True
            ):
                for first, stop in np.searchsorted(
                    time_s, start + (np.reshape(bouts, (-1, 2)) - before).clip(0, length) - 1e-6
                ):
                    label[first:stop] = value
    label[~tag["on_whale"].to_numpy()] = np.nan
    if np.isnan(label).all():
        starts = np.concatenate([starts for starts, _ in placed.values()])
        first, last = tag["time"].values[0] + pd.to_timedelta([starts.min(), starts.max()], "s")
        raise InputError(
            f"The videos start from {first} to {last} UTC, but {tag.name} runs from "
            f"{tag.indexes['time'][0]} to {tag.indexes['time'][-1]}. Check utc_offset_h."
        )
    return tag.assign(mouth_open=("time", label))


def events_by_tag(
    events: pd.DataFrame,
    names: Collection[str],
    *,
    behaviour: str,
    unseen: Collection[str] = (),
    subject: str | None = None,
) -> dict[str, pd.DataFrame]:
    """Give each observation to the tag whose name is in its id, or all to the only tag."""
    for name in [behaviour, *unseen]:
        if not (events["behaviour"].map(_plain) == _plain(name)).any():
            raise InputError(
                f"No event is {name!r}. Set {'behaviour' if name == behaviour else 'unseen'} to "
                f"one of: {listing(events['behaviour'].unique())}."
            )
    if subject and not (events["subject"].map(_plain) == _plain(subject)).any():
        subjects = listing(events["subject"].unique())
        raise InputError(f"No event has the subject {subject!r}. There are: {subjects}.")
    # Any punctuation may part the letters, but whale1 is not in whale12.
    letters = {name: r"[\W_]*".join(map(re.escape, _plain(name))) for name in names}
    whole = {name: rf"(?<!\d(?=\d)){each}(?!(?<=\d)\d)" for name, each in letters.items()}
    named_in = {
        observation: [name for name in names if re.search(whole[name], observation.casefold())]
        for observation in events["observation"].unique()
    }
    is_only = len(names) == 1 and not any(named_in.values())

    def owner(observation: str) -> str:
        found = list(names) if is_only else named_in[observation]
        if not found:
            raise InputError(
                f"The observation {observation!r} holds the name of none of the tags: "
                f"{listing(names)}."
            )
        return max(found, key=len)

    return dict(list(events.groupby(events["observation"].map(owner))))


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _videos_of(tag: xr.Dataset, event: pd.Series, is_only: bool) -> tuple[np.ndarray, np.ndarray]:
    """The start on the tag's clock and the length of each video that an observation played."""
    videos, media = (
        table_of(tag, "video").sort_values("start_s"),
        [m for m in event["media"].split(";") if m],
    )
    lengths, stems = (
        media_lengths(event["media_s"]),
        [_plain(PureWindowsPath(m).stem) for m in media],
    )
    by_name = videos.set_index(videos["name"].map(lambda name: _plain(PureWindowsPath(name).stem)))
    stamps = [re.search(STAMP, name) for name in media]
    if stems and set(stems) <= set(by_name.index):
        videos = by_name.loc[stems]
    elif not (is_only and len(videos)):
        if not (
            media and all(stamps) and len(lengths) == len(media) and np.isfinite(tag.utc_offset_h)
        ):
            raise InputError(
                f"When did the videos of observation {event['observation']!r} start? The tag's "
                "file "
                "does not say, nor do their names. Give a table of them as videos."
            )
        local = pd.to_datetime(
            ["".join(stamp.groups()) for stamp in stamps if stamp], format="%Y%m%d%H%M%S"
        )
        return seconds_at(tag, local - pd.Timedelta(hours=tag.utc_offset_h)), np.array(lengths)
    if lengths and abs(sum(lengths) - videos["duration_s"].sum()) > LENGTH_TOLERANCE_S * len(
        videos
    ):
        raise InputError(
            f"Observation {event['observation']!r} played {sum(lengths):.0f} s, but its "
            f"{len(videos)} "
            f"videos last {videos['duration_s'].sum():.0f} s. List those that it played as videos."
        )
    # BORIS's own lengths are the ones that its clock adds up.
    return videos["start_s"].to_numpy(), np.array(
        lengths if len(lengths) == len(videos) else videos["duration_s"]
    )
