"""What the channels' contract test needs of a platform's stand-in.

`support/<type>_platform.py` has `@asynccontextmanager async def open_platform(folder)`, which yields a subclass.
"""

import asyncio
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

TYPES = tuple(sorted(path.stem.removesuffix("_platform") for path in Path(__file__).parent.glob("*_platform.py")))


def open_platform(kind, folder):
    return import_module(f"support.{kind}_platform").open_platform(folder)


@dataclass
class Seen:
    """A message from the agent, as a person sees it."""

    place: tuple
    """Equal to what `say` returned, if it landed in that chat and thread."""
    text: str = ""
    """With the platform's markup resolved, and without a mention of the asker."""
    files: dict = field(default_factory=dict)
    """Bytes by name."""
    edits: int = 0
    plain: bool = False
    pinged_everyone: bool = False
    buttons: dict = field(default_factory=dict)
    """Each one's value, by label."""


class Platform:
    """People are "alice" and "bob", whom `settings` admits, and "mallory", whom it does not."""

    settings: dict
    """An entry of `bot.channels`."""
    wrong_settings: dict
    """The same with a credential that the platform rejects."""
    secrets: tuple
    """Every credential in both."""

    def __init__(self):
        self.seen: list[Seen] = []
        self.activity = 0
        """Typing signs and reactions."""
        self.downloads = 0
        self.logins = 0
        """Attempts to open a session, rejected ones included."""
        self.reject_markup = False
        """While set, any message that is not plain gets the platform's own parse error."""
        self.reject_buttons = False
        self.presses_acknowledged = 0
        self.rate_limit_next = 0
        """This many sends get the platform's own "slow down", asking for at most one second."""
        self.refusing_sends = False
        """While set, sends get a temporary server error and are not recorded. Each sets `send_refused`."""
        self.send_refused = asyncio.Event()

    async def say(self, text, *, sender="alice", thread=None, files=None, repeat_last_id=False):
        """Send the agent a message, waiting for it to connect if need be, and return the place.

        With `thread` (a small number) it is said in that thread or topic of a group, and mentions the agent. There the
        platform shows the sender's name as "Alice" or "Bob". `files` is bytes by name; a `.png` is sent as a picture.
        """
        raise NotImplementedError

    async def press(self, seen, label, *, sender="alice", command=None, repeat_last_id=False):
        """Press a button of the message `seen`. With `command`, the press carries that in place of the button's own."""
        raise NotImplementedError

    async def say_unreadable(self):
        """Send an event of an unknown kind, then from alice a sticker or the like with no text."""
        raise NotImplementedError

    async def drop_connection(self):
        raise NotImplementedError

    @property
    def texts(self):
        return [seen.text for seen in self.seen if seen.text]
