"""The pane on the right: the cards of the row under the cursor."""

from dataclasses import dataclass

from textual.content import Content
from textual.message import Message

from retrofit_watch.triage.board import EntryState
from retrofit_watch_tui.external.repo_facts import RepoFacts
from retrofit_watch_tui.render import card as card_layout
from retrofit_watch_tui.render import pattern_history, text
from retrofit_watch_tui.render.text import MUTED
from retrofit_watch_tui.tabs.tab import CardView, RowDetails
from retrofit_watch_tui.widgets.pane import Pane

MAX_RETRIES = 5
CARDS_A_PAGE = 8  # a session can have thousands, and only those drawn are laid out


class CardsPane(Pane):
    """A pane that shows a row's cards, one of which is the current one."""

    @dataclass
    class CardChanged(Message):
        """The message that another card has become the current one."""

    def __init__(self) -> None:
        super().__init__(id="detail")
        self.details = RowDetails("", [])
        self.repo_facts: RepoFacts | None = None
        self._key: str | None = None  # the key of the row that is shown
        self._index = 0  # the current card's index in `cards`
        self._unfolded = False
        self._card_at_block: dict[int, int] = {}
        self._fold_block: int | None = None

    @property
    def cards(self) -> list[CardView]:
        """The cards that are not folded away."""
        if self._unfolded:
            return self.details.cards + self.details.folded
        return self.details.cards

    @property
    def view(self) -> CardView | None:
        """The current card or, with no card in sight, the first folded one."""
        return self.cards[self._index] if self.cards else next(iter(self.details.folded), None)

    @property
    def entry_state(self) -> EntryState | None:
        """The current card's entry or, with no card, the row's first entry."""
        return self.view.entry_state if self.view else next(iter(self.details.entry_states), None)

    def present(self, key: str | None, details: RowDetails) -> None:
        """Show a row's details. An update of the same row keeps the user's place."""
        if key != self._key:
            self._key = key
            self._index = 0
            self._unfolded = False
            self.repo_facts = None
            self.scroll_to_start()
        elif details == self.details:
            self.details = details  # they look the same, but come from a newer board
            return
        self.details = details
        self.border_title = Content(details.title)
        self._draw()

    def show_repo_facts(self, repo_facts: RepoFacts) -> None:
        self.repo_facts = repo_facts
        self._draw()

    def step(self, by: int) -> None:
        """Move `by` cards, wrapping around. Going past the last one opens the folded cards."""
        if self.details.folded and not self._unfolded and self._index + by >= len(self.cards):
            self.toggle_fold()
        elif self.cards:
            self._go_to((self._index + by) % len(self.cards))

    def toggle_fold(self) -> None:
        self._unfolded = not self._unfolded
        self._go_to(len(self.details.cards) if self._unfolded and self.details.folded else 0)

    def on_pane_clicked(self, event: Pane.Clicked) -> None:
        if event.block in self._card_at_block:
            self._go_to(self._card_at_block[event.block])
        elif event.block == self._fold_block:
            self.toggle_fold()

    def _go_to(self, index: int) -> None:
        """Make the card with this index the current one, and scroll to it."""
        self._index = index
        self._draw()
        if index:
            self.reveal_marked()
        else:
            self.scroll_to_start()
        self.post_message(self.CardChanged())

    def _draw(self) -> None:
        """Lay out the intro, the page of cards that has the current one, and what follows."""
        cards = self.cards
        details = self.details
        self._index = min(self._index, max(len(cards) - 1, 0))
        self._card_at_block = {}
        self._fold_block = None
        marked = None

        blocks = text.prose(details.intro)
        if details.standing and not details.cards:
            blocks.append(pattern_history.status_block(details.standing))
        retries = [card_layout.retry_block(prompt) for prompt in details.retries[:MAX_RETRIES]]
        first = self._index - self._index % CARDS_A_PAGE
        for index, card in enumerate(cards[first : first + CARDS_A_PAGE], first):
            self._card_at_block[len(blocks)] = index
            if index == self._index and len(cards) > 1:
                marked = len(blocks)
            position = f"{index + 1}/{len(cards)}" if len(cards) > 1 else ""
            status = details.standing if details.cards and index == 0 else None
            blocks.append(card_layout.card_block(card, position, status, self.repo_facts))
            if index == 0:
                blocks += retries
        if not cards:
            blocks += retries
        if (later := len(cards) - first - CARDS_A_PAGE) > 0:
            blocks.append([text.line(f"{later} more: n goes on to them", MUTED, "+ ")])

        if details.timeline:
            commits = self.repo_facts.provenance if self.repo_facts else None
            blocks.append(pattern_history.timeline_block(details.timeline, commits))
        if details.folded and not self._unfolded:
            self._fold_block = len(blocks)
            blocks.append([text.line(details.fold_label, MUTED, "+ ")])
        blocks += [[text.line(remark, MUTED)] for remark in details.remarks]
        facts = [("Job", details.job)] if details.job else []
        if self.repo_facts:
            facts += self.repo_facts.facts
        if facts:
            blocks.append(text.facts(facts))
        self.show(blocks, marked)
