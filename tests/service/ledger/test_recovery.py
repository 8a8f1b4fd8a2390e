import subprocess
import sys
from pathlib import Path

from tests.service.ledger.samples import reply, request

SIDECAR = r"""
import sys
from pathlib import Path
from service.ledger.ledger import Ledger
from tests.service.ledger.samples import request

ledger = Ledger.open(Path(sys.argv[1]))
ledger.receive(request(id="silent"))
ledger.receive(request(id="streaming"))
for choice, text in [(1, "Other"), (0, "Hello "), (0, "\ud83d"), (0, "\ude00")]:
    ledger.stream("streaming", choice, text).result()
print("ready", flush=True)
sys.stdin.read()
"""


def test_a_killed_process_leaves_what_it_streamed_and_a_live_one_is_left_alone(ledger, data_dir, monkeypatch):
    monkeypatch.setattr("service.ledger.presence.RETURN_SECONDS", 0)
    own = request()
    ledger.receive(own).result()
    with subprocess.Popen(
        [sys.executable, "-c", SIDECAR, str(data_dir)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=Path(__file__).parents[3],
    ) as sidecar:
        assert sidecar.stdout.readline().strip() == b"ready"
        ledger.recover()
        assert ledger.pending(10) == []
        sidecar.kill()

    ledger.recover()
    ledger.recover()
    assert ledger.pending(10) == ["silent", "streaming"]
    recovered = ledger.record("streaming").reply
    assert recovered.outcome == "interrupted"
    assert [message.text for message in recovered.messages] == ["Hello 😀", "Other"]
    assert ledger.record("silent").reply.messages == ()
    assert ledger.record(own.id).reply is None


def test_a_reply_supersedes_its_streamed_text(ledger):
    sent = request()
    ledger.receive(sent)
    ledger.stream(sent.id, 0, "We do")
    ledger.reply(sent.id, reply()).result()
    ledger.recover()
    assert ledger.record(sent.id).reply == reply()
