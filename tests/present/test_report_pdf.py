import pypdfium2

from runthrough.present.report.pdf import as_pdf
from support.reporting import AWKWARD

SCRIPTS = "返金をお願いします 退款 長さ 환불 Возврат Επιστροφή"


def pages(pdf):
    with pypdfium2.PdfDocument(pdf) as document:
        return [" ".join(page.get_textpage().get_text_range().split()) for page in document]


def test_both_reports_print_with_page_numbers_and_their_text_intact(desk, capfd):
    desk.scenarios({"opening": SCRIPTS}, {"opening": AWKWARD, "goal": AWKWARD, "passes_when": AWKWARD})
    run = desk.rehearse("scripted:naive")
    capfd.readouterr()

    for audience in "engineer", "customer":
        printed = pages(run.report(audience, output=desk.root / f"{audience}.PDF"))
        assert all(f"Page {n} of {len(printed)}" in page for n, page in enumerate(printed, 1))
        assert all(word in " ".join(printed) for word in (*SCRIPTS.split(), "<script>alert(1)</script>"))
    assert all(words in printed[-1] for words in ("Sign-off", "I have read this report", "Signature"))
    assert capfd.readouterr().err == ""


def test_a_character_with_no_font_is_named_in_the_pdf_and_the_terminal(capsys):
    # Letters of rare scripts, which no usual set of fonts has all of.
    rare = "\U0001b170\U00018b00\U00016fe1\U00012f90"
    [page] = pages(as_pdf(f"<head></head><main><p>é 日 {rare}</p></main>"))

    assert "has no font for: U+1" in page and "U+65E5" not in page
    assert "has no font for: U+1" in capsys.readouterr().err


def test_the_renderer_reads_no_file_that_a_page_names(tmp_path):
    (sheet := tmp_path / "sheet.css").write_text('p::after { content: "from the file"; }', encoding="utf-8")
    page = f'<head><link rel="stylesheet" href="{sheet.as_uri()}"></head><p>Only this.</p>'

    assert pages(as_pdf(page)) == ["Only this."]
