"""Reads the text of a PDF."""

from collections.abc import Iterator

from pypdfium2 import PdfDocument, PdfiumError, raw

from ....core.errors import BadInput

MAX_PAGES = 10_000


def page_texts(data: bytes) -> Iterator[str]:
    try:
        document = PdfDocument(data)
    except PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise BadInput("The PDF is encrypted. Ask for a copy without a password.") from None
        raise BadInput("The PDF is damaged or incomplete. Ask for another copy.") from None
    if len(document) > MAX_PAGES:
        raise BadInput(f"The PDF has more than the limit of {MAX_PAGES:,} pages. Ask for a part of it.")
    document.init_forms()
    for number in range(len(document)):
        page = document[number]
        if document.formenv:  # What was typed into a form becomes text only in a page that is flattened and reloaded.
            raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
            page.close()
            page = document[number]
        # PDFium puts U+FFFE where it has joined the halves of a hyphenated word.
        yield page.get_textpage().get_text_range().replace("\r\n", "\n").replace("\ufffe", "-").strip()
        page.close()


def pdf_pages(data: bytes) -> Iterator[list[str]]:
    texts = list(page_texts(data))
    if not any(texts):
        raise BadInput("The PDF holds no text, so it is probably a scan. It needs OCR, or its pages saved as images.")
    for number, text in enumerate(texts, 1):
        yield [f"[Page {number} of {len(texts)}]\n", text or "[This page has no text. It may be a scan.]", "\n"]
