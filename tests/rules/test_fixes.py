"""A later call with the same aim and changed arguments."""

import pytest


@pytest.mark.parametrize(
    ("failed", "error", "later", "is_fix"),
    [
        ("migrate --auto", "unknown flag: --auto", "migrate --yes", True),
        ("tool push --env a", "boom", "tool push --target a", True),
        ("tool psuh --env a", "unknown command psuh", "tool push --env a", True),
        ("npm run build", "boom", "pnpm run build", True),
        ("migrate --auto", "unknown flag: --auto", "migrate --help", False),
        ("tool push --env a", "boom", "tool clean --env a", False),
        ("migrate --auto", "boom", "git status", False),
    ],
)
def test_a_probable_fix(points, loaded, failed, error, later, is_fix):
    [point] = points(loaded().bash(failed, error, 1).bash("ls").bash(later, "ok"))
    assert (point.fix and point.fix.input) == (later if is_fix else None)
    assert point.fix is None or point.fix.is_probable


def test_a_call_that_failed_too_is_no_fix(points, loaded):
    script = loaded().bash("migrate --auto", "boom", 1).bash("migrate --now | cat", "error: no")
    assert points(script.bash("migrate --yes"))[0].fix.input == "migrate --yes"


@pytest.mark.parametrize("is_corrected", [True, False])
@pytest.mark.parametrize("client", ["sqlite3 data/app.db", "psql shop -c"])
def test_a_look_at_the_schema_is_not_the_fix_of_a_query(points, loaded, client, is_corrected):
    query = client + ' "SELECT id, {} FROM chats WHERE is_group = 1 ORDER BY id"'
    script = loaded().bash(query.format("title"), "Error: no such column: title", 1)
    script.bash(f'{client} ".schema chats"', "CREATE TABLE chats (id, name, is_group)")
    [card] = points(script.bash(query.format("name"), "1|a") if is_corrected else script)
    assert (card.fix and card.fix.input) == (query.format("name") if is_corrected else None)


def test_the_likest_call_is_the_fix_and_not_the_first(points, loaded):
    query = 'sqlite3 a.db "SELECT {}"'
    script = loaded().bash(query.format("name FROM users"), "Error: no such column: name", 1)
    script.bash(query.format("* FROM pragma_table_info('users')"), "0|login")
    [card] = points(script.bash(query.format("login FROM users"), "kim"))
    assert card.fix.input == query.format("login FROM users")


@pytest.mark.parametrize(
    ("later", "is_the_fix"),
    [('bash "{}/x.sh"', True), ("bash '{}'/x.sh", True), ('ls "{}"', False)],
)
def test_quoting_a_folder_with_a_space_is_a_fix(home, points, later, is_the_fix):
    folder = home.path / "My Skills/deploy"
    failed = f"bash {folder}/x.sh"
    script = home.script().skill(folder, f"Run `{failed}`.")
    script.bash(failed, f"bash: {home.path}/My: No such file or directory", 127)
    [card] = points(script.bash(later.format(folder), "ok"))
    assert (card.blame.text, card.was_reworded) == (f"Run `{failed}`.", is_the_fix)
