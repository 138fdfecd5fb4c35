import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from cetalab.feeding.motion.orientation import tag_rotation


@pytest.mark.parametrize("shape", [(3,), (50, 3)])
def test_a_tags_rotation_is_roll_then_pitch_then_yaw(shape):
    angles = np.random.default_rng(0).uniform(-7, 7, shape)
    expected = Rotation.from_euler("xyz", angles[..., [1, 0, 2]])
    np.testing.assert_allclose(tag_rotation(angles).as_matrix(), expected.as_matrix(), atol=1e-14)
