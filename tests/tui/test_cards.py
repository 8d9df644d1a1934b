"""That the complaint stays in sight, whatever surrounds it."""

from tests.support import stories
from tests.support.model import ADVICE, MERGED, SUMMARY, Model, finding, misled
from tests.tui.driving import opened


def test_deep_paths_and_dumps_of_data_make_room_for_the_error(home):
    error = "ls: /home/dev/work/shop/docs/plan.md: No such file"
    script = home.failing().bash("forge sync", f"{'{data}' * 40}\nsyncing\n{error}", 1)
    home.queue(script)
    with opened() as user:
        assert error in user.detail
        assert "syncing" in user.detail
        assert "{data}" not in user.detail
        user.press("2", "f")
        notes = [user.main.patterns.row(key).note for key in user.keys]
        assert "ls: …/docs/plan.md: No such file" in notes


def test_a_card_leads_with_its_lesson(home):
    home.skill(text=stories.STEP)
    home.queue(stories.stale(home, "s1", 9000))
    with opened() as user:
        assert [each for each in user.detail.split("\n") if each][:10] == [
            "`scripts/deploy.sh` does not exist.",
            "New: 1 of 1 run failed",
            "The skill says  SKILL.md:7",
            "  Run `./scripts/deploy.sh --env <name>`.",
            "What to change  p shows the diff",
            "  Use `./ops/deploy.sh` instead of `./scripts/deploy.sh`. "
            "That passed in 1 of 1 run that failed.",
            "What happened  line 6 (enter)",
            "  $ ./scripts/deploy.sh --env qa",
            f"  {stories.MISSING}",
            "What worked  1 call later",
        ]


def test_a_finding_is_marked_as_the_models_and_shows_what_came_of_the_call(home):
    Model(home).answers(finding(quote="gh pr view"))
    home.save(misled(home))
    home.run("review", "--yes")
    with opened() as user:
        user.press("2")
        assert user.detail.startswith(f"{SUMMARY} (says the model)")
        assert f"  $ gh pr view\n  {MERGED}\n" in user.detail
        assert f"What to change  says the model\n  {ADVICE}" in user.detail


def test_a_long_call_makes_room_for_what_to_change(home):
    script = misled(home).bash(f"cd {'a/' * 60} && gh pr view --json url && ls {'b/' * 60}", "{}")
    home.save(script)
    Model(home).answers(finding(event="8", quote="gh pr view --json url"))
    home.json("review", "--yes", "--json")
    with opened() as user:
        user.press("2")
        assert "$ … gh pr view --json url …\n" in user.detail and "a/a" not in user.detail
