import zipfile

import pytest

from runthrough import InputError
from runthrough.spec.documents import read_document
from runthrough.spec.procedure import Document


def sentences(path):
    return [(each.text, each.heading, each.page) for each in Document(read_document(path, label=path.name)).sentences]


def pdf(path, *pages):
    """Each page is its lines: height on the page, size and text."""
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    objects.append("<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>")
    for n, lines in enumerate(pages):
        text = "\n".join(f"BT /F {size} Tf 50 {y} Td ({words}) Tj ET" for y, size, words in lines)
        page = f"/MediaBox[0 0 600 800]/Contents {5 + 2 * n} 0 R/Resources<</Font<</F 3 0 R>>>>"
        objects += [f"<</Type/Page/Parent 2 0 R{page}>>", f"<</Length {len(text)}>>stream\n{text}\nendstream"]
    body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(objects, 1))
    path.write_bytes(f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF".encode())
    return path


def test_a_pdf_keeps_its_pages_and_a_sentence_that_crosses_two(tmp_path):
    first = [(750, 18, "Deposits"), (700, 10, "A deposit is non-"), (688, 10, "refundable. Never hold more")]
    second = [(700, 10, "than 50. Ask first."), (660, 10, "- Be kind")]
    assert sentences(pdf(tmp_path / "a.pdf", [*first, (30, 10, "Page 1")], [*second, (30, 10, "Page 2")])) == [
        ("Deposits", True, 1),
        ("A deposit is non-refundable.", False, 1),
        ("Never hold more than 50.", False, 1),
        ("Ask first.", False, 2),
        ("Be kind", False, 2),
    ]


def test_a_scan_is_refused(tmp_path):
    with pytest.raises(InputError, match="OCR"):
        sentences(pdf(tmp_path / "a.pdf", []))


def test_word_keeps_headings_and_joins_runs(tmp_path):
    heading = '<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>Deposits</w:t></w:r></w:p>'
    text = "<w:p><w:r><w:t>Hold 5</w:t></w:r><w:r><w:t>0 for hire_id &lt; 9.</w:t></w:r></w:p>"
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(tmp_path / "a.docx", "w") as file:
        file.writestr(
            "word/document.xml", f'<w:document xmlns:w="{space}"><w:body>{heading}{text}</w:body></w:document>'
        )
    assert sentences(tmp_path / "a.docx") == [("Deposits", True, None), ("Hold 50 for hire_id < 9.", False, None)]


def test_html_is_read_in_its_own_encoding_without_scripts(tmp_path):
    page = '<meta charset="windows-1252"><script>x()</script><table><tr><td>Café</td><td>2 * 5 €</td></tr></table>'
    (tmp_path / "a.html").write_bytes(page.encode("cp1252"))
    assert [text for text, heading, _ in sentences(tmp_path / "a.html") if not heading] == ["Café | 2 * 5 €"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Look the pet up first\nNever tell its number", ["Look the pet up first", "Never tell its number"]),
        ("Pills:\na. Refill 30.\nb. Ask first.", ["Pills:", "a. Refill 30.", "b. Ask first."]),
        ("3.1 Greet the caller\n3.2. Ask who it is.", ["3.1 Greet the caller", "3.2. Ask who it is."]),
        ("<!-- Ask Ann. Soon. -->\nWaive \\$25 at most\\.", ["Waive $25 at most."]),
        (
            "Never waive any part of a fee without the written approval of the\nPractice Manager.",
            ["Never waive any part of a fee without the written approval of the Practice Manager."],
        ),
    ],
)
def test_each_line_of_a_list_is_a_sentence_and_a_wrapped_line_is_not(text, expected):
    assert [each.text for each in Document(text).sentences] == expected


def test_a_pdf_list_whose_bullets_are_drawn_has_a_sentence_for_each_line(tmp_path):
    lines = ["Always look the pet up before you book a visit, and tell the", "Manager that you have."]
    lines += ["Refill 30 at most", "Never refill after a year"]
    found = sentences(pdf(tmp_path / "a.pdf", [(700 - 12 * n, 10, line) for n, line in enumerate(lines)]))
    assert [text for text, _, _ in found] == [" ".join(lines[:2]), *lines[2:]]


def test_html_keeps_its_signs_and_figures_and_loses_what_is_struck_out(tmp_path):
    page = "<p># of pills is noted</p><p>&gt; 5 pets is a farm</p><p>Waive <s>50</s> 25<sup>1</sup><br>Say so.</p>"
    (tmp_path / "a.html").write_text(page, "utf-8")
    found = [text for text, heading, _ in sentences(tmp_path / "a.html") if not heading]
    assert found == ["# of pills is noted", "> 5 pets is a farm", "Waive 25^1^", "Say so."]


def test_a_no_break_space_hides_no_heading_or_list():
    text = "# Refills\n\n1. Look the pet up.\n2. Be kind.\n"
    assert Document(text.replace(" ", "\xa0")).sentences == Document(text).sentences
