"""The folder for what is no record: the cache and Prefect's database."""

import os
from pathlib import Path

from platformdirs import user_data_path


def home() -> Path:
    return Path(os.environ.get("PYCLUST_HOME") or user_data_path("pyclust")).expanduser().resolve()
