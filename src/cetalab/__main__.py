"""``python -m cetalab``, for where the command is not on the path."""

from cetalab.runner.cli import app

if __name__ == "__main__":
    app(prog_name="cetalab")
