import pytest

from vikinggraph.app.bootstrap.channels import chat_accounts
from vikinggraph.config.loading import load_config


@pytest.mark.parametrize("kind", ["matrix", "dingtalk", "qq", "whatsapp"])
def test_a_plugin_named_like_a_newer_channel_keeps_its_entry(bot, tmp_path, monkeypatch, kind):
    (info := tmp_path / "site/own-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: own\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[vikinggraph.channels]\n{kind} = copy:copy\n")  # It returns its settings.
    monkeypatch.syspath_prepend(info.parent)
    own = {"id": "home", "port": "not a number", "access_token": "t"}
    bot.configure(channels=[{"type": kind.upper(), **own}])
    ((entry, build),) = chat_accounts(load_config(bot.config_file))
    assert (entry.channel_key, build().model_extra) == (f"{kind}__home", own)
