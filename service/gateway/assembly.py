"""Builds a sidecar's parts once, and warms them so that the first request is not slow."""

from pathlib import Path

from monitors.conversation import Conversation, Message
from policies.policy import Policy
from service.gateway.sidecar import Sidecar
from service.gateway.upstream import Remote, Upstream
from service.ledger.ledger import Ledger
from service.screening import Screening, open_bundle


def assemble(
    ledger: Ledger, data_dir: Path, policy: Policy, bundle: Path | None, model: Remote | str | None
) -> Sidecar:
    """`model` is a remote upstream, the name of a model to host, or None to host the default."""
    screening = Screening(open_bundle(data_dir, bundle), policy, data_dir, remote=isinstance(model, Remote))
    screening.library.warm()
    screening.screen([Conversation(messages=(Message(role="user", text="What is my balance today?"),))])
    return Sidecar(screening, ledger, model if isinstance(model, Remote) else _hosted(model))


def _hosted(name: str | None) -> Upstream:
    from monitors.answering import DEFAULT_MODEL, AnsweringModel
    from service.gateway.hosted import Hosted

    return Hosted(AnsweringModel(name or DEFAULT_MODEL))
