"""One JSON object a line, on standard error."""

import json
import logging
import traceback
from datetime import UTC, datetime


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            # asyncio adds lines that show a failed task's arguments.
            "message": record.getMessage().partition("\n")[0],
        }
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's own message may quote a customer.
            frames = traceback.extract_tb(error.__traceback__)
            line |= {
                "error": type(error).__name__,
                "at": [f"{frame.filename}:{frame.lineno}" for frame in frames],
            }
        return json.dumps(line)


def log_as_json() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    for name in ("service", "uvicorn.error"):
        logging.getLogger(name).setLevel(logging.INFO)
