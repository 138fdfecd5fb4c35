import json

import numpy as np
import pandas as pd
import pytest

from cetalab import InputError, feeding
from cetalab.feeding import filters
from cetalab.feeding.tags import with_table

HEADER = (
    "Observation id,Subject,Behavior,Start (s),Stop (s),Time offset (s),Source,Media duration (s)\n"
)
TAG = feeding.make_tag(np.zeros(3000), rate_hz=10, start="2024-07-10 12:00", utc_offset_h=-3)
FILMED = with_table(TAG, "video", [(10, 100, "a.mp4"), (150, 100, "b.mp4")])


def spans(tag, value):
    label = tag["mouth_open"].values
    return (filters.runs(np.isnan(label) if np.isnan(value) else label == value) / 10).tolist()


@pytest.mark.parametrize(
    ("name", "n_events", "seconds"),
    [
        ("v7_aggregated.tsv", 18, 92.225),
        ("new_aggregated.tsv", 369, 398.105),
        ("new_aggregated.csv", 332, 203.01),
    ],
)
def test_real_aggregated_exports(reference, name, n_events, seconds):
    events = feeding.read_boris(reference / "feeding/boris" / name)
    assert (len(events), (events["stop_s"] - events["start_s"]).sum()) == (
        n_events,
        pytest.approx(seconds),
    )


def test_a_real_tabular_export_equals_its_project(reference):
    project, names = (
        reference / "feeding/boris/project.boris",
        ["behaviour", "subject", "start_s", "stop_s"],
    )
    tabular = feeding.read_boris(project.with_name("v7_tabular.tsv"))
    pd.testing.assert_frame_equal(
        tabular[names], feeding.read_boris(project, observation="observation #1")[names]
    )
    with pytest.raises(InputError, match="has no STOP"):
        feeding.read_boris(project)


def test_a_bout_across_a_gap_is_split_and_unfilmed_time_is_unknown(write):
    events = feeding.read_boris(write(HEADER + "o,,Mouth open,95,125,5,,\no,,Dark,135,145,5,,\n"))
    tag = feeding.label_tag(FILMED, events, unseen=["dark"])
    assert spans(tag, 1) == [[100, 110], [150, 170]]
    assert spans(tag, np.nan) == [[0, 10], [110, 150], [180, 190], [250, 300]]


def test_an_observation_covers_only_the_videos_that_it_played(write):
    events = feeding.read_boris(write(HEADER + "o,,MouthOpen,1,2,0,player #1:C:/x/B.mp4,100\n"))
    tag = feeding.label_tag(FILMED, events)
    assert (spans(tag, 1), spans(tag, 0)) == ([[151, 152]], [[150, 151], [152, 250]])


def test_video_starts_come_from_local_times_in_their_names(write):
    row = "o,,MouthOpen,55,65,0,player #1:w-20240710-090010.mp4;w-20240710-090200.mp4,60;60\n"
    assert spans(feeding.label_tag(TAG, feeding.read_boris(write(HEADER + row))), 1) == [
        [65, 70],
        [120, 125],
    ]
    with pytest.raises(InputError, match=r"videos start from .* runs from"):
        feeding.label_tag(TAG, feeding.read_boris(write(HEADER + row.replace("-09", "-15"))))


@pytest.mark.parametrize(
    ("tag", "rows", "message"),
    [
        (TAG, "o,,MouthOpen,1,2,0,,\n", "When did the videos"),
        (FILMED, "o,,MouthOpen,1,2,0,,100\n", "played 100 s"),
        (FILMED, "o,calf,MouthOpen,1,2,0,,\no,cow,MouthOpen,1,2,0,,\n", "Set subject"),
    ],
)
def test_doubtful_labels_are_refused(write, tag, rows, message):
    with pytest.raises(InputError, match=message):
        feeding.label_tag(tag, feeding.read_boris(write(HEADER + rows)))


def test_a_state_without_a_stop_is_closed_only_on_request(write):
    observation = {
        "file": {"1": ["a"]},
        "media_info": {"length": {"a": 90}},
        "events": [[t, "", "s", "", ""] for t in (1, 2, 7.5)],
    }
    project = {
        "behaviors_conf": {"0": {"code": "s", "type": "State event"}},
        "observations": {"o": observation},
    }
    path = write(json.dumps(project), "a.boris")
    with pytest.raises(InputError, match=r"at 7\.5 s"):
        feeding.read_boris(path)
    assert feeding.read_boris(path, close_open=True)["stop_s"].tolist() == [2, 90]
