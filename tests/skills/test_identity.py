import json
import shutil

import pytest

from retrofit_watch.skills.identity import SkillIdentifier
from retrofit_watch.skills.source import Source
from tests.support.home import git, write

INSIDE = ".claude/skills/deploy"


def identity(folder):
    return SkillIdentifier().identify(Source.for_skill(str(folder))).id


@pytest.mark.parametrize(
    "origin",
    ["https://ci:pw@git.example/J0ruge/proj", "ssh://git@git.example:22/j0ruge/proj.git/", "local"],
)
def test_a_clone_is_the_same_skill(home, origin):
    skill = home.skill()
    clone = home.repo("ci", str(home.repo()) if origin == "local" else origin)
    assert (
        identity(home.skill(repo=clone))
        == identity(skill)
        == f"repo:git.example/j0ruge/proj/{INSIDE}"
    )


def test_another_repo_or_folder_is_another(home):
    other = home.repo("other", "git@git.example:j0ruge/other")
    nested = write(home.repo() / "web" / INSIDE / "SKILL.md", "x").parent
    assert len({identity(each) for each in (home.skill(), home.skill(repo=other), nested)}) == 3


@pytest.mark.parametrize("origin", ["git@git.example:j0ruge/proj", None])
@pytest.mark.parametrize("tree", ["../tree", ".claude/worktrees/job", ".worktrees/3", "trees/a"])
def test_a_worktree_is_the_same_skill_and_one_inside_the_repo_even_when_gone(home, origin, tree):
    repo = home.repo(origin=origin)
    skill = home.skill()
    git(repo, "worktree", "add", "--detach", tree)
    assert identity(repo / tree / INSIDE) == identity(skill)
    shutil.rmtree(repo / tree)
    assert (identity(repo / tree / INSIDE) == identity(skill)) == (tree != "../tree")


def test_a_link_goes_by_its_target(home):
    (home.path / "link").symlink_to(home.skill())
    assert identity(home.path / "link") == identity(home.skill())


def test_a_plugin_is_one_skill_in_every_version_and_in_its_clone(home):
    cached = home.cached_skill("review", "deep", "mine")
    write(home.path / "clone/.claude-plugin/marketplace.json", json.dumps({"name": "mine"}))
    folders = [
        cached,
        str(cached).replace("1.0.0", "2.0.0"),
        home.path / "clone/plugins/review/skills/deep",
        "C:\\Users\\dev\\.claude\\plugins\\cache\\mine\\review\\abc123\\skills\\deep",
    ]
    assert set(map(identity, folders)) == {"plugin:mine/review/skills/deep"}
    assert identity(home.cached_skill("review", "deep", "theirs")) != identity(cached)
