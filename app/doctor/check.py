"""Runs one check, and turns its outcome into a finding."""

import asyncio
import traceback
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

from ...core.errors import ConfigError, VikingError


class Failed(VikingError):
    """The text names the cause and the fix."""


class Skipped(VikingError):
    """The text says why nothing was tried."""


@dataclass(frozen=True, slots=True)
class Finding:
    status: Literal["ok", "skip", "FAIL"]
    subject: str
    text: str
    is_overdue: bool = False


@dataclass(frozen=True, slots=True)
class Check:
    subject: str
    attempt: Callable[[], Awaitable[str]]
    """It returns a sentence about what it saw, or raises."""
    fix: str
    """This advice is shown after a failure that names no fix of its own."""

    async def run(self, seconds: float) -> Finding:
        try:
            async with asyncio.timeout(seconds):
                return Finding("ok", self.subject, await self.attempt())
        except Skipped as reason:
            return Finding("skip", self.subject, str(reason))
        except Failed as failure:
            return Finding("FAIL", self.subject, str(failure))
        except TimeoutError:
            text = f"No answer within {seconds:g} s. {self.fix} If it is only slow, raise --timeout."
            return Finding("FAIL", self.subject, text, is_overdue=True)
        except ConfigError as error:
            return Finding("FAIL", self.subject, str(error))
        except VikingError as error:
            return Finding("FAIL", self.subject, f"{str(error).rstrip('.')}. {self.fix}")
        except Exception as error:  # noqa: BLE001 - the other checks go on
            # An unexpected error's text may hold a token, so only its type and its line are reported.
            frame = traceback.extract_tb(error.__traceback__)[-1]
            text = f"{type(error).__name__} in {frame.filename}:{frame.lineno}. {self.fix}"
            return Finding("FAIL", self.subject, text)
