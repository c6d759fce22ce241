"""Corpora with one document a file: plain text, Markdown and HTML."""

import re
from collections.abc import Iterator
from pathlib import Path

from kbuild.sources.batches import Batches, Document, batched, below_title, file_name, paragraphs
from kbuild.sources.text import read_blocks, read_text

# Measures that count documents learn nothing from one huge one, so a long text is cut into parts.
LONG_TEXT = 100_000
PART = 10_000
WRAP_WIDTH = 120

UNREAD = (
    "head", "script", "style", "noscript", "template", "svg", "math", "pre", "nav", "footer", "button",
    "select", "textarea", "iframe",
)  # fmt: skip
BLOCKS = (
    "address", "article", "aside", "blockquote", "br", "caption", "dd", "details", "div", "dl", "dt",
    "figcaption", "figure", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "li", "main", "ol",
    "p", "section", "summary", "table", "td", "th", "tr", "ul",
)  # fmt: skip
FRONT_MATTER = re.compile(r"\A(---|\+\+\+)\s*\n(\s*[\w-]+\s*[:=].*?)\n\1\s*\n", re.DOTALL)


def read_plain(path: Path, encoding: str) -> Batches:
    return batched(_plain_documents(path, encoding))


def read_markdown(path: Path, encoding: str) -> Batches:
    from markdown_it import MarkdownIt

    source, title = read_text(path, encoding), ""
    if front := FRONT_MATTER.match(source):
        source = source[front.end() :]
        if named := re.search(r"^title\s*[:=](.*)", front[2], re.MULTILINE):
            title = named[1].strip().strip("\"'")
    return _page(path, MarkdownIt().enable(["table", "strikethrough"]).render(source), title)


def read_html(path: Path, encoding: str) -> Batches:
    return _page(path, read_text(path, encoding), "")


def _plain_documents(path: Path, encoding: str) -> Iterator[Document]:
    for block in read_blocks(path, encoding):
        name = file_name(path) + (f":{block.line}" if block.line > 1 else "")
        yield from _parts(Document(name, "", _unwrapped(block.data.decode()).strip()))


def _unwrapped(text: str) -> str:
    """Where empty lines part the paragraphs and the lines are short, a line's end is only a space."""
    lines = text.strip().split("\n")
    filled = [line for line in lines if line.strip()]
    if len(filled) < len(lines) and sum(len(line) > WRAP_WIDTH for line in filled) <= len(filled) // 50:
        return re.sub(r"\n\s*\n", "\n", re.sub(r"(?m)^(.{40,})\n[ \t]*(?=[^\s*•-])", r"\1 ", text))
    return "\n".join(filled)


def _parts(document: Document) -> Iterator[Document]:
    text = document.text
    if len(text) <= LONG_TEXT:
        yield document
        return
    start = number = 0
    while start < len(text):
        ends = (text.find(sign, start + PART, start + 2 * PART) + len(sign) for sign in ("\n", ". ", " "))
        stop = next((end for end in ends if end > start + PART), start + 2 * PART)
        number += 1
        yield Document(f"{document.id}#{number}", "" if start else document.title, text[start:stop].strip())
        start = stop


def _page(path: Path, html: str, title: str) -> Batches:
    """The text that a reader of the page sees, without its menus and code listings."""
    from lxml import etree

    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(" ".join(html.split()).encode(), parser) if html.strip() else None
    if root is None:
        return batched([])
    # A page's <title> mostly ends with the name of its site, so its heading is the better title.
    title = (
        title or root.xpath("normalize-space((//h1)[1])") or root.xpath("normalize-space(/html/head/title)")
    )
    for element in root.xpath("//*[@hidden or @role='navigation' or @role='banner' or @role='contentinfo']"):
        element.tag = "nav"
    for element in root.iter(*UNREAD):
        element.tail = ("\n" if element.tag in ("pre", "nav", "footer") else " ") + (element.tail or "")
    etree.strip_elements(root, *UNREAD, with_tail=False)
    for element in root.iter(*BLOCKS):
        element.tail = "\n" + (element.tail or "")
        element.text = "\n" + (element.text or "")
    text = paragraphs(etree.tostring(root, method="text", encoding="unicode"))
    return batched(_parts(Document(file_name(path), str(title), below_title(title, text))))
