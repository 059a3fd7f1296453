"""What the property tests draw from. `PROPERTY_EXAMPLES=20000 pytest tests/properties` makes a long search."""

import os

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

searching = settings(max_examples=int(os.environ.get("PROPERTY_EXAMPLES", 40)), suppress_health_check=list(HealthCheck))


def joined(*pieces, most=30):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


whole_text = joined(*'ab é😀"\\\n\r\0\u2028\ufeff\ue024\ue025/.%_~', most=8)
any_text = whole_text | joined("a", "\ud83d", "\ude00", most=3)
scalars = st.sampled_from([None, True, False, 0, 1, -1, 1.5, 2**63, 10**30, 1e300]) | any_text


def json_values(leaves=scalars, keys=any_text):
    return st.recursive(
        leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3), max_leaves=5
    )


def _places(value, place=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for step, child in children:
        yield (*place, step)
        yield from _places(child, (*place, step))


def _replaced(value, place, other):
    if not place:
        return other
    copy = value.copy()
    copy[place[0]] = _replaced(value[place[0]], place[1:], other)
    return copy


@st.composite
def damaged(draw, document, values=None):
    """The document with other values in one or two places."""
    for _ in range(draw(st.integers(1, 2))):
        place = draw(st.sampled_from([*_places(document)]))
        document = _replaced(document, place, draw(scalars | json_values() if values is None else values))
    return document


@st.composite
def recased(draw, value, kept=()):
    """The same document with its snake_case keys written in other ways. The maps under `kept` stay."""
    if isinstance(value, list):
        return [draw(recased(item, kept)) for item in value]
    if not isinstance(value, dict):
        return value

    def respelt(key):
        return draw(st.sampled_from([str.lower, str.upper, str.title]))(key).replace("_", draw(_GAPS))

    return {respelt(key): item if key in kept else draw(recased(item, kept)) for key, item in value.items()}


_GAPS = st.sampled_from(["_", "", "-"])
