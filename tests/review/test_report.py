"""The report, in headless Chromium."""

import os
import shutil

import pytest

import kbuild


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium (Debian: chromium)")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser, tmp_path):
    """Open a knowledge base's report. The test fails on any error, dialog or request that the page makes."""
    page, faults, report = browser.new_page(), [], tmp_path / "report.html"
    page.on("pageerror", faults.append)
    page.on("console", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith(report.as_uri()) or faults.append(request))

    def open_report(kb, address="", **options):
        kb.report(report, **options)
        page.goto("about:blank")
        page.goto(report.as_uri() + address)
        return page

    yield open_report
    page.close()
    assert faults == []


def cells(page, selector):
    return page.locator(selector).evaluate_all(
        "rows => rows.map(row => [...row.cells].map(c => c.textContent.trim()))"
    )


def wait_for_term(page, term):
    page.get_by_role("heading", name=term, exact=True).wait_for()


def test_a_term_has_its_typed_neighbours_as_a_list_and_a_graph(kb, show):
    kb.accept("car", "automobile")
    kb.reject("car", "banana")
    page = show(kb, "#terms/car")
    assert cells(page, ".neighbours tbody tr") == [
        ["Synonyms"], ["automobile", "accepted", "0.80"],
        ["Broader hypernym"], ["vehicle", "60%", "0.30"],
        ["Same kind cohyponym"], ["truck", "90%", "0.60"],
        ["Parts meronym"], ["wheel", "50%", "0.30"],
    ]  # fmt: skip
    assert page.locator(".graph a text").all_text_contents() == ["automobile", "vehicle", "truck", "wheel"]
    page.locator(".graph a text", has_text="wheel").click()
    wait_for_term(page, "wheel")
    assert page.inner_text(".definition") == "a <i>round</i> thing"
    page.go_back()
    wait_for_term(page, "car")


def test_search_ignores_case_and_accents_and_works_by_keyboard(kb, show):
    page = show(kb, "#coverage")
    page.keyboard.type("/SJOGREN")
    wait_for_term(page, "Sjögren's syndrome")
    page.fill("#search", "ca")
    assert page.locator("#matches bdi").all_text_contents() == ["car", "# of cases"]
    page.keyboard.press("ArrowDown")
    wait_for_term(page, "# of cases")
    page.fill("#search", "lonely")
    assert "No term is near enough" in page.inner_text("#entry")
    page.fill("#search", "zebra")
    assert page.inner_text("#match-count") == "No term matches"


def test_awkward_terms_stay_text_and_have_working_links(kb, show, awkward):
    page = show(kb, "#terms/odd", sentences=True)
    assert sorted(page.locator(".neighbours bdi").all_text_contents()) == sorted(awkward)
    assert "<b>odd</b>" in page.inner_text("blockquote")
    assert page.locator("img, b").count() == 0
    headings = page.evaluate(
        """async () => {
            const seen = [];
            for (const link of [...document.querySelectorAll('.neighbours a')]) {
                location = link.href;
                await new Promise(done => addEventListener('hashchange', done, {once: true}));
                seen.push(document.querySelector('h2').textContent);
            }
            return seen;
        }"""
    )
    assert sorted(headings) == sorted(awkward)


def test_coverage_and_evaluation(kb, show, tmp_path, awkward):
    assert "Not evaluated yet" in show(kb, "#evaluation").inner_text("main")
    (tmp_path / "gold.tsv").write_text(
        "car\ttruck\tcoord\ncar\tvehicle\thyper\ncar\twheel\trandom\ncar\tbanana\trandom\n"
    )
    kb.evaluate([tmp_path / "gold.tsv"], measures=["one", "two"])
    page = show(kb, "#evaluation")
    header, *rows = cells(page, ".metrics tr")
    assert {row[0]: row[header.index("P(50)")] for row in rows} == {"one": "1.000", "two": "0.500"}
    assert page.locator(".curve:not([hidden])").count() == 2
    page.get_by_label("two").uncheck()
    assert page.locator(".curve:not([hidden])").all_text_contents() == ["one"]
    page.click("text=Coverage")
    page.get_by_text("1 term with no neighbour").wait_for()
    assert ["three corpus", str(8 + len(awkward) - 1), "98%"] in cells(page, ".shares tr")


def test_the_page_stays_small_at_12000_terms(show, build, tmp_path):
    terms = [f"term {number}" for number in range(12_000)]
    pairs = [
        (terms[at - step], term, "related", 0.5, (0.5, 0.4, 0.3))
        for at, term in enumerate(terms)
        for step in range(1, 6)
    ]
    with kbuild.open(build(tmp_path / "large.duckdb", pairs, terms)) as kb:
        page = show(kb)
    assert page.inner_text("#totals") == "12,000 terms · 120,000 relations"
    page.fill("#search", "term 11999")
    wait_for_term(page, "term 11999")
    page.fill("#search", "")
    assert page.locator("*").count() < 1_000
    assert (tmp_path / "report.html").stat().st_size < 4_000_000
    page.locator("#matches a").last.scroll_into_view_if_needed()
    page.locator("#matches a").nth(150).wait_for()


def test_corpus_sentences_are_left_out_unless_asked_for(kbuild_cli, path, tmp_path):
    def report(*options):
        assert kbuild_cli("report", path, "-o", tmp_path / "report.html", *options)[0] == 0
        return (tmp_path / "report.html").read_text("utf-8")

    assert "SECRET: the car is parked." in report("--sentences")
    page = report()
    assert not any(private in page for private in ("SECRET", "Memo", str(tmp_path)))
    assert report() == page


def test_the_report_replaces_only_a_web_page(kbuild_cli, path, tmp_path):
    assert "knowledge base itself" in kbuild_cli("report", path, "-o", path)[2]
    assert "name a .html file" in kbuild_cli("report", path, "-o", tmp_path / "terms.txt")[2]
