"""From a thumb in the chat, through the console, to the next asker."""

import datetime as dt
import json

from playwright.sync_api import expect

from tests.servers.models import call
from tests.support import plain
from tests.web.shop import ask, press, publish, rows

END = dt.datetime.now(dt.UTC).date().replace(day=1)
START = (END - dt.timedelta(days=1)).replace(day=1)
GAPS = "select status, max(id) - min(id) as gap from orders where channel = 'web' and ordered_at >= '{}' and ordered_at < '{}' group by 1"  # noqa: E501


def test_a_liked_answer_is_approved_and_then_needs_no_model(visit, model, server):
    phrasings = json.dumps({"phrasings": ["id spread on {channel} {period}"]})
    model.script = [call("run_sql", sql=GAPS.format(START, END)), "Here are the gaps.", phrasings]
    turn = ask(asker := visit("ann"), "What is the id gap of each status on web last month?")
    expect(turn.locator(".origin")).to_contain_text("2 model calls")
    press(turn, "Good answer")
    expect(asker.locator("#toast")).to_contain_text("Thank you")

    console = visit("ada", "/console")
    console.get_by_role("link", name="Review: What is the id gap").click()
    expect(console.get_by_label("Questions")).to_have_value("What is the id gap of each status on {channel} {period}?")
    expect(console.locator("[data-load] table")).to_contain_text("gap")
    console.get_by_label("id spread on").check()
    publish(console, button="Approve")
    expect(console.get_by_text("id gap")).to_have_count(0)

    calls = len(model.requests)
    turn = ask(visit("max"), "id spread on app last year")
    expect(turn.locator(".badge")).to_have_text("Verified")
    expect(turn.locator(".origin")).to_contain_text("No model call")
    assert len(model.requests) == calls
    northern = plain().sql(
        f"""select status, format('{{:,}}', max(o.id) - min(o.id)) from '{server.root}/data/orders.parquet' o
        join '{server.root}/data/customers.parquet' c on c.id = customer_id
        where region = 'north' and channel = 'app' and year(ordered_at) = {END.year - 1} group by 1"""
    )
    assert sorted(rows(turn)) == sorted(map(list, northern.fetchall())) != []


def test_a_frozen_date_must_be_confirmed_and_a_candidate_can_be_rejected(visit, model, server):
    sql = GAPS.format(START, END).replace("max(id) - min(id)", "min(id)")
    model.script = [call("run_sql", sql=sql), "Here."]
    ann = server.client("ann")
    answer = ann.ask("What is the lowest serial of each status on web last month?")
    ann.post("/api/feedback", json={"id": answer["id"], "up": True}).raise_for_status()
    page = visit("ada", "/console/queue")
    page.get_by_role("link", name="Review: What is the lowest serial").click()
    with page.expect_navigation():
        page.get_by_label("last month →").click()
    expect(page.get_by_label("Questions")).to_have_value(
        "What is the lowest serial of each status on {channel} last month?"
    )
    with page.expect_response("**/approve") as refused:
        press(page, "Approve")
    assert (refused.value.status, refused.value.json()["code"]) == (422, "Unconfirmed")
    expect(page.get_by_role("alert")).to_contain_text(f"The date {START} would stay fixed")
    press(page, "Reject")
    expect(page.locator("#toast")).to_have_text("Rejected.")
    expect(page.get_by_text("lowest serial")).to_have_count(0)


def test_corrections_become_a_note_a_case_and_a_definition(visit, server):
    chat = visit("ann")
    for question in ("stock by category", "visits by source", "signups by segment"):
        press(turn := ask(chat, question), "Wrong answer")
        expect(turn.get_by_role("textbox")).to_be_focused()
        chat.keyboard.type(f"Mend {question}.")
        press(turn, "Send correction")
        expect(turn.get_by_role("textbox")).to_be_hidden()
    page = visit("ada", "/console/corrections")

    press(card := page.locator("article", has_text="Mend stock"), "Add a table note")
    card.get_by_role("combobox").select_option("stock")
    publish(page, card)
    assert "Mend stock by category." in server.client("ann").get("/api/catalog").text

    press(card := page.locator("article", has_text="Mend visits"), "Make an eval case")
    press(card, "Save")
    expect(page.locator("#toast")).to_have_text("The eval case is saved.")

    press(card := page.locator("article", has_text="Mend signups"), "Change a definition")
    card.get_by_role("link", name="Metrics").click()
    page.get_by_role("link", name="new_customers").click()
    page.get_by_label("Description").fill("Those who joined.")
    publish(page)
    expect(page).to_have_url("/console/corrections")
    expect(page.get_by_text("Mend ")).to_have_count(0)


def test_an_unknown_word_becomes_a_synonym(visit, model, server):
    model.script = ["I do not know."]
    assert server.client("ann").ask("takings by channel")["source"] == "agent"
    page = visit("ada", "/console/words")
    (form := page.get_by_role("form", name="takings")).get_by_role("combobox").select_option("revenue")
    publish(page, form, "Add synonym")
    expect(form).to_have_count(0)
    assert server.client("ann").ask("takings by channel")["definitions"] == ["revenue"]
