"""Writes into a saved file's name which HTTP caller may download it, so that no table has to remember."""

import hashlib

from .session_key import SessionKey


def owner_of(key: SessionKey) -> str:
    """An HTTP session belongs to the scope that begins its chat id. No caller owns a platform's session."""
    return str(key) if key.is_on_a_platform else key.chat_id.partition(":")[0]


def owned_stem(owner: str, unique: str) -> str:
    """Returns 64 hexadecimal digits: the first 32 of `unique`, and a hash that ties those to the owner."""
    tie = hashlib.sha256(f"{unique[:32]}\n{owner}".encode(errors="surrogatepass"))
    return unique[:32] + tie.hexdigest()[:32]


def is_owned_by(owner: str, name: str) -> bool:
    return name.partition(".")[0] == owned_stem(owner, name)
