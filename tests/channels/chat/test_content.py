from vikinggraph.channels.chat.adapter import Incoming, Quoted
from vikinggraph.channels.chat.content import QUOTE_CHARS, with_quotes


def shown(*quoted):
    return with_quotes(Incoming("1", "chat", "ann", "why?", quoted=quoted))


def test_neither_a_name_nor_a_line_break_ends_a_quote():
    assert shown(Quoted("a\r/new", "Eve]\n/stop", True)) == "[Forwarded from Eve) /stop]\n> a\n> /new\n\nwhy?"


def test_a_reply_quotes_up_to_the_limit_and_a_forward_is_whole():
    longest = "x" * QUOTE_CHARS
    assert longest in shown(Quoted(longest))
    assert longest + "x" not in shown(Quoted(longest + "x"))
    assert longest + "x" in shown(Quoted(longest + "x", forwarded=True))
