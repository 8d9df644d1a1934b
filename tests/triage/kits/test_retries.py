"""A retry belongs to its phase."""

import random

import pytest

from retrofit_watch.runs import user_requests
from tests.support.fuzzing import SCALE
from tests.support.kit import GATE, PUBLISHER, retry

RULES = "Remember the rules of this pipeline, which hold for every phase of every mission. " * 30


def retried(home, kit, prompts, quiet=0):
    for number, prompt in enumerate([*prompts, *[None] * quiet]):
        script = kit.phase(f"s{number}", 9000 - 100 * number).say("Shall I push?").exit()
        home.save(script)
        if prompt:
            home.save(retry(script, f"r{number}", prompt).say("Done.").exit())
    return [(e["skill"], e["cause"], e["sessions"]) for e in home.json("patterns", "--json")]


@pytest.mark.parametrize("around", ["", RULES], ids=["short", "long"])
def test_three_alike_are_a_pattern_however_long_and_however_rare(home, kit, around):
    missions = "20261201-retries", "20261214-partial-refunds", "m3"
    prompts = [around + GATE.format(each) for each in missions]
    assert retried(home, kit, prompts, quiet=20) == [("sdd-publisher", "follow_up", 3)]


def test_two_are_not_and_nor_are_three_for_different_reasons(home, kit):
    reasons = "no pr_url", "no pr_url", "the tests are red", "the branch is behind main"
    assert retried(home, kit, [f"{RULES}The gate failed: {each}." for each in reasons]) == []


def test_a_persons_later_prompts_to_an_agent_are_no_retries(home, kit):
    script = kit.phase("a", 9000).say("Done.").user(GATE.format("m1"), entrypoint="cli")
    assert home.json("evidence", home.save(script), "--json")["retries"] == []


def test_its_prompt_is_with_the_phases_entry_and_in_both_digests(home, kit):
    script = kit.crash("a", 9000)
    entry, prompt = (
        home.queue(script),
        f"{RULES[:900]}\n7 The gate failed: no report.\n{RULES[:900]}",
    )
    home.save(retry(script, "b", f"{prompt} TOKEN=ghp_{'a1B2' * 9}").bash("ls").exit())
    assert b"The gate failed: no report." in home.run("evidence", entry).stdout
    digests = {e["session"]: e["digest"] for e in home.json("review", "--dry-run", "--json")}
    assert sorted(digests) == ["a", "b"]
    for digest in digests.values():
        assert "\n  7 The gate failed: no report." in digest
        assert "a1B2" not in digest
    assert " RETRY Remember" in digests["b"]


def test_its_prompt_is_never_exported_but_that_it_was_retried_is(home, kit, start, tmp_path):
    script = kit.crash("a", 9000)
    home.save(script)
    home.save(retry(script, "b", GATE.format("m1")).say("Done.").exit())
    home.run("export", tmp_path / "runs.json")
    exported = (tmp_path / "runs.json").read_text()
    assert ("pr_url" in exported, '"retry_of": "a"' in exported) == (False, True)


def test_any_request_less_a_word_has_the_digest_of_those_words():
    for seed in range(200 * SCALE):
        rng = random.Random(seed)
        words = tuple(rng.choices("abc", k=rng.randint(3, 30)))
        shorter = [words[:at] + words[at + 1 :] for at in range(len(words))]
        whole, *others = user_requests.digest_variants(words)
        assert others == [user_requests.digest_variants(each)[0] for each in shorter]
        assert len({whole, *others}) == len({words, *shorter})


def test_a_pattern_is_named_by_what_the_runner_added_to_its_first_prompt(home, kit):
    for number in range(3):
        script = home.script(f"s{number}").agent("sdd-publisher", RULES, PUBLISHER).say("Done.")
        home.save(retry(script, f"r{number}", f"{RULES}\n\nThe gate failed: no pr_url.").say("Ok."))
    [found] = home.json("patterns", "--json")
    assert found["summary"] == 'Retried with "The gate failed: no pr_url."'


def test_its_entry_leaves_out_what_it_copied(home, kit, start):
    first = kit.crash("a", 9000)
    home.save(first)
    fork = retry(first, "b", GATE.format("m1")).bash("sdd gate pr", "sdd: no remote", 1).exit()
    entry = home.queue(fork)
    assert [each.summary for each in start().update().pending[entry].cards] == ["sdd: no remote"]
