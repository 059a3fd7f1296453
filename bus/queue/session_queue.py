"""Defines the queue in which accepted requests wait for their turn, and the rules for joining it."""

from typing import Literal, Protocol

from ...core.errors import NothingToSteer, Overloaded, SessionBusy
from ...core.events import TurnEnded
from ...core.session_key import SessionKey
from ..submission import Submission

WAITING_PER_SESSION = 200
RESTARTING = TurnEnded("postponed", "The agent is restarting. It will finish this turn when it is back.")
IfBusy = Literal["wait", "steer", "steer or refuse", "refuse"]


class SessionQueue(Protocol):
    async def join(self, submission: Submission, if_busy: IfBusy) -> None:
        """Store the message, even if the caller is cancelled meanwhile."""
        ...

    async def stop(self, key: SessionKey, waiting_too: bool = False) -> bool:
        """Stop the running turn of each of the session's threads. Returns False if there is none."""
        ...

    async def is_busy(self, thread: SessionKey) -> bool: ...

    async def idle(self) -> None:
        """Return once nothing that this process accepted runs."""
        ...

    async def recover(self) -> int:
        """Resume threads whose pause has ended, take over dead processes' requests, and count those requests."""
        ...

    async def close(self, drain_seconds: float) -> None: ...


def check_room(in_all: int, limit: int, in_thread: int) -> None:
    if in_all >= limit:
        raise Overloaded(f"{in_all:,} messages are already waiting. Try again shortly.")
    if in_thread >= WAITING_PER_SESSION:
        raise Overloaded(f"{WAITING_PER_SESSION} messages are already waiting in this session. Try again shortly.")


def steers(if_busy: IfBusy, is_busy: bool, is_steerable: bool) -> bool:
    """Tells whether a new message asks to join the running turn. Raises if its sender would rather be refused."""
    if if_busy == "refuse" and is_busy:
        raise SessionBusy("The session already has a turn under way.")
    if if_busy == "steer or refuse" and not is_steerable:
        raise NothingToSteer("No running turn can take this message.")
    return is_busy and if_busy != "wait"
