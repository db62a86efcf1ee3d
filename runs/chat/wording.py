"""The budgets word their refusals for a run. A chat goes on only when its owner resumes it."""

REWORDINGS = {
    "The run then goes on by itself": "Then resume the chat",
    "The run goes on by itself": "Resume the chat",
    ": its owner or an approver can": "",
    "The run ": "The chat ",
    "the run ": "the chat ",
    "This run ": "This chat ",
}


def said_of_a_chat(text: str) -> str:
    for of_a_run, of_a_chat in REWORDINGS.items():
        text = text.replace(of_a_run, of_a_chat)
    return text
