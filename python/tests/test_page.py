"""The HTML page, in Chromium."""

import json
import shutil

import pytest
import renso
from playwright.sync_api import expect, sync_playwright

HOUSE = "古い家を買った。屋根は白い。"
CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs chromium")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def open_page(browser, tmp_path):
    errors = []

    def open_page(html, width=1200):
        path, page = tmp_path / "page.html", browser.new_page(viewport={"width": width, "height": 700})
        path.write_text(html, encoding="utf-8")
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: request.url == path.as_uri() or errors.append(request.url))
        page.goto(path.as_uri())
        return page

    yield open_page
    assert errors == []


def test_filters_links_and_explains_a_clicked_word(open_page, command):
    page = open_page(command("resolve", "--format", "html", input=HOUSE))
    expect(page.locator("g.bridging")).to_have_count(1)
    expect(page.locator("g.argument")).to_have_count(0)
    page.check("#overt")
    expect(page.locator("g.argument")).to_have_count(3)
    page.locator("main span", has_text="屋根").click()
    for part in ["屋根 ノ → 家", "屋根(", "candidate", "encoder"]:
        expect(page.locator("#explanation")).to_contain_text(part)
    expect(page.locator("#salience tr", has_text="家").locator("td").first).to_have_attribute("title", "2")
    page.uncheck("#argument")
    expect(page.locator("g")).to_have_count(1)


def test_escapes_markup_in_text_and_ids(open_page):
    text = "</p><script>document.title='x'</script>の<b>家</b>を買った。'&amp;\"屋根は<img src=x>白い。"
    document = renso.Resolver(explain=True).resolve(text, id="<i>'")
    page = open_page(document.to_html())
    get_source_text = (
        "p => [...p.childNodes].filter(node => node.nodeName != 'svg').map(node => node.textContent).join('')"
    )
    assert "".join(sentence.evaluate(get_source_text) for sentence in page.locator("main p").all()) == text
    assert (page.title(), page.inner_text("h2"), page.locator(":is(main, aside) :is(b, i, img, script)").count()) == (
        "renso",
        "<i>'",
        0,
    )
    frame = open_page(f"<meta charset=utf-8>{document._repr_html_()}").frame_locator("iframe")
    expect(frame.locator("main .linked").first).to_be_visible()


def test_draws_only_visible_sentences_in_a_narrow_viewport(open_page, command):
    page = open_page(command("resolve", "--format", "html", input=HOUSE * 1000 + "A" * 300), width=360)
    page.locator("main p").nth(1501).scroll_into_view_if_needed()
    expect(page.locator("main p").nth(1501).locator("svg")).to_have_count(1)
    assert page.locator("main svg").count() < 40
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_eval_marks_errors(open_page, command, root):
    errors = command("eval", root / "corpora/gold", "--engine", "random", "--errors").splitlines()
    page = open_page(command("eval", root / "corpora/gold", "--engine", "random", "--format", "html"))
    assert 0 < page.locator(".incorrect").count() <= len(errors)
    page.locator(".incorrect").first.click()
    assert page.locator("#explanation .error").first.inner_text() in errors[0]


def test_exports_marked_slots_for_training(open_page, command, tmp_path):
    text = "🍣 古い家を買った。\r\n\r\n屋根は白い。昨日は雨が降った。"
    page = open_page(command("resolve", "--format", "html", "--topic", "別荘", input=text))
    editor = page.locator("#slot-editor")

    def select_slot(word, relation):
        page.locator("main span", has_text=word).click()
        editor.get_by_label("Relation").select_option(relation)

    select_slot("屋根", "ノ")
    editor.locator("p", has_text="ノ →").get_by_text("Empty").click()
    for word, relation, referent in [("雨", "ノ", "topic"), ("買った", "ガ", "読者"), ("白い", "ニ", "著者")]:
        select_slot(word, relation)
        editor.get_by_label("Other referent").select_option(referent)
    page.locator("#marks li", has_text="白い").get_by_text("Remove").click()
    select_slot("降った", "デ")
    editor.get_by_text("Pick a word").click()
    page.locator("main span", has_text="家").click()
    expect(page.locator(".marked")).to_have_count(4)
    with page.expect_download() as download:
        page.click("#export")
    download.value.save_as(path := tmp_path / "corrections.jsonl")
    record = json.loads(path.read_text(encoding="utf-8"))
    assert (record["text"], record["metadata"]["topic"]) == (text, "別荘")
    assert [
        (link["anaphor"]["text"], link["relation"], link["antecedent"], link["exophor"]) for link in record["links"]
    ] == [
        ("買った", "ガ", None, "読者"),
        ("屋根", "ノ", None, None),
        ("雨", "ノ", None, "topic"),
        ("降った", "デ", {"start": 4, "end": 5, "text": "家"}, None),
    ]
    report = renso.train(path, tmp_path / "model")
    assert (report["slot_count"], report["correct_before"], report["correct_after"]) == (4, 0, 4)
    links = renso.Resolver(model=tmp_path / "model").resolve(text, topic="別荘").links
    assert ("雨", "別荘") in [(link.anaphor.text, link.referent) for link in links]


def test_correct_button_exports_the_predicted_link(open_page, command):
    page = open_page(command("resolve", "--format", "html", input=HOUSE))
    page.locator("main span", has_text="屋根").click()
    page.locator("#slot-editor").get_by_text("Correct").click()
    with page.expect_download() as download:
        page.click("#export")
    [link] = json.loads(download.value.path().read_text(encoding="utf-8"))["links"]
    predicted_links = json.loads(command("resolve", "--format", "json", input=HOUSE))["links"]
    assert any(link.items() <= predicted.items() for predicted in predicted_links)


def get_highlights(page, name="match"):
    return page.evaluate("name => [...CSS.highlights.get(name) ?? []].map(String)", name)


def create_page(*sentences):
    """Return a page with one document for each `(words, links, mentions)`, in the encoding of the HTML writer."""
    empty_page = renso.Resolver().resolve("").to_html()
    sections = [
        f"<section><h2>doc{index}</h2><p data-links='{json.dumps([links, [], mentions])}' data-details='[[],[],[]]'>"
        f"{''.join(f'<span>{word}</span>' for word in words)}</p><data value='[]'></data></section>"
        for index, (words, links, mentions) in enumerate(sentences)
    ]
    return empty_page.split("<section>")[0] + "".join(sections) + empty_page.split("</section>")[1]


@pytest.fixture
def reviews_page(open_page):
    camera = (
        ["ｶﾒﾗ", "それ", "値段", "駐車", "場"],
        [
            [1, "=", 0, "ｶﾒﾗ", 1, 0, 0.9],
            [2, "ノ", 1, "ｶﾒﾗ", 1, 0, 0.9],
            [3, "ヲ", 0, "ｶﾒﾗ", 1, 1, 0.9],
            [4, "ノ", "不特定:人", "不特定:人", 1, 0, 0.9],
        ],
        [[0, 0, "ｶﾒﾗ"], [1, 0, "ｶﾒﾗ"], [2, 2, "値段"]],
    )
    lens = (["ｶﾒﾗ", "レンズ"], [[1, "ノ", 0, "ｶﾒﾗ", 1, 0, 0.9]], [])
    return open_page(create_page(camera, (["ＰＣのﾊﾞｸﾞ", "だ"], [], []), lens))


def test_hides_unspecified_and_compound_links_by_default(reviews_page):
    labels = reviews_page.locator("section").first.locator("tspan")
    expect(labels).to_have_text(["=", "ノ"])
    reviews_page.check("#unspecified")
    expect(labels).to_have_text(["=", "ノ", "ノ:不特定:人"])
    reviews_page.check("#compounds")
    expect(labels).to_have_count(4)
    reviews_page.fill("#min-probability", "0.95")
    expect(labels).to_have_count(0)


def test_search_matches_text_referents_and_ids(reviews_page):
    page = reviews_page
    page.fill("#search", "cのバ")
    assert get_highlights(page) == ["Ｃのﾊﾞ"]
    expect(page.locator("h2:visible")).to_have_text(["doc1"])
    page.fill("#search", "カメラ")
    assert get_highlights(page) == ["ｶﾒﾗ", "それ", "値段", "ｶﾒﾗ", "レンズ"]
    page.press("#search", "Shift+Enter")
    assert (page.inner_text("#position"), get_highlights(page, "current")) == ("5 of 5", ["レンズ"])
    page.fill("#search", "doc2")
    expect(page.locator("h2:visible")).to_have_text(["doc2"])
    page.fill("#search", ".*")
    expect(page.locator("#position")).to_have_text("No matches")
    page.click("#clear")
    expect(page.locator("h2:visible")).to_have_count(3)


def test_entity_list_highlights_mentions(reviews_page):
    row = reviews_page.locator("#entities tr", has_text="ｶﾒﾗ")
    expect(row.locator("td")).to_have_text(["ｶﾒﾗ", "2", "ｶﾒﾗ、それ"])
    row.click()
    assert get_highlights(reviews_page) == ["ｶﾒﾗ", "それ"]
    row.click()
    assert get_highlights(reviews_page) == []


def test_referent_summary_counts_links_across_documents(reviews_page):
    expect(reviews_page.locator("#referents td")).to_have_text(["ｶﾒﾗ", "3", "2", "値段、レンズ"])
    reviews_page.click("#referents button")
    expect(reviews_page.locator("h2:visible")).to_have_text(["doc0", "doc2"])


def test_writer_marks_compounds_and_lists_entities(open_page, command):
    page = open_page(command("resolve", "--format", "html", "--text", "松本市の駐車場は広い。松本市は寒い。"))
    expect(page.locator("#entities button")).to_have_count(2)
    page.click("#entities button:text-is('松本市')")
    assert get_highlights(page) == ["松本市", "松本市"]
