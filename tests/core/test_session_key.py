import pytest
from hypothesis import given
from hypothesis import strategies as st

from vikinggraph.core.session_key import SessionKey, portable_name


@pytest.mark.parametrize(
    ("name", "encoded"),
    [
        ("cli__default__default", "cli__default__default~eac24948d2f62c4d"),
        (
            "cli__default__5b565a33b80b75dc462328a6:demo",
            "cli__default__5b565a33b80b75dc462328a6%3Ademo~ead44696434dd30c",
        ),
        ("feishu__cli_a1__oc_9#om_7", "feishu__cli_a1__oc_9#om_7~5932ee23daa13618"),
        ("cli__default__a/b 100%.", "cli__default__a%2Fb 100%25%2E~0412344eb4ad7ecb"),
        ("cli__default__会话", "cli__default__会话~54119d1b11c662f9"),
        ("cli__default__" + "x" * 300, "cli__default__" + "x" * 149 + "~6f82a88b8aa76bef"),
    ],
)
def test_file_names_are_vikingbots(name, encoded):
    assert portable_name(str(SessionKey.parse(name))) == encoded


@given(st.text(st.characters(), max_size=300))
def test_any_name_becomes_one_short_file_name(name):
    encoded = portable_name(name)
    assert len(encoded.encode()) <= 180
    assert not set(encoded) & set('<>:"/\\|?*\0')
