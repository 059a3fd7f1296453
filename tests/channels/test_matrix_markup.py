import pytest

from vikinggraph.channels.matrix.markup import MatrixHtml


@pytest.mark.parametrize(
    ("markdown", "html"),
    [
        ("a < b & <b>c</b>\n`&#10;`", "a &lt; b &amp; &lt;b&gt;c&lt;/b&gt;<br><code>&amp;#10;</code>"),
        ("See\n\n```py\nif a:\n  b\n```\n\nDone", 'See<pre><code class="language-py">if a:\n  b</code></pre>Done'),
        ("- one\n  - two", "• one<br>&nbsp;&nbsp;• two"),
        ("![map](https://a.test/?b&c)", '<a href="https://a.test/?b&amp;c">map</a>'),
        ("[notes](notes.txt)", "notes (notes.txt)"),
    ],
)
def test_markdown_shows_as_written(markdown, html):
    assert MatrixHtml().render(markdown) == html
