import json

import numpy as np
import pytest
import xarray as xr

from cetalab import InputError, das
from cetalab.das.io.cable import projection
from cetalab.das.io.water import _degrees_of_grid

ROUTE = "distance_m,lat,lon,depth\n0,-17,179.97,90\n3200,-17,180,95\n6400,-17,-179.97,99\n"


@pytest.mark.parametrize("row", ["3200,0,0,95", "3200,-17,180,-9999"])
def test_a_route_with_a_code_for_unknown_is_refused_by_line(write, row):
    rows = ROUTE.replace("3200,-17,180,95", row) + "6500,-17,-179.9695,99\n"
    with pytest.raises(InputError, match="Line 3 lies"):
        das.read_cable(write(rows))


def ring(west, east, south, north):
    return [[west, south], [east, south], [east, north], [west, north], [west, south]]


@pytest.mark.parametrize(
    "polygons",
    [
        [[ring(179.8, -179.8, -17.2, -16.99)]],
        [[ring(-179.8, 179.8, -17.2, -16.99)]],
        [[ring(179.8, 180.2, -17.2, -16.99)]],
        [[ring(179.8, 180, -17.2, -16.99)], [ring(-180, -179.8, -17.2, -16.99)]],
        [[ring(-180, 180, -60, -16.99)]],
        [[ring(179, -179, -18, -16), ring(-179.5, 179.5, -16.99, -16.5)]],
    ],
)
def test_the_sea_across_180_degrees_beside_a_feature_with_no_shape(write, polygons):
    shapes = [None, {"type": "MultiPolygon", "coordinates": polygons}]
    features = [{"type": "Feature", "geometry": shape, "properties": {}} for shape in shapes]
    path = write(json.dumps({"type": "FeatureCollection", "features": features}), "sea.geojson")
    is_sea = das.read_water_polygon(path, das.read_cable(write(ROUTE)))
    x_m, y_m = np.meshgrid([-3000, 1, 3000], [1000, 1200])
    assert is_sea(x_m, y_m).tolist() == [[True] * 3, [False] * 3]


def test_an_outline_with_its_corners_out_of_order_is_refused(write):
    corners = write("lon,lat\n179.8,-18\n-179.8,-16\n-179.8,-18\n179.8,-16\n", "sea.csv")
    with pytest.raises(InputError, match="crosses itself"):
        das.read_water_polygon(corners, das.read_cable(write(ROUTE)))


def test_a_grid_of_depths_across_180_degrees_or_of_no_use(write, tmp_path):
    def depths(longitudes, height, **attrs):
        coords = {"lat": [-17.05, -17, -16.95], "lon": longitudes}
        grid = xr.DataArray(np.full((3, len(longitudes)), height), coords, name="z", attrs=attrs)
        grid.to_netcdf(tmp_path / "grid.nc")
        return das.read_bathymetry(tmp_path / "grid.nc", das.read_cable(write(ROUTE)))

    across = [-179.99, -179.95, 179.95, 179.99]
    along = depths(across, 95.0, positive="down").sel(y_m=0, method="nearest")
    assert along.sel(x_m=[-9000, 0, 9000], method="nearest").fillna(0).round().values.tolist() == [
        0,
        95,
        0,
    ]
    with pytest.raises(InputError, match="whole cable on land"):
        depths(across, 95.0)
    with pytest.raises(InputError, match="does not cover"):
        depths([-179.91, -179.9], -95.0)


@pytest.mark.parametrize(("latitude", "longitude"), [(45, -125), (-17, 179.9), (89.5, 10)])
def test_the_grid_lies_within_a_millimetre_of_its_exact_projection(latitude, longitude, write):
    rows = f"0,{latitude},{longitude},100\n1112,{latitude + 0.01},{longitude},100\n"
    cable = das.read_cable(write(f"distance_m,latitude,longitude,depth_m\n{rows}"))
    x_m = np.linspace(-90_000, 150_000, 57)
    y_m = np.linspace(-80_000, 70_000, 43)
    back_m = projection(cable)(*_degrees_of_grid(x_m, y_m, cable))
    np.testing.assert_allclose(back_m, np.meshgrid(x_m, y_m), rtol=0, atol=1e-3)
