"""How loops that numpy cannot vectorise are compiled: cached on disk, and free of the GIL."""

from typing import Any

import numba.extending

# numba's own annotations know neither ``_nrt`` nor how an intrinsic is called.
_njit: Any = numba.njit
intrinsic: Any = numba.extending.intrinsic

kernel = _njit(cache=True, nogil=True, error_model="numpy")
# For code that allocates nothing: counting references to its arrays would cost more than its work.
inner = _njit(cache=True, nogil=True, error_model="numpy", _nrt=False)
# The same, where fusing a multiplication with an addition halves the work.
fused = _njit(cache=True, nogil=True, error_model="numpy", _nrt=False, fastmath={"contract"})
# For small steps of a hot loop, where passing the arrays would cost as much as the step.
step = _njit(error_model="numpy", _nrt=False, forceinline=True)
