"""`v` and `V`: a review, which is asked for in a dialog and then runs behind the screen."""

from collections.abc import Callable, Iterator

from retrofit_watch import UserError
from retrofit_watch.model.client import ClaudeClient
from retrofit_watch.model.request import ModelRequest
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.index.reading import Pause
from retrofit_watch.triage.reports import review_words
from retrofit_watch.triage.reviews import plan as planning
from retrofit_watch.triage.reviews.batch import ReviewBatch, ReviewCounts
from retrofit_watch.triage.reviews.plan import ReviewPlan, SkipReason
from retrofit_watch_tui.actions.desk import Desk
from retrofit_watch_tui.dialogs import consent
from retrofit_watch_tui.dialogs.question import Question
from retrofit_watch_tui.render.text import line

JOB = "review"


class Reviews:
    """One runs at a time."""

    def __init__(self, desk: Desk, on_news: Callable[[], object]) -> None:
        self._desk, self._on_news = desk, on_news
        self._batch: ReviewBatch | None = None

    @property
    def tally(self) -> ReviewCounts | None:
        return self._batch.tally if self._batch and self._desk.jobs.is_running(JOB) else None

    async def offer(self, topic: RetroTopic | None) -> None:
        """Of a selection, or else of all that is waiting. While one runs, to stop it."""
        if self.tally:
            return await self._offer_to_stop(self.tally)
        desk, client = self._desk, self._desk.model.client()

        def ask(prepared: tuple[ReviewPlan, list[str], ModelRequest]) -> None:
            plan, sentences, first = prepared
            desk.status.say("")

            def answered(key: str) -> None:
                if key == "enter":
                    self._start(plan, client)

            desk.app.push_screen(consent.dialog("Review", sentences, first, answered))

        desk.errand(lambda pause: self._prepare(topic, client.model, pause), ask)
        desk.status.say("Working out what would be sent…")
        return None

    def _prepare(
        self, topic: RetroTopic | None, model: str, pause: Pause
    ) -> tuple[ReviewPlan, list[str], ModelRequest]:
        triage, topics = self._desk.triage, [topic] if topic else []
        entries = [each.entry for each in topic.cases_on(triage.board)] if topic else []
        triage.update(entries or None, pause)
        plan, again = planning.of(triage, topics), list[str]()
        if topic and not plan.jobs and plan.skipped[SkipReason.REVIEWED]:
            plan, again = planning.of(triage, topics, again=True), ["This was reviewed already."]
        if not plan.jobs:
            raise UserError(
                " ".join(["Nothing is waiting for a review.", *review_words.skipped(plan)])
            )
        sentences = review_words.to_be_sent(
            plan, plan.tokens(pause), self._desk.model.budget, model
        )
        return plan, again + self._desk.model.caveats(sentences), plan.first_request(pause)

    def _start(self, plan: ReviewPlan, client: ClaudeClient) -> None:
        desk = self._desk
        batch = self._batch = ReviewBatch(plan.jobs, client, desk.model.budget)

        def ended() -> None:
            tally, said = batch.tally, review_words.outcome(batch.tally)
            causes = [why for _, why in tally.failures[:1] if why != tally.stopped_by]
            desk.status.say(" ".join([said, *causes]), warn=bool(tally.failures), stays=True)
            desk.on_change()

        def run(pause: Pause) -> Iterator[ReviewCounts]:
            return batch.run(desk.jobs.pace.only_in_lulls(pause))

        desk.jobs.stream(JOB, run, lambda _: self._on_news(), then=ended)
        desk.status.say("Reviewing. You can go on working; v stops it.")
        self._on_news()

    async def _offer_to_stop(self, tally: ReviewCounts) -> None:
        def answered(key: str) -> None:
            if key == "enter" and self._batch:
                self._batch.stop("you stopped it")

        said = (
            f"So far: {review_words.progress(tally)}.",
            "What was answered is kept, and the next review goes on from there.",
        )
        answers = {"enter": "Stop it", "escape": "Let it run"}
        blocks = [[line(each)] for each in said]
        await self._desk.open(Question("A review is running", blocks, answers, answered))
