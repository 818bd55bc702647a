def test_lint_names_a_route_or_a_passage_that_is_not_there(make_project):
    question = {"question": "When?", "answer": "At nine.", "passage": "hors"}
    project = make_project(
        {
            "runthrough.yaml": "{name: Desk, knowledge: hours.md}",
            "hours.md": "We open at nine.",
            "flows.yaml": "flows: [{id: renewal, steps: [find]}]",
            "scenarios.yaml": {
                "scenarios": [
                    {"id": "s", "opening": "Hi", "route": ["find", "renewal/find", "renewl"], "questions": question}
                ]
            },
        }
    )
    findings = project.lint()
    found = dict(findings.select("check", "message").rows())
    assert findings.filter(check="route").height == 1
    assert 'Did you mean "renewal"' in found["route"]
    assert found["passage"] == 'question 1 names "hors", which is no passage.'
