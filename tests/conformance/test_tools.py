from conformance.harness import call, calls, conforms


def double(n: int) -> int:
    """Double a number."""
    return 2 * n


async def test_a_plain_function_is_called_and_the_answer_streams():
    ours = await conforms([calls(call("double", n=21)), "It is 42."], [double])
    assert ours.tokens == ["It", " is", " 42."]
    assert ours.messages[2][1] == "42"
