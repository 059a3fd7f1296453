import pytest
from langchain_core.messages import AIMessage

from vikinggraph.core.tool import Tool
from vikinggraph.tools.arguments import with_typed_arguments

INTEGER, NUMBER, STRING, BOOLEAN = ({"type": name} for name in ("integer", "number", "string", "boolean"))
STRINGS = {"type": "array", "items": STRING}
POINT = {"$ref": "#/$defs/point"}
DEFINITIONS = {
    "point": {"type": "object", "properties": {"x": INTEGER}},
    "lists": {"type": "array", "items": {"$ref": "#/$defs/lists"}},
    "loop": {"anyOf": [{"$ref": "#/$defs/loop"}, INTEGER]},
}


def typed(schema, value, required=("it",)):
    parameters = {"type": "object", "properties": {"it": schema}, "required": required, "$defs": DEFINITIONS}
    reply = AIMessage("", tool_calls=[{"name": "tool", "args": {"it": value}, "id": "1"}])
    return with_typed_arguments(reply, {"tool": Tool("tool", "", parameters, None)}).tool_calls[0]["args"]


@pytest.mark.parametrize(
    ("schema", "value", "meant"),
    [
        *((INTEGER, value, 2) for value in ("2", " 02 ", 2.0, "2.0")),
        (NUMBER, "-2.5", -2.5),
        (BOOLEAN, "False", False),
        (STRING, 12, "12"),
        (STRINGS, '["a", 1]', ["a", "1"]),
        (STRINGS, "2", ["2"]),
        ({"type": "array", "items": POINT}, {"x": "1"}, [{"x": 1}]),
        (POINT, '{"x": "1", "other": "1"}', {"x": 1, "other": "1"}),
        ({"anyOf": [INTEGER, {"type": "null"}]}, "2", 2),
        ({"type": ["integer", "null"]}, "None", None),
        ({"enum": [1, 2]}, "2", 2),
        ({"$ref": "#/$defs/loop"}, "2", 2),
    ],
)
def test_a_value_with_one_meaning_gets_its_type(schema, value, meant):
    assert repr(typed(schema, value)) == repr({"it": meant})


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        *((INTEGER, value) for value in ("2.5", 2.5, "1,000", "", True, "true", None, "9" * 30, [2])),
        *((NUMBER, value) for value in ("NaN", "1e999")),
        *((BOOLEAN, value) for value in (1, "0", "yes")),
        *((STRING, value) for value in (3.1, True, {"a": 1}, "null", '"quoted"')),
        *((STRINGS, value) for value in ('["cut', "", None, {"a": 1})),
        ({"type": ["string", "integer"]}, "2"),
        ({"anyOf": [INTEGER, {}]}, "2"),
        ({"$ref": "#/$defs/lists"}, "x"),
        pytest.param({"$ref": "#/$defs/lists"}, "[" * 500 + "]" * 500, id="too deep"),
    ],
)
def test_a_value_in_doubt_stays(schema, value):
    assert repr(typed(schema, value)) == repr({"it": value})


def test_null_for_an_optional_parameter_leaves_it_out_unless_null_is_allowed():
    assert typed(INTEGER, None, required=()) == typed(INTEGER, "null", required=()) == {}
    assert typed(STRING, "none", required=()) == {"it": "none"}
    assert typed(STRING | {"nullable": True}, None, required=()) == {"it": None}
