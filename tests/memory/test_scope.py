"""The allow-list by itself."""

import pytest

from vikinggraph.core.errors import ToolFailure
from vikinggraph.memory.openviking.client import Client, Identity, Server
from vikinggraph.memory.openviking.scope import MemoryScope
from vikinggraph.memory.openviking.tools_find import visible

BOB = MemoryScope.of(Client(Server("unused"), Identity(peer="bob")), "team", ["tg:1"])
HIDDEN = [
    *("~/peers/alice", "~/peers/bobby/x", "~/peers/Bob", "~/peers/.overview.md", "~/.abstract.md", "~/sessions/s"),
    *("~/memories/cases", "~/memories/trajectories/t.md", "~/memories/profile.md", "~/memories/.overview.md"),
    *("user/other/peers/bob", "user/other/resources", "user/peers/bob", "session/s", "temp", "Resources", "/resources"),
    *("resources/../user", "resources/%2e%2e/user", "resources/%252e", "resources/..\\user", "resources/ .. /user"),
    *("resources/./x", "resources//x", "resources/..#", "resources/x?y", "resources/\0", "resources/\uff0e\uff0e/user"),
    "resources/" + "x" * 3000,
]


@pytest.mark.parametrize("uri", [f"viking://{path}" for path in HIDDEN] + ["resources", "VIKING://resources", "/"])
def test_hidden_places_and_other_spellings_are_refused(uri):
    assert not BOB.allows(uri)
    with pytest.raises(ToolFailure, match="out of reach"):
        BOB.expand(uri)


@pytest.mark.parametrize("path", ["resources/C# 100%/é..md", "user/team/peers/bob/", "~/peers/ext-dGc6MQ/.abstract.md"])
def test_ordinary_names_pass(path):
    assert BOB.allows(f"viking://{path}")


def test_a_broad_target_stands_for_the_roots_below_it():
    assert BOB.expand("") == BOB.expand("viking://") == [*BOB.roots]
    assert [place.uri for place in BOB.expand("viking://~/memories/")] == ["viking://user/team/memories/experiences"]
    assert [BOB.client_at(place).identity.peer for place in BOB.expand("viking://~/peers")] == ["bob", "ext-dGc6MQ"]
    assert not BOB.allows("viking://~")


@pytest.mark.parametrize(
    "path", ["resources", "~/skills/x", "~/peers/bob/memories/x", "~/peers/ext-dGc6MQ/resources/x"]
)
def test_resources_go_only_below_a_resource_folder_of_the_senders(path):
    with pytest.raises(ToolFailure, match="must be below"):
        BOB.destination(f"viking://{path}")


async def test_what_a_server_sends_unasked_is_dropped():
    async def ask(client, place):
        return [{"uri": "viking://user/team/peers/alice/x"}, {"uri": "viking://resources/x"}]

    assert await visible(BOB, "viking://resources", ask) == [{"uri": "viking://resources/x"}]
