"""Reads a Word document as Markdown."""

import io

import mammoth
from markdownify import markdownify

_STYLES = "comment-reference => sup\np.Title => h1:fresh"


def word_text(data: bytes) -> str:
    without_data = mammoth.images.img_element(lambda image: {"src": "image"})
    html = mammoth.convert_to_html(
        io.BytesIO(data), style_map=_STYLES, include_embedded_style_map=False, convert_image=without_data
    ).value
    text = markdownify(
        html,
        heading_style="ATX",
        bullets="-",
        escape_underscores=False,
        escape_asterisks=False,
        table_infer_header=True,
    )
    return f"{text.strip() or '[The document has no text.]'}\n"
