"""A chat in this process, on the pipeline's workshop."""

from dataclasses import dataclass

import pytest

from runs.chat import actions, selectors
from runs.chat.models import Chat
from tests.runs.pipeline.conftest import Workshop
from tests.runs.pipeline.conftest import sandbox as sandbox
from tests.runs.pipeline.conftest import workshop as workshop
from tests.support import calculator
from tests.support.model_server import in_order

FILES = {"calc.py": calculator.CODE, ".env": "PASSWORD=hunter2-hunter2\n"}


@dataclass
class Talk:
    workshop: Workshop

    def start(self, *answers, files=FILES, project=None, **settings):
        self.answers(*answers)
        repository = self.workshop.connect(files, **project or {})
        self.workshop.run = actions.start_chat(repository.pk, **settings, actor=self.workshop.actor).run
        self.id = self.workshop.run.pk

    def answers(self, *answers):
        self.workshop.model.script = in_order(*answers)

    def ask(self, action, *arguments, **options):
        """Only the action: no worker has seen it yet."""
        return action(self.id, *arguments, **options, actor=self.workshop.actor)

    def do(self, action, *arguments, **options):
        self.ask(action, *arguments, **options)
        self.workshop.work()
        return self.chat

    def say(self, text="Go on", **options):
        return self.do(actions.send_message, text, **options)

    def apply(self):
        card = self.card
        self.do(actions.apply_card, card.pk)
        card.refresh_from_db()
        return card

    @property
    def chat(self):
        return Chat.objects.get(pk=self.id)

    @property
    def card(self):
        return selectors.pending_card(self.chat)

    @property
    def patch(self):
        return selectors.patch_of(self.chat).decode()

    @property
    def seen(self):
        return self.workshop.model.requests[-1]

    def events(self, *kinds):
        return [event for event in selectors.events_after(self.chat) if event.kind in kinds]

    def texts(self, *kinds):
        return [event.text for event in self.events(*kinds)]


@pytest.fixture
def talk(workshop):
    return Talk(workshop)
