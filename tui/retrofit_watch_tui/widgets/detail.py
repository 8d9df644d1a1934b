"""The pane on the right: the cards of the row under the cursor."""

from textual.content import Content

from retrofit_watch_tui import render
from retrofit_watch_tui.context import Context
from retrofit_watch_tui.views.view import Card, Subject
from retrofit_watch_tui.widgets.pane import Pane

CARDS_A_PAGE = 20  # a session can have thousands, and only those drawn are wrapped


class Detail(Pane):
    def __init__(self) -> None:
        super().__init__()
        self.subject = Subject("", [])
        self._key: str | None = None
        self._surroundings: Context | None = None
        self._index = 0
        self._first_card_block = 0

    @property
    def card(self) -> Card | None:
        return self.subject.cards[self._index] if self.subject.cards else None

    def present(self, key: str | None, subject: Subject) -> None:
        """Show a row's subject. More news of the same row keeps the reader's place."""
        if key != self._key:
            self._key, self._index, self._surroundings = key, 0, None
            self.rewind()
        elif subject == self.subject:
            return
        self.subject = subject
        self._index = min(self._index, max(len(subject.cards) - 1, 0))
        self.border_title = Content(subject.title)
        self._draw()

    def add_context(self, context: Context) -> None:
        self._surroundings = context
        self._draw()

    def step(self, by: int) -> None:
        if self.subject.cards:
            self._index = (self._index + by) % len(self.subject.cards)
            self._draw()
            if self._index:
                self.reveal_marked()
            else:
                self.rewind()

    def on_pane_clicked(self, event: Pane.Clicked) -> None:
        on_page = event.block - self._first_card_block
        index = self._index - self._index % CARDS_A_PAGE + on_page
        if 0 <= on_page < CARDS_A_PAGE and index < len(self.subject.cards):
            self.step(index - self._index)

    def _draw(self) -> None:
        cards = self.subject.cards
        blocks = render.prose(self.subject.intro)
        self._first_card_block = len(blocks)
        first = self._index - self._index % CARDS_A_PAGE
        for number, card in enumerate(cards[first : first + CARDS_A_PAGE], first + 1):
            blocks.append(render.card(card, f"{number}/{len(cards)}"))
        blocks += [[render.line(remark, render.MUTED)] for remark in self.subject.remarks]
        if self._surroundings and self._surroundings.facts:
            blocks.append(render.facts(self._surroundings.facts))
        marked = self._first_card_block + self._index - first
        self.show(blocks, marked if len(cards) > 1 else None)
