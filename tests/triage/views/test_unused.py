"""What was offered and never ran, and how the runs of the rest began."""

from tests.support.home import write
from tests.support.kit import PLAN, Kit
from tests.support.stories import NOW


def unused(home, *flags):
    found = home.json("skills", "--unused", "--json", *flags)
    return [(each["name"], each["offered"], each["listing_chars"]) for each in found]


def test_only_the_users_own_that_never_loaded(home):
    used = home.skill("deploy")
    home.skill("idle"), home.skill("rare")
    write(home.cfg / "skills/pdf/SKILL.md", "Not the user's.")
    offers = {"idle": "Never needed", "deploy": "Deploys", "pdf": "Reads", "init": "Built in"}
    home.save(home.script("a", NOW - 9 * 86400).offer(**offers, rare="x").user("go").skill(used))
    home.save(home.script("b").offer(**offers).user("hello").say("Hello."))
    assert unused(home) == [("idle", 2, len("- idle: Never needed\n")), ("rare", 1, 9)]
    assert [each[:2] for each in unused(home, "--since", "2d")] == [("idle", 1), ("deploy", 1)]
    assert home.run("skills", "--unused").stdout.decode().split("\n")[1].split()[:2] == [
        "idle",
        "2",
    ]


def test_typed_headless_or_chosen(home):
    folder = home.skill()
    home.save(home.script("a", entrypoint="cli").typed("deploy").instructions(folder))
    home.save(home.script("night").typed("deploy").instructions(folder))
    for session in "bc":
        home.save(home.script(session).user("ship it").skill(folder))
    [found] = home.json("skills", "deploy", "--json")
    assert (found["typed"], found["headless"], found["chosen"]) == (1, 1, 2)
    assert (
        b"1 typed by you, 1 headless, 2 chosen by the model" in home.run("skills", "deploy").stdout
    )


def test_a_copy_of_a_kits_command_is_unused_until_it_runs(home):
    Kit(home).install(home.repo())
    script = home.script().offer(**{"sdd-plan": "Plans a mission"})
    home.save(script.user("hello").say("Hello."))
    assert [each[0] for each in unused(home)] == ["sdd-plan"]
    home.save(script.command("sdd-plan", PLAN.replace("$ARGUMENTS", "m1"), "m1").bash("ls"))
    assert unused(home) == []
