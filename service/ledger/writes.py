"""The steps of an exchange as writes. Each decides which facts are public; the rest is encrypted."""

from sqlalchemy import bindparam, select

from monitors.conversation import Message
from monitors.verdict import Verdict
from service.ledger.batch import Batch
from service.ledger.entry import Json
from service.ledger.errors import LedgerError
from service.ledger.exchange import Reply, Request
from service.ledger.schema import backlog, chunks, entries
from service.ledger.vault import Sealed, Vault

# Built once: building a statement costs more than running it.
_THIS = backlog.c.exchange == bindparam("record")
_AWAITS_REPLY = _THIS & ~backlog.c.replied
_OPEN = backlog.insert()
_MARK_REPLIED = backlog.update().where(_AWAITS_REPLY).values(replied=True)
_CLOSE = backlog.delete().where(_THIS, backlog.c.replied | (backlog.c.source != "proxy"))
_CHUNK_FIELDS = ["choice", "master", "key", "ciphertext"]
_ADD_CHUNK = (
    chunks.insert()
    .from_select(
        ["exchange", *_CHUNK_FIELDS],
        select(
            backlog.c.exchange, *(bindparam(name, type_=chunks.c[name].type) for name in _CHUNK_FIELDS)
        ).where(_AWAITS_REPLY),
    )
    .execution_options(preserve_rowcount=True)
)
_DROP_CHUNKS = chunks.delete().where(chunks.c.exchange == bindparam("record"))


class Writes:
    def __init__(self, vault: Vault, writer: str) -> None:
        self._vault = vault
        self._writer = writer

    def receive(self, batch: Batch, request: Request) -> None:
        facts = request.model_dump(include={"source", "bundle", "policy", "corpus"})
        facts |= {"passages": len(request.passages), "changed": request.forwarded is not None}
        entry = batch.append("request", facts, request.id, self._vault.pack(request.model_dump(mode="json")))
        row = {"exchange": request.id, "position": entry.position, "source": request.source}
        batch.connection.execute(_OPEN, row | {"writer": self._writer, "replied": False})

    def stream(self, batch: Batch, id: str, choice: int, text: str) -> None:
        # UTF-16, so that the halves of an emoji join up again if two chunks split it.
        item = self._vault.seal(id, text.encode("utf-16-le", "surrogatepass"))
        row = {"choice": choice, "master": item.master, "key": item.key, "ciphertext": item.ciphertext}
        if not batch.connection.execute(_ADD_CHUNK, {"record": id, **row}).rowcount:
            raise LedgerError("Cannot record streamed text: no such exchange awaits a reply.")

    def reply(self, batch: Batch, id: str, reply: Reply) -> None:
        if not batch.connection.execute(_MARK_REPLIED, {"record": id}).rowcount:
            raise LedgerError("Cannot record the reply: no such exchange awaits one.")
        facts = reply.model_dump(include={"outcome", "upstream_status"})
        facts["changed"] = reply.delivered is not None
        batch.append("reply", facts, id, self._vault.pack(reply.model_dump(mode="json")))
        batch.connection.execute(_DROP_CHUNKS, {"record": id})

    def interrupt(self, batch: Batch, id: str) -> None:
        """Make a reply of the streamed text, unless another process has done so."""
        if batch.connection.execute(select(backlog).where(_AWAITS_REPLY), {"record": id}).first() is None:
            return
        choices: dict[int, list[bytes]] = {}
        streamed = select(chunks).where(chunks.c.exchange == id).order_by(chunks.c.choice, chunks.c.id)
        for chunk in batch.connection.execute(streamed).all():
            text = self._vault.unseal(Sealed(id, chunk.master, chunk.key, chunk.ciphertext))
            choices.setdefault(chunk.choice, []).append(text)
        messages = tuple(
            Message(role="assistant", text=b"".join(parts).decode("utf-16-le", "surrogatepass"))
            for parts in choices.values()
        )
        error = "The sidecar stopped before the reply ended."
        self.reply(batch, id, Reply(outcome="interrupted", messages=messages, error=error))

    def assess(self, batch: Batch, id: str, verdict: Verdict) -> None:
        if batch.connection.execute(_CLOSE, {"record": id}).rowcount:
            batch.append("verdict", _scores(verdict), id, self._vault.pack(verdict.model_dump(mode="json")))
            return
        batch.flush()
        earlier = select(entries.c.position).where(entries.c.exchange == id, entries.c.kind == "verdict")
        if batch.connection.execute(earlier).first() is None:
            raise LedgerError("Cannot record the verdict: the exchange is unknown, or has no reply yet.")


def _scores(verdict: Verdict) -> Json:
    """Listed by name, so a new field stays private, as the reason, spans and features do."""
    facts = verdict.model_dump(include={"status", "reader", "calibration", "bundle", "policy"})
    if bias := verdict.bias:
        facts["bias"] = bias.model_dump(include={"ratio", "count_ratio", "threshold", "flagged"})
        facts["bias"]["findings"] = [
            each.model_dump(include={"speaker", "basis", "resent"}) for each in bias.findings
        ]
    if grounding := verdict.grounding:
        facts["grounding"] = grounding.model_dump(include={"finance_activation", "threshold", "triggered"})
    return facts
