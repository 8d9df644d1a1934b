"""A call that deals in secrets keeps its names and its error, and loses its values."""

import random
import re

import pytest

from retrofit_watch.text.masking import MASK
from retrofit_watch.text.secrets.by_call import deals_in_secrets
from retrofit_watch.text.withholding import withhold_in_command, withhold_output
from tests.support.fuzzing import HOSTILE_TEXT, SCALE


@pytest.mark.parametrize(
    "command",
    [
        *("printenv DD_API_KEY", "op read op://prod/db/password", "cat config/master.key"),
        *("cd app && grep DB .env.local | cut -d= -f2", 'echo "$GITHUB_TOKEN"', "env | sort"),
        *("gcloud auth print-access-token", "kubectl get secret db -o yaml", "echo x | base64 -d"),
        *('psql -c "select password from users"', "aws ssm get-parameter --with-decryption"),
        *('cat "$TOKEN_FILE"', "cat < config/master.key", "python scripts/get_token.py"),
        *("bash <<EOF\nprintenv A\nEOF", "export -p", 'source .env && echo "$MAILGUN"'),
    ],
)
def test_these_commands_deal_in_secrets(command):
    assert deals_in_secrets(command, is_a_command=True)


@pytest.mark.parametrize(
    "command",
    [
        *("pytest tests/test_token.py", "cat .env.example", "go test ./... | grep -E 'PASS|FAIL'"),
        *('git commit -m "Rotate the secret"', "GITHUB_TOKEN=$A gh pr list", "env A=1 make"),
        *('curl -H "X-Token: $TOKEN" a.example', "deploy --token $API_TOKEN", "echo no password"),
        *("source .env && gh pr view", "ssh -i ~/.ssh/id_rsa web", "compose --env-file .env up"),
        *("cd ~/secret-santa && ls secrets/", "cat > a.md <<EOF\nthe password\nEOF"),
    ],
)
def test_these_only_use_or_mention_one(command):
    assert not deals_in_secrets(command, is_a_command=True)


def test_a_file_does_unless_it_is_code():
    assert deals_in_secrets("/app/secrets/db.txt", is_a_command=False)
    assert not deals_in_secrets("/app/secrets/db.go", is_a_command=False)


@pytest.mark.parametrize(
    ("output", "shown"),
    [
        ("sunshine", "@"),
        ("correct horse battery staple\nPurple Monkey Dishwasher\nSunflower", "@\n@\n@"),
        ('STATUS_PAGE=dragonfly\ndeclare -x A="b c"', "STATUS_PAGE=@\ndeclare -x A=@"),
        ("python3: not found\nECONNREFUSED\nec2-role is not allowed s3:Get in us-east-1", ""),
        ("slack https://hooks.example/t/zq8", "slack @"),
        ("error: no account for tk4m9zq2vw", "error: no account for @"),
        ("     1→DB=sunshine\n     2→RETRIES=3", "     1→DB=@\n     2→RETRIES=3"),
        ('{\n  "value": "sun shine",\n}', '{\n  "value": @,\n}'),
        ("db     sunshine\nc3Vuc2hpbmU=", "db     @\n@"),
        ("Made a login with sun5hine in it", "Made a login with @ in it"),
        ("cat: config/master.key: No such file or directory", ""),
        ("Error: Forbidden\nopen /etc/a1.yml:12: gave E403 at 10:32:07", ""),
    ],
)
def test_what_is_left_of_an_output(output, shown):
    assert withhold_output(output, "")[0] == (shown.replace("@", MASK) or output)


def test_a_failed_call_keeps_its_error_however_short():
    output = "Exit code 1\nsunshine\npermission denied\nUnauthorized"
    assert withhold_output(output, "")[0] == output.replace("sunshine", MASK)


@pytest.mark.parametrize(
    "command",
    [
        *("cat > .env <<EOF\nMAILGUN={}\nEOF", 'echo "MAILGUN={}" >> .env'),
        *("echo {} > config/master.key", "echo -n {} | gh secret set DEPLOY"),
    ],
)
def test_what_a_command_writes_to_a_secret_place_is_withheld(command):
    assert withhold_in_command(command.format("sunshine"))[0] == command.format(MASK)
    other = re.sub(r"\.env|master\.key|secret", "notes", command).format("sunshine")
    assert withhold_in_command(other)[0] == other


def test_only_a_value_that_is_no_name_is_hidden_elsewhere():
    assert withhold_output("A=us-east-1\nB=app_v2_dev\nC=tk4m9zq2vw", "")[1] == ["tk4m9zq2vw"]


def test_any_output_keeps_its_lines_and_loses_a_lone_value():
    for seed in range(300 * SCALE):
        rng = random.Random(seed)
        before, after = (" ".join(rng.choices(HOSTILE_TEXT, k=3)) for _ in range(2))
        shown, _ = withhold_output(f"{before}\nsunshine\n{after}", "")
        assert "sunshine" not in shown, seed
        assert withhold_output(shown, "")[0].count("\n") == shown.count("\n"), seed


def test_a_dollar_sign_starts_a_variable_only_in_a_command():
    assert withhold_output("DB=$unshine", "")[0] == f"DB={MASK}"
    assert withhold_in_command('echo "DB=$DB" >> .env')[0] == 'echo "DB=$DB" >> .env'
