"""Uploading a firmware folder through a tool that the user has installed."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from rip_env.desk.firmware.boards import Board

_PATIENCE = 1800  # s; the first build downloads a compiler
_LAST_LINES = 8


def upload_commands(folder: Path, board: Board, port: str) -> Iterator[list[str]]:
    """Those of each tool that is installed. Neither knows which model a generic board is."""
    if not board.fqbn:
        return
    if tool := shutil.which("pio") or shutil.which("platformio"):
        yield [tool, "run", "--target", "upload", "--upload-port", port, "--project-dir", str(folder.resolve())]
    if tool := shutil.which("arduino-cli"):
        yield [tool, "compile", "--upload", "--port", port, "--fqbn", board.fqbn, str(folder.resolve())]


def failure_of(command: list[str]) -> str | None:
    """Run it, and give the end of its output if it fails."""
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=_PATIENCE,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return (
        "\n".join([*done.stdout.splitlines()[-_LAST_LINES:], f"Exit code {done.returncode}"])
        if done.returncode
        else None
    )
