"""The command line: it starts notebooks and reports on them, and adds no analysis."""

import sys

# jsonschema imports this if it can, to check a kind of address that no notebook has. That takes
# longer than all the rest of papermill, and None makes it count as not installed.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
