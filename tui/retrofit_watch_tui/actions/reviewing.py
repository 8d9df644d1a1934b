"""Asks for consent to a review (`v` and `V`), and then runs it in the background."""

from collections.abc import Callable, Iterator

from retrofit_watch import UserError
from retrofit_watch.model.client import ClaudeClient
from retrofit_watch.model.request import ModelRequest
from retrofit_watch.system.pausing import Pause
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.reports import review_words
from retrofit_watch.triage.reviews import plan as planning
from retrofit_watch.triage.reviews.batch import ReviewBatch, ReviewCounts
from retrofit_watch.triage.reviews.plan import ReviewPlan, SkipReason
from retrofit_watch_tui.actions.action_context import ActionContext
from retrofit_watch_tui.dialogs import consent
from retrofit_watch_tui.dialogs.question import QuestionDialog
from retrofit_watch_tui.render.text import line

JOB = "review"


class ReviewRunner:
    """The starter and stopper of reviews, of which one runs at a time."""

    def __init__(self, context: ActionContext, on_news: Callable[[], object]) -> None:
        self._context = context
        self._on_news = on_news
        self._batch: ReviewBatch | None = None

    @property
    def tally(self) -> ReviewCounts | None:
        """The counts of the running review, or None if no review is running."""
        return self._batch.tally if self._batch and self._context.jobs.is_running(JOB) else None

    async def offer(self, topic: RetroTopic | None) -> None:
        """Offer to review the topic, or with None all that is waiting.

        If a review is running, offer to stop it instead.
        """
        if self.tally:
            await self._offer_to_stop(self.tally)
            return
        context = self._context
        client = context.model.client()

        def ask(prepared: tuple[ReviewPlan, list[str], ModelRequest]) -> None:
            plan, sentences, first_request = prepared
            context.status.say("")

            def on_answer(key: str) -> None:
                if key == "enter":
                    self._start(plan, client)

            context.app.push_screen(
                consent.consent_dialog("Review", sentences, first_request, on_answer)
            )

        context.run_foreground_job(lambda pause: self._prepare(topic, client.model, pause), ask)
        context.status.say("Working out what would be sent…")

    def _prepare(
        self, topic: RetroTopic | None, model: str, pause: Pause
    ) -> tuple[ReviewPlan, list[str], ModelRequest]:
        """Return the review's plan, the sentences that describe it, and its first request."""
        triage = self._context.triage
        topics = [topic] if topic else []
        entries = (
            [entry_state.entry for entry_state in topic.entry_states_on(triage.board)]
            if topic
            else []
        )
        triage.update(entries or None, pause)
        plan = planning.plan_review(triage, topics)
        notices = []
        if topic and not plan.jobs and plan.skipped[SkipReason.REVIEWED]:
            plan = planning.plan_review(triage, topics, again=True)
            notices.append("This was reviewed already.")
        if not plan.jobs:
            raise UserError(
                " ".join(["Nothing is waiting for a review.", *review_words.describe_skipped(plan)])
            )
        sentences = review_words.describe_plan(
            plan, plan.estimate_tokens(pause), self._context.model.budget, model
        )
        return (
            plan,
            notices + self._context.model.with_demo_notice(sentences),
            plan.first_request(pause),
        )

    def _start(self, plan: ReviewPlan, client: ClaudeClient) -> None:
        """Run the plan on a thread, and report the outcome when it ends."""
        context = self._context
        batch = self._batch = ReviewBatch(plan.jobs, client, context.model.budget)

        def report_outcome() -> None:
            tally = batch.tally
            outcome = review_words.describe_outcome(tally)
            causes = [why for _, why in tally.failures[:1] if why != tally.stopped_by]
            context.status.say(" ".join([outcome, *causes]), warn=bool(tally.failures), stays=True)
            context.on_change()

        def run(pause: Pause) -> Iterator[ReviewCounts]:
            return batch.run(context.jobs.throttle.only_when_idle(pause))

        context.jobs.stream(JOB, run, lambda _: self._on_news(), then=report_outcome)
        context.status.say("Reviewing. You can go on working; v stops it.")
        self._on_news()

    async def _offer_to_stop(self, tally: ReviewCounts) -> None:
        def on_answer(key: str) -> None:
            if key == "enter" and self._batch:
                self._batch.stop("you stopped it")

        sentences = (
            f"So far: {review_words.describe_progress(tally)}.",
            "What was answered is kept, and the next review goes on from there.",
        )
        answers = {"enter": "Stop it", "escape": "Let it run"}
        blocks = [[line(sentence)] for sentence in sentences]
        await self._context.open(QuestionDialog("A review is running", blocks, answers, on_answer))
