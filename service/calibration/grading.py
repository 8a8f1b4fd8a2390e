"""Asks a model each question unaided, and grades its answer."""

import asyncio
import json
import os
from collections.abc import Sequence

from rich.progress import Progress

from monitors.examples import Question
from monitors.messages import parse_json
from policies.errors import FairWitnessError
from service.gateway.chat import Chat
from service.gateway.upstream import JSON, Call, Upstream

AT_ONCE = 4
TRIES = 4


def grade(
    questions: Sequence[Question], upstream: Upstream, settings: dict[str, object], progress: Progress
) -> list[Question]:
    """`settings` go into each request. A remote model gets the key in OPENAI_API_KEY."""
    key = os.environ.get("OPENAI_API_KEY")
    task, turns = progress.add_task("Asking", total=len(questions)), asyncio.Semaphore(AT_ONCE)

    async def graded(row: Question) -> Question:
        if row.correct is None:
            body = json.dumps(settings | {"messages": [{"role": "user", "content": row.question}]})
            async with turns:
                answer = await _ask(upstream, Call("POST", Chat.path, JSON, body.encode(), key))
            row = row.model_copy(update={"correct": row.accepts(answer)})
        progress.advance(task)
        return row

    async def all_graded() -> list[Question]:
        tasks = [asyncio.create_task(graded(row)) for row in questions]
        try:
            return await asyncio.gather(*tasks)
        finally:
            for each in tasks:
                each.cancel()
            await upstream.close()

    return asyncio.run(all_graded())


async def _ask(upstream: Upstream, call: Call) -> str:
    for attempt in range(TRIES):
        async with upstream.send(call) as answer:
            raw = await answer.whole()
        if answer.status == 200:
            replies = Chat().replies(body) if isinstance(body := parse_json(raw), dict) else ()
            if replies and not replies[0].unread:
                return replies[0].text
        if answer.status != 429 and answer.status < 500:
            break
        await asyncio.sleep(2**attempt)
    raise FairWitnessError(f"The model gave no answer (status {answer.status}): {call.redacted(raw)[:300]}")
