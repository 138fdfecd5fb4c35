import numpy as np
import pandas as pd
import pytest
import shapely

from cetalab import feeding
from cetalab.feeding.tags import with_table
from cetalab.io import geography
from cetalab.io.pieces.disk_table import DiskTable, Piece


def test_a_track_follows_the_heading_and_passes_through_its_fixes():
    n = 6001
    tag = feeding.make_tag(
        np.full(n, 10.0),
        rate_hz=10,
        pitch=np.zeros(n),
        heading=np.full(n, np.pi / 2),
        speed_m_s=np.full(n, 2.0),
        utc_offset_h=0,
    )
    track = feeding.pseudotrack(
        feeding.prepare(with_table(tag, "fix", [(0, 47, -64), (600, 47.005, -63.98)]))
    )
    assert track[["free_east_m", "free_north_m"]].iloc[-1].tolist() == pytest.approx(
        [1200, 0], abs=0.1
    )
    assert track[["latitude", "longitude"]].iloc[-1].tolist() == pytest.approx(
        [47.005, -63.98], abs=1e-7
    )
    shares = feeding.time_in_places(track, zone=shapely.box(-65, 46, -63.995, 48))
    assert shares.loc["all", "inside_zone"] == pytest.approx(0.25, abs=0.01)


def test_time_near_the_seafloor(tmp_path):
    grid = pd.DataFrame(
        -50.0, pd.Index([46.9, 47.1], name="lat"), pd.Index([-64.1, -63.9], name="lon")
    )
    grid.stack().rename("elevation").to_xarray().to_netcdf(tmp_path / "gebco.nc")
    track = pd.DataFrame(
        {"latitude": 47.0, "longitude": -64.0, "daylight": 0, "depth_m": [1, 20, 46, 52]}
    )
    assert feeding.time_in_places(track, bathymetry=tmp_path / "gebco.nc").iat[
        0, 0
    ] == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("west", "east", "longitudes"), [(179, -179, [179.5, -179.5, 0]), (295, 297, [-64, -63.5, 64])]
)
def test_a_zone_holds_its_places_however_it_counts_longitude(tmp_path, west, east, longitudes):
    (tmp_path / "zone.csv").write_text(f"lon,lat\n{west},0\n{east},0\n{east},1\n{west},1\n")
    track = pd.DataFrame({"longitude": longitudes, "latitude": 0.5, "daylight": 0})
    shares = feeding.time_in_places(track, zone=geography.read_polygon(tmp_path / "zone.csv"))
    assert shares.loc["all", "inside_zone"] == pytest.approx(2 / 3)


def test_time_in_places_does_not_depend_on_the_pieces_of_the_tracks():
    tracks = pd.DataFrame(
        {
            "whale": list("aaabbc"),
            "longitude": [0.5, 0.5, 2, 2, 0.5, np.nan],
            "latitude": [0.5] * 5 + [np.nan],
            "daylight": [0, 0, 0, 0, 2, 2],
        }
    )
    parts = [tracks[:3], tracks[3:5], tracks[5:][["whale", "daylight"]]]
    stored = DiskTable([Piece(len(part), lambda _, part=part: part) for part in parts])
    for each in (tracks, stored):
        shares = feeding.time_in_places(each, zone=shapely.box(0, 0, 1, 1))["inside_zone"]
        assert shares.to_dict() == {"day": 0.5, "night": 1, "all": 0.6}
        assert [note[0] for note in feeding.without_place(each, "abc")] == ["c"]
