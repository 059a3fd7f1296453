"""Content that is hard to deliver."""

import base64
import re

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
FAMILY = "👨‍👩‍👧"
LONG_REPLY = (
    " ".join(f"w{n}{FAMILY}" for n in range(400))
    + "\n\n```python\n"
    + "\n".join(f"print(w{n} < 1)  # a & b" for n in range(400, 620))
    + "\n```\n\nthe-end"
)


def assert_whole(texts):
    whole = "\n".join(texts)
    assert len(LONG_REPLY) > 9000
    assert re.findall(r"w(\d+)", whole) == [str(n) for n in range(620)]
    assert (whole.count(FAMILY), whole.count(" < 1)  # a & b")) == (400, 220)
    assert all(text.count("```") % 2 == 0 for text in texts)
