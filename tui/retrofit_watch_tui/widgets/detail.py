"""The pane on the right: the cards of the row under the cursor."""

from dataclasses import dataclass

from textual.content import Content
from textual.message import Message

from retrofit_watch.triage.board import EntryState
from retrofit_watch_tui.external.surroundings import Surroundings
from retrofit_watch_tui.render import card as card_layout
from retrofit_watch_tui.render import memory, text
from retrofit_watch_tui.render.text import MUTED
from retrofit_watch_tui.tabs.tab import CardView, Subject
from retrofit_watch_tui.widgets.pane import Pane

MAX_RETRIES = 5
CARDS_A_PAGE = 8  # a session can have thousands, and only those drawn are laid out


class Detail(Pane):
    @dataclass
    class Stepped(Message):
        """Another card is the current one."""

    def __init__(self) -> None:
        super().__init__(id="detail")
        self.subject = Subject("", [])
        self.surroundings: Surroundings | None = None
        self._key: str | None = None
        self._index = 0
        self._unfolded = False
        self._card_at_block: dict[int, int] = {}
        self._fold_block: int | None = None

    @property
    def cards(self) -> list[CardView]:
        return self.subject.cards + self.subject.folded * self._unfolded

    @property
    def view(self) -> CardView | None:
        """The current card; with none in sight, the first that is folded."""
        return self.cards[self._index] if self.cards else next(iter(self.subject.folded), None)

    @property
    def entry_state(self) -> EntryState | None:
        return self.view.entry_state if self.view else next(iter(self.subject.entry_states), None)

    def present(self, key: str | None, subject: Subject) -> None:
        """Show a row's subject. More news of the same row keeps the reader's place."""
        if key != self._key:
            self._key, self._index, self._unfolded, self.surroundings = key, 0, False, None
            self.rewind()
        elif subject == self.subject:
            self.subject = subject  # the same to look at, but from a newer board
            return
        self.subject = subject
        self.border_title = Content(subject.title)
        self._draw()

    def add_surroundings(self, surroundings: Surroundings) -> None:
        self.surroundings = surroundings
        self._draw()

    def step(self, by: int) -> None:
        """Go to another card. Past the last one, the folded ones open."""
        if self.subject.folded and not self._unfolded and self._index + by >= len(self.cards):
            self.toggle_fold()
        elif self.cards:
            self._go_to((self._index + by) % len(self.cards))

    def toggle_fold(self) -> None:
        self._unfolded = not self._unfolded
        self._go_to(len(self.subject.cards) if self._unfolded and self.subject.folded else 0)

    def on_pane_clicked(self, event: Pane.Clicked) -> None:
        if event.block in self._card_at_block:
            self._go_to(self._card_at_block[event.block])
        elif event.block == self._fold_block:
            self.toggle_fold()

    def _go_to(self, index: int) -> None:
        self._index = index
        self._draw()
        if index:
            self.reveal_marked()
        else:
            self.rewind()
        self.post_message(self.Stepped())

    def _draw(self) -> None:
        cards, subject = self.cards, self.subject
        self._index = min(self._index, max(len(cards) - 1, 0))
        blocks = text.prose(subject.intro)
        if subject.standing and not subject.cards:
            blocks.append(memory.standing(subject.standing))
        first = self._index - self._index % CARDS_A_PAGE
        marked, retries = None, list(map(card_layout.retry, subject.retries[:MAX_RETRIES]))
        self._card_at_block, self._fold_block = {}, None
        for index, card in enumerate(cards[first : first + CARDS_A_PAGE], first):
            self._card_at_block[len(blocks)] = index
            if index == self._index and len(cards) > 1:
                marked = len(blocks)
            position = f"{index + 1}/{len(cards)}" if len(cards) > 1 else ""
            standing = subject.standing if subject.cards and not index else None
            blocks.append(card_layout.draw(card, position, standing, self.surroundings))
            blocks += retries if index == 0 else []
        blocks += [] if cards else retries
        if (later := len(cards) - first - CARDS_A_PAGE) > 0:
            blocks.append([text.line(f"{later} more: n goes on to them", MUTED, "+ ")])
        if subject.timeline:
            found = self.surroundings.provenance if self.surroundings else None
            blocks.append(memory.timeline(subject.timeline, found))
        if subject.folded and not self._unfolded:
            self._fold_block = len(blocks)
            blocks.append([text.line(subject.fold_label, MUTED, "+ ")])
        blocks += [[text.line(remark, MUTED)] for remark in subject.remarks]
        facts = [("Job", subject.job)] * bool(subject.job)
        if facts := facts + (self.surroundings.facts if self.surroundings else []):
            blocks.append(text.facts(facts))
        self.show(blocks, marked)
