"""Small operations on text that several folders need."""


def storable(text: str) -> str:
    """Replace lone surrogates, which JSON and the command line let in but UTF-8 cannot hold."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
