"""Knows who is in each room and whether it is encrypted."""

from dataclasses import dataclass

from .api import Api, NotFound, text_at


@dataclass(frozen=True, slots=True)
class Room:
    id: str
    names: dict[str, str]
    """It has the display name of everyone who has joined or is invited, by user id."""
    is_encrypted: bool

    @property
    def is_direct(self) -> bool:
        """Clients keep calling a room direct after others have joined, so only the number of people counts."""
        return len(self.names) <= 2

    def name_of(self, user_id: str) -> str:
        return self.names.get(user_id) or user_id


class Rooms:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._known: dict[str, Room] = {}
        self._changes = 0

    async def get(self, room_id: str) -> Room:
        if room := self._known.get(room_id):
            return room
        changes = self._changes
        members = await self._api.call("GET", "rooms", room_id, "members", not_membership="leave")
        names = {
            member["state_key"]: text_at(member, "content", "displayname")
            for member in members["chunk"]
            if text_at(member, "content", "membership") in ("join", "invite")
        }
        room = Room(room_id, names, await self._is_encrypted(room_id))
        if changes == self._changes:  # Otherwise the answers may be out of date already.
            self._known[room_id] = room
        return room

    def forget(self, room_id: str) -> None:
        self._changes += 1
        self._known.pop(room_id, None)

    async def _is_encrypted(self, room_id: str) -> bool:
        try:
            await self._api.call("GET", "rooms", room_id, "state", "m.room.encryption")
        except NotFound:
            return False
        return True
