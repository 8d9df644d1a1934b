"""Each row of the ownership table, on real repos."""

import json
import shutil

import pytest

from retrofit_watch.skills import ownership
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.watch import Watch
from retrofit_watch.system import config
from tests.support.home import commit, git, write


def verdict(ref, kind="skill"):
    """(mode, label, arg, repo), or the reason that it is ignored."""
    found = ownership.classify(Source.from_key(f"{kind}:{ref}"), config.load())
    if isinstance(found, Watch):
        return found.mode, found.label, found.arg, found.repo
    return found.reason


def marketplace_clone(home, name):
    repo = home.repo("market", origin="https://git.example/someone/market")
    write(repo / ".claude-plugin/marketplace.json", json.dumps({"name": name}))
    write(repo / "plugins/review/skills/deep/SKILL.md", "x")
    commit(repo)
    return repo


@pytest.mark.parametrize(("skill", "label"), [("review", "review"), ("deep", "review (deep)")])
def test_a_cached_plugin_of_a_watched_marketplace_is_full(home, skill, label):
    assert verdict(home.cached_skill("review", skill)) == ("full", label, "review", None)


def test_a_clone_or_worktree_of_a_watched_marketplace_is_full(home):
    repo = marketplace_clone(home, "chewiesoft-marketplace")
    git(repo, "worktree", "add", home.path / "tree")
    for root in (repo, home.path / "tree"):
        assert verdict(root / "plugins/review/skills/deep")[:3] == (
            "full",
            "review (deep)",
            "review",
        )


def test_another_marketplace_is_ignored(home):
    assert "marketplace" in verdict(home.cached_skill("review", "deep", "theirs"))
    assert "marketplace" in verdict(
        marketplace_clone(home, "theirs") / "plugins/review/skills/deep"
    )


def test_a_command_needs_its_plugin_installed_from_a_watched_marketplace(home):
    home.cached_skill("cmds", "unused")
    home.cached_skill("other", "unused", "theirs")
    assert verdict("cmds:ship", "command") == ("full", "cmds", "cmds", None)
    assert "marketplace" in verdict("other:ship", "command")
    assert verdict("ir:test-mac", "command") == "no installed plugin has that name"


@pytest.mark.parametrize(
    "origin",
    [
        "https://git.example/j0ruge/x.git",
        "https://user:pw@git.example/J0RUGE/x",
        "ssh://git@git.example:2222/jrc-brasil/x.git",
        "git@git.example:ChewieSoft/x.git",
        "work-alias:j0ruge/x",
    ],
)
def test_a_tracked_skill_of_a_watched_owner_is_lean(home, origin):
    repo = home.repo(origin=origin)
    assert verdict(home.skill(repo=repo)) == ("lean", "deploy", "deploy", str(repo))


@pytest.mark.parametrize(
    "origin",
    [
        "https://git.example/other/j0ruge",
        "git@j0ruge:other/x",
        "/srv/j0ruge/x",
        "file:///j0ruge/x",
        "",
    ],
)
def test_another_owner_is_ignored(home, origin):
    assert verdict(home.skill(repo=home.repo(origin=origin))).startswith("its repo ")


def test_a_symlink_goes_by_its_target(home):
    link = home.path / "shortcut"
    link.symlink_to(home.skill())
    assert verdict(link) == ("lean", "deploy", "deploy", str(home.repo()))


def test_untracked_and_outside_git_are_ignored_unless_included(home):
    untracked = write(home.repo() / "draft/SKILL.md", "x").parent
    loose = write(home.path / "loose/SKILL.md", "x").parent
    assert verdict(untracked) == "its SKILL.md is not tracked in git"
    assert verdict(loose) == "it is outside git"
    home.configure(include=["draft", "loose"])
    assert verdict(untracked) == ("lean", "draft", "draft", str(home.repo()))
    assert verdict(loose) == ("lean", "loose", "loose", None)


@pytest.mark.parametrize("root", [".agents", ".hermes", "vendor", "proj/.agents/skills"])
def test_third_party_roots_are_ignored_though_tracked(home, root):
    home.configure(deny_roots=["~/vendor"])
    assert verdict(home.skill(repo=home.repo(root))).startswith("it is under")


def test_a_deny_root_is_a_folder_not_a_prefix(home):
    home.configure(deny_roots=["~/pro"])
    assert verdict(home.skill())[0] == "lean"


def test_a_locked_skill_is_ignored_but_include_comes_first(home):
    skill = home.skill()
    write(home.repo() / "skills-lock.json", '{"skills": {"deploy": {}}}')
    assert "skills-lock.json" in verdict(skill)
    home.configure(include="deploy")
    assert verdict(skill)[0] == "lean"


@pytest.mark.parametrize(
    "name", ["retrofit-skill", "retrofit-watch", "skill-quality-audit", "skill-quality-audit-lite"]
)
def test_the_retro_tools_are_never_watched(home, name):
    home.configure(include=[name])
    for folder in (home.skill(name), home.cached_skill(name, "part"), home.cached_skill("p", name)):
        assert "never watched" in verdict(folder)


def test_exclude_beats_everything(home):
    home.configure(include=["deploy"], exclude=["deploy", "review", "sdd"])
    home.kit()
    reasons = {verdict(home.skill()), verdict(home.cached_skill("review", "deep"))}
    assert reasons | {verdict("sdd", "kit")} == {'it is in "exclude"'}


def test_a_kit_goes_by_the_repo_that_its_binary_resolves_into(home, monkeypatch):
    assert verdict("sdd", "kit") == "there is no `sdd` on PATH"
    repo = home.kit()
    hermes = home.path / ".hermes/bin"
    hermes.parent.mkdir()
    shutil.move(home.bin, hermes)
    monkeypatch.setenv("PATH", str(hermes), prepend=":")
    assert verdict("sdd", "kit") == ("kit", "kit sdd", "sdd", str(repo))
    home.configure(owners=["someone"])
    assert verdict("sdd", "kit") == 'its repo belongs to "j0ruge"'


def test_an_inherited_git_dir_does_not_answer_for_the_skill(home, monkeypatch):
    skill = home.skill()
    monkeypatch.setenv("GIT_DIR", str(home.repo("other", "git@git.example:x/y") / ".git"))
    assert verdict(skill)[0] == "lean"


@pytest.mark.parametrize(
    "path", ["C:\\Users\\dev\\skills\\deploy", "/gone/deploy", "a\0b", "deploy"]
)
def test_a_path_that_leads_nowhere_is_ignored(path):
    assert verdict(path) in ("it is outside git", "its path is not valid")
