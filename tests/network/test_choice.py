"""Which proxy an address gets."""

import pytest

from vikinggraph.core.system.proxies import Proxy, ProxyFailure, proxy_for, proxy_for_mail, proxy_for_model


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("socks5://p.test", Proxy("socks5", "p.test", 1080)),
        (" SOCKS5H://ann:a%40b@p.test:9/\r", Proxy("socks5h", "p.test", 9, "ann", "a@b")),
        ("p.test:3128", Proxy("http", "p.test", 3128)),
        ("https://[::1]:9", Proxy("https", "::1", 9)),
        ("", None),
    ],
)
@pytest.mark.parametrize("name", ["ALL_PROXY", "all_proxy", "HTTPS_PROXY", "https_proxy"])
def test_a_variable_is_read_as_people_write_it(monkeypatch, name, text, expected):
    monkeypatch.setenv(name, text)
    assert proxy_for("https://a.test") == proxy_for("wss://a.test") == proxy_for_mail("a.test", 993) == expected


def test_the_web_prefers_the_variable_of_its_scheme_and_mail_prefers_all_proxy(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks5://all.test")
    monkeypatch.setenv("HTTPS_PROXY", "web.test")
    chosen = proxy_for("https://a.test"), proxy_for("ws://a.test"), proxy_for_mail("a.test", 993)
    assert [proxy.host for proxy in chosen] == ["web.test", "all.test", "all.test"]


@pytest.mark.parametrize(
    ("no_proxy", "direct", "proxied"),
    [
        ("", "localhost 127.0.0.1 127.8.0.1:9 [::1] 0.0.0.0 a.localhost LOCALHOST.", "localhost.test 10.0.0.1"),
        ("*", "a.test 10.0.0.1", ""),
        ("A.test, .b.test *.c.test,", "a.test x.a.test a.test. b.test x.b.test x.c.test", "xa.test a.test.test"),
        ("a.test:80,b.test:9", "a.test b.test:9", "a.test:9 b.test"),
        (
            "10.0.0.0/8,192.0.2.1,fd00::/8,[fc00::1]:9",
            "10.9.9.9 192.0.2.1 [fd00::2] [fc00::1]:9",
            "192.0.2.11 [fc00::1]",
        ),
    ],
)
def test_loopback_and_what_no_proxy_lists_are_reached_directly(monkeypatch, no_proxy, direct, proxied):
    monkeypatch.setenv("ALL_PROXY", "socks5://p.test")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    hosts = f"{direct} {proxied}".split()
    assert [host for host in hosts if proxy_for(f"http://{host}")] == proxied.split()


@pytest.mark.parametrize(
    ("name", "no_proxy", "proxied"),
    [
        ("HTTP_PROXY", "", False),
        ("HTTP_PROXY", "a.test", False),
        ("ALL_PROXY", "::1", False),
        ("HTTP_PROXY", "::1", True),
    ],
)
def test_a_local_model_server_is_proxied_only_on_request(monkeypatch, name, no_proxy, proxied):
    monkeypatch.setenv(name, "p.test")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert bool(proxy_for_model("http://127.0.0.1:11434/v1")) == proxied


@pytest.mark.parametrize("text", ["ftp://ann:hunter2@p.test", "socks5://ann:hunter2/x@p.test", "ann:1#hunter2@p.test"])
def test_a_malformed_variable_is_named_and_not_quoted(monkeypatch, text):
    monkeypatch.setenv("ALL_PROXY", text)
    with pytest.raises(ProxyFailure, match="ALL_PROXY must be") as caught:
        proxy_for("https://a.test")
    assert ("hunter2" in str(caught.value), caught.value.__context__) == (False, None)
