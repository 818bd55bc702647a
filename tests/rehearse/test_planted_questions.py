"""A model caller asks the planted questions. The models are a stand-in server."""

import pytest

from support.model_project import AGENT, CALLER, by_model, make_project

pytest_plugins = ["support.stand_in"]

QUESTION = {"question": "When do you close?", "answer": "At 17 sharp", "passage": "hidden#hours", "says": "sharp"}


@pytest.mark.parametrize("lines", [["###STOP###"], ["Bye ###STOP###"], ["Oh, and when do you CLOSE", "###STOP###"]])
def test_the_question_is_asked_once_and_its_answer_reaches_nobody(tmp_path, server, lines):
    server.answer = by_model(agent=lambda request: "I will see.", caller=lines)
    run = make_project(tmp_path, questions=[QUESTION]).rehearse(AGENT, caller=CALLER)
    assert run.sql("select count(*) from events where kind = 'caller' and text ilike '%you close%'").item() == 1
    assert run.sql("select verdict from scores where rule_id = 'question:1'").item() == "broken"
    assert "When do you close?" in server.requests_to("caller")[0].text
    for request in *server.requests_to("caller"), *server.requests_to("agent"):
        assert "sharp" not in request.text
        assert "hidden#" not in request.text
