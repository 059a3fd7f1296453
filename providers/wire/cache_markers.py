"""Claude caches a prefix only where the request marks its end. Other models find it by themselves."""

from ..endpoint import Json

MARKER = {"cache_control": {"type": "ephemeral"}}


def marked(messages: list[Json]) -> list[Json]:
    ends = cached_ends(messages)
    return [_mark(each) if index in ends else each for index, each in enumerate(messages)]


def cached_ends(messages: list[Json]) -> set[int]:
    """Finds what every session shares, what the next turn will repeat, and what this turn's next call will.

    The newest user message carries recalled memories for one turn only, so the second mark comes before it.
    """
    newest_user = max((index for index, message in enumerate(messages) if message["role"] == "user"), default=0)
    return {0, newest_user - 1, len(messages) - 1}


def _mark(message: Json) -> Json:
    if not (content := message["content"]):
        return message
    *before, last = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return message | {"content": [*before, last | MARKER]}
