"""What lies in an inbox and is not read: files that are still arriving, and files that `files` just misses."""

import time
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from dbt_airlock.read.remarks import Remark

PARTIAL_ENDINGS = (".part", ".partial", ".filepart", ".tmp", ".temp", ".crdownload", ".download", ".swp", "~")
TABLE_ENDINGS = {".csv", ".tsv", ".gz", ".zip", ".parquet", ".json", ".jsonl", ".ndjson", ".xlsx", ".xls", ".ods"}
STALE_HOURS = 24


def is_partial(name: str) -> bool:
    return name.lower().endswith(PARTIAL_ENDINGS)


def is_placeholder(path: Path) -> bool:
    """A browser keeps an empty file under the final name while it downloads."""
    return not path.stat().st_size and any(Path(f"{path}{ending}").exists() for ending in PARTIAL_ENDINGS)


def is_near(name: str, pattern: str) -> bool:
    """Whether a file that the pattern does not reach would be, but for its folder, its case or its ending."""
    own, wanted = PurePosixPath(name.lower()), PurePosixPath(pattern.lower())
    if fnmatchcase(own.name, wanted.name):
        return True
    if is_partial(own.name):
        return own.suffix != "" and is_near(str(own.with_suffix("")), pattern)
    any_ending = f"{wanted.name.partition('.')[0]}.*"
    return own.suffix in TABLE_ENDINGS and fnmatchcase(own.name, any_ending)


def finding_on(name: str, written_at: float, pattern: str) -> Remark:
    if not is_partial(name):
        remedy = "If it is data, move it, or widen `files` (`**` reaches into folders). If not, list it under `ignore`."
        return Remark(name, "unmatched", f"it is not read, because it does not match {pattern}", remedy)
    if time.time() - written_at < STALE_HOURS * 3600:
        return Remark(name, "partial", "it is not read, because its name says that it is still arriving")
    message = f"it is not read: its name says that it is still arriving, but it has not grown for {STALE_HOURS} hours"
    return Remark(name, "abandoned", message, "Ask the sender for it again, and remove this one.")
