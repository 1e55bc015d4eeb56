"""Worker processes that end with the process that started them, even if it is killed."""

import os
import threading
import time
from typing import Any

from joblib import parallel_config


def local_workers(**settings: Any) -> parallel_config:
    return parallel_config("loky", initializer=_follow, initargs=(os.getpid(),), **settings)


def _follow(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":  # elsewhere the parent may be a launcher, and does not change when it dies
        threading.Thread(target=watch, daemon=True).start()
