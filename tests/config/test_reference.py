"""docs/reference/settings.md says what the models in config/ say."""

import runpy
from pathlib import Path

import pytest

from vikinggraph.config.gateway import HeartbeatSettings

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "config-reference"))


class PartlyDescribed(HeartbeatSettings):
    colour: str = "red"
    size: int = 1
    """How large it is."""


def test_the_page_is_up_to_date():
    assert SCRIPT["PAGE"].read_text(encoding="utf-8") == SCRIPT["page"](), "Run scripts/config-reference."


def test_a_setting_without_a_description_is_refused():
    assert SCRIPT["description"](PartlyDescribed, "size") == "How large it is."
    with pytest.raises(SystemExit, match=r"PartlyDescribed\.colour has no description"):
        SCRIPT["description"](PartlyDescribed, "colour")
