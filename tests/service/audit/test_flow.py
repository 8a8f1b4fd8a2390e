import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from service.audit.record import last_audit
from tests.service.ledger.samples import exchange

# In a process of its own, because Prefect configures logging and reads its settings on import.
TWICE = """
import sys
from pathlib import Path
from service.audit.flow import run_audit

assert run_audit(Path(sys.argv[1])) == run_audit(Path(sys.argv[1]))
"""


def test_the_flow_runs_quietly_under_prefect_and_twice_adds_one_audit(ledger, data_dir, tmp_path):
    exchange(ledger, "PLANTED", flag="assistant", customer="PLANTED")
    home = tmp_path / "home"
    home.mkdir()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    run = subprocess.run(
        [sys.executable, "-c", TWICE, str(data_dir)],
        env=environment | {"HOME": str(home)},
        cwd=Path(__file__).parents[3],
        capture_output=True,
        text=True,
    )
    assert (run.returncode, run.stdout, run.stderr) == (0, "", "")

    audit = last_audit(ledger)
    assert (audit.number, audit.figures.received, audit.figures.flagged) == (1, 1, 1)
    with closing(sqlite3.connect(data_dir / "prefect" / "prefect.db")) as prefect:
        assert prefect.execute("SELECT state_type FROM flow_run").fetchall() == [("COMPLETED",)] * 2
        tasks = {name.split("-")[0] for (name,) in prefect.execute("SELECT name FROM task_run")}
    assert tasks == {"close_period", "check_ledger", "count_period", "sign_audit"}
    assert not list(home.iterdir())
    assert not any(b"PLANTED" in path.read_bytes() for path in data_dir.rglob("*") if path.is_file())
