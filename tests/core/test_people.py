import pytest
from pydantic import ValidationError

from vikinggraph.channels.http.callers import DEV_SCOPE, STANDALONE_SCOPE, scope_of
from vikinggraph.config.agents import AgentSettings
from vikinggraph.core.messages import Origin
from vikinggraph.core.people import People
from vikinggraph.core.session_key import SessionKey

DECLARED = {"self_declared_sender": True}
ACME = scope_of("openviking:acme:alice")


def origin(key, sender="user", name="", facts=None):
    return Origin(SessionKey.parse(key), sender, name, facts or {})


@pytest.mark.parametrize(
    ("asker", "person", "in_private"),
    [
        (origin("cli__default__notes"), "cli:user", True),
        (origin(f"cli__default__{STANDALONE_SCOPE}:s", "ann", facts=DECLARED), "http:ann", True),
        (origin(f"cli__default__{DEV_SCOPE}:s", "ann", facts=DECLARED), "http:ann", True),
        (origin(f"cli__default__{ACME}:s", "ann", facts=DECLARED), f"http/{ACME}:ann", True),
        (origin(f"cli__default__{ACME}:s"), f"http/{ACME}:user", False),
        (origin(f"bot_api__app__{STANDALONE_SCOPE}:s", "ann", facts=DECLARED), "bot_api/app:ann", False),
        (origin("telegram__1__7", "7|ann"), "telegram:7", True),
        (origin("telegram__1__-100", "7|ann"), "telegram:7", False),
        (origin("slack__x__D1", "U1"), "slack:U1", True),
        (origin("slack__x__D1"), "slack:user", False),
        (origin("slack__x__C1", "U1"), "slack:U1", False),
        (origin("discord__x__5", "9"), "discord:9", True),
        (origin("discord__x__5", "9", "Ann"), "discord:9", False),
        (origin("discord__x__5", "9", facts={"sender_id": "9"}), "discord:9", False),
        (origin("feishu__x__oc", "ou", facts={"chat_type": "p2p", "sender_id": "ou"}), "feishu:ou", True),
        (origin("feishu__x__oc", "ou"), "feishu:ou", False),
        (origin("email__bot@x.org__a@x.org", "a@x.org"), "email:a@x.org", True),
        (origin("irc__libera__ann", "ann"), "irc/libera:ann", True),
        (origin("graph__default__t"), "graph/default:user", False),
    ],
)
def test_a_chat_is_private_only_if_its_origin_proves_it(asker, person, in_private):
    speaker = People().speaker(asker)
    assert (speaker.person, speaker.in_private) == (person, in_private)


def test_a_second_sender_makes_a_session_a_group():
    ann = origin(f"cli__default__{STANDALONE_SCOPE}:s", "ann", facts=DECLARED)
    assert People().speaker(ann, ["ann", "subagent"]).in_private
    assert not People().speaker(ann, ["ann", "bob"]).in_private


def test_linked_identities_are_one_person_whom_no_declared_id_can_pass_for():
    people = People(AgentSettings(people={"ann": ["Telegram: 7|ann", "email:Ann@X.org"]}).people)
    assert people.speaker(origin("telegram__1__7", "7|renamed")).person == "person:ann"
    assert people.speaker(origin("email__b__ann@x.org", "ann@x.org")).identities == ("telegram:7", "email:ann@x.org")
    for claimed in ("7", "telegram:7", "person:ann", "ann"):
        asker = origin(f"cli__default__{STANDALONE_SCOPE}:s", claimed, facts=DECLARED)
        assert people.speaker(asker).identities == (f"http:{claimed}",)


@pytest.mark.parametrize(
    ("people", "problem"),
    [({"a": ["7"]}, "not an identity"), ({"a": ["telegram:@ann"]}, "numeric"), ({"a": ["x:1"], "b": ["x:1"]}, "both")],
)
def test_a_doubtful_link_is_refused(people, problem):
    with pytest.raises(ValidationError, match=problem):
        AgentSettings(people=people)
