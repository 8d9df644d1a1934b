"""Made-up secrets are put together at run time, so that no scanner takes this file for a leak."""

import base64
import json
import random
import re
import string

import pytest

from retrofit_watch.text.masking import MASK, clean, mask, safe, safe_session_text
from retrofit_watch.text.secrets import by_place
from tests.support.fuzzing import HOSTILE_TEXT, SCALE

BODY = "Zq81xKp4Vn7Ty2Lm9Rb3"
KEY_BLOCK = "-----BEGIN OPENSSH {0} KEY-----\n{1}\n-----END OPENSSH {0} KEY-----".format(
    "PRIVATE", "{}"
)
PLACES = [
    *(
        "curl -sSu admin:{} x",
        "http -a me:{} x",
        "7z a -p{} a.7z",
        "zip -P {} a.zip",
        "sshpass -p {} ssh x",
    ),
    *(
        "helm registry login r \\\n  -u ci \\\n  -p \\\n  {}",
        "twine upload -u a -p {}",
        "ldapsearch -x -w {}",
    ),
    *(
        "ssh-keygen -N '{}'",
        "openssl rsa -passin pass:{}",
        "smbclient //h/s -U me%{}",
        "lftp -u me,{} h",
    ),
    *(
        "sqlplus app/{}@db",
        "htpasswd -b file me {}",
        "htpasswd -nb me {}",
        "rabbitmqctl add_user me {}",
    ),
    *(
        "gh secret set A --body {}",
        "ConvertTo-SecureString '{}' -AsPlainText",
        "keytool -storepass {}",
    ),
    *(
        "echo {} | docker login --password-stdin",
        "echo '{}' | sudo -S ls",
        "redis-server --requirepass {}",
    ),
    *("machine h login me password {}", "<password>{}</password>", "define('DB_PASSWORD', '{}');"),
    *(
        '{{"name": "API_TOKEN", "value": "{}"}}',
        "ENV DB_PASSWORD {}",
        "aws configure set aws_secret_access_key {}",
    ),
    *('password: str = "{}"', "db_password_staging: {}", "Server=x;Pwd={};", "PASSWORD ?= {}"),
    *(
        "https://hooks.slack.com/services/T0/B0/{}",
        "https://{}aaaaaaaaaaaaaaaa@git.example/a",
        "sent Basic {}00000=",
    ),
    *("Authorization: Bearer {}", "curl -H 'authorization: token {}' x", "sent Bearer {}"),
    *('{{"Authorization": "Basic {}"}}', "curl -u admin:{} https://a.example", "mysql -u r -p{}"),
    *(
        "https://user:{}@db.example/x",
        "redis://:{}@cache",
        "https://a.example/?access_token={}&b=1",
    ),
    *(
        "export API_KEY={}",
        "DB_PASSWORD='a b {}'",
        'AWS_SECRET_ACCESS_KEY = "{}"',
        "PGPASSWORD={} psql",
    ),
    *('{{"client_secret": "{}"}}', '{{\\"apiKey\\":\\"{}\\"}}', "password: {}", "X-Api-Key: {}"),
    *("docker login -u ci -p {}", "curl x \\\n  -u admin:{}", "aws --secret-key {}"),
    *("redis-cli -a {} ping", "sqlcmd -U sa -P {}", "mongosh -u a -p '{}'", "x --password \\\n {}"),
    *("DB_PASSWORD_STAGING={}", 'password      = "{}"', "os.environ['DB_PASSWORD'] = '{}'"),
    *("ALTER ROLE app PASSWORD '{}';", "IDENTIFIED BY '{}'", "smtp://me@a.example:{}@host"),
    "- name: DB_PASSWORD\n  value: {}",
    *("DB_PW={}", "DBPASS={}", "SSHPASS={}", "rootpw: {}", "app:{}@tcp(db:3306)/shop"),
    *(
        "password: |\n  {}",
        "password: >-\n    a\n    {}",
        '"secret":\n  "{}"',
        "the password is {}",
    ),
    *("https://maps.example/v1?key={}", "curl -b 'sid={}'", '["--password", "{}"]'),
    *('{{"value": "{}", "name": "DB_PASSWORD"}}', '<add key="DbPassword" value="{}"/>'),
    *("<name>db.password</name>\n<value>{}</value>", "<secret><![CDATA[{}]]></secret>"),
    *('<entry key="password">{}</entry>', 'token = """\n{}\n"""', "**Password:** {}"),
    *('echo "machine h login me password {}" > ~/.netrc', "PASSWORD=a&b;{}"),
    json.dumps({"env": json.dumps({"name": "DB_PASSWORD", "value": "{}"})})
    .replace("{", "{{")
    .replace("}", "}}")
    .replace("{{}}", "{}"),
    *("\n   1→password: |\n   2→  {}", "\n1\t- name: DB_PASSWORD\n2\t  value: {}"),
    *("\n+  password: |\n+    {}", "\na.yml:1:- name: DB_PASSWORD\na.yml-2-  value: {}"),
    *("['mysql', '-uroot', '-p{}']", '"password": ["{}"]', "jdbc:oracle:thin:me/{}@db"),
    *("ParameterKey=DBPassword,ParameterValue={}", "put --name /db/password --value {}"),
    *("tool --password {}", "tool --token={}", "Cookie: session={}", "SENHA={}", KEY_BLOCK),
    *("./.env:3:MAILGUN={}", "keyPassword '{}'", "Pwd=a({})77;"),
]
PREFIXES = [
    "sk-ant-api03-",
    "sk-",
    "sk_live_",
    "ghp_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "npm_",
    "AIza",
]

FORMS = [
    *(prefix + BODY for prefix in PREFIXES),
    *(each.format("9f86d081" * 4) for each in ("SK{}", "shop_live_{}", "key-{}", "{}-us12")),
    "AKIA" + BODY[:16].upper(),
    ".".join(["eyJ" + BODY, BODY, BODY]),
    BODY + BODY[::-1],
    base64.b64encode(random.Random(1).randbytes(48)).decode(),
]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("secret", ["hunter2", BODY])
def test_a_secret_is_known_by_its_place(place, secret):
    masked = mask(f"before {place.format(secret)}\nafter")
    assert secret not in masked
    assert masked.startswith("before ")
    assert masked.endswith("\nafter")


@pytest.mark.parametrize("secret", ["marmalade7", "Blue-Falcon-Rides"])
@pytest.mark.parametrize(
    "place",
    [
        "the admin password for staging is {}, so keep it",
        "const password = process.env.DB_PASSWORD || '{}';",
        'variable "db_password" {{\n  type = string\n  default = "{}"\n}}',
        "| password | {} |",
        "echo -n '{}' | gcloud secrets create db",
    ],
)
def test_a_chosen_password_is_known_by_its_neighbours(place, secret):
    assert secret not in mask(place.format(secret))
    assert secret in mask(re.sub("(?i)password|secret", "colour", place).format(secret))


@pytest.mark.parametrize("secret", ["MapleOak42!", "P@ssw0rd", "winter2024!", "Blue-Falcon-58"])
@pytest.mark.parametrize("place", ["get(u, auth=('admin', '{}'))", "try {} then", "a\t{}\tb"])
def test_a_password_is_known_by_its_shape_alone(place, secret):
    assert mask(place.format(secret)) == place.format(MASK)


@pytest.mark.parametrize(
    "place",
    [
        "define( 'DB_PASSWORD', '{}' );",
        'props.put("db.password", "{}");',
        'headers = [["X-Api-Key", "{}"]]',
        'Smtp {{ pass: Some("{}") }}',
        "dokku config:set app API_TOKEN {}",
        "user,password,role\nada,{},admin",
        "     1→id;Password\n     2→7;{}",
        " name | api_token \n------+-----------\n ada  | {}\n(1 row)",
        "USER   PASSWORD   AGE\nada    {}   3d",
        "INSERT INTO users (name, password)\nVALUES ('Lovelace, Ada', '{}');",
        "INSERT INTO users (name,password) VALUES\n('al','x'),\n('bob','{}');",
        "COPY users (id, password) FROM stdin;\n1\t{}",
    ],
)
def test_a_value_is_known_by_a_name_before_or_above_it(place):
    assert mask(place.format("x7x7x7x")) == place.format(MASK)
    other = re.sub("(?i)password|pass|token|key", "colour", place).format("x7x7x7x")
    assert mask(other) == other


UUID, HEX = "9ad3d8b9-a4ee-4145-81d4-b7c1d2e3f4a5", "9f86d081" + "884c7d65" * 3


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (f"https://a.example/w?q=Rio&appid={HEX}", "https://a.example/w?q=Rio&appid=9f86d081…"),
        (f"bad object {HEX.upper()}", "bad object 9F86D081…"),
        (f"no app {UUID}.", "no app 9ad3d8b9…."),
        (f"curl https://a.example/{UUID}/fail", "curl https://a.example/9ad3d8b9…/fail"),
        (f"POST /hooks/{UUID} $BASE/{UUID}", "POST /hooks/9ad3d8b9… $BASE/9ad3d8b9…"),
        (f'"id\\n{UUID}"', '"id\\n9ad3d8b9…"'),
        (f"curl ping.example/{UUID}", "curl ping.example/9ad3d8b9…"),
        (f"cat /tmp/runs/{UUID} {UUID}.jsonl C:\\a\\{UUID} {HEX[:19]}", ""),
    ],
)
def test_a_sessions_long_ids_are_shortened_except_a_uuid_in_a_path(text, shown):
    assert safe_session_text(text, 1000) == (shown or text)
    assert mask(text) == text


def test_a_block_of_a_numbered_file_keeps_its_numbers():
    text = "     3→  password: |\n     4→    {}\n     5→  host: db"
    assert mask(text.format("hunter2")) == text.format(MASK)


@pytest.mark.parametrize("shape", by_place.PLACES, ids=lambda each: each.words[:30])
def test_every_shape_has_an_example_above(shape):
    examples = [place.format("hunter2") for place in PLACES] + FORMS
    fitting = [each for each in examples if re.search(shape.pattern, each, re.IGNORECASE)]
    assert fitting
    assert all(any(word in each.lower() for word in shape.words.split()) for each in fitting)


@pytest.mark.parametrize("secret", FORMS)
def test_a_secret_is_known_by_its_form(secret):
    assert mask(f"got ({secret}) back") == f"got ({MASK}) back"


@pytest.mark.parametrize(
    "text",
    [
        "commit 344d00e3a1b2c3d4e5f60718293a4b5c6d7e8f90, sha256:" + "9f86d081" * 8,
        "/home/dev/.claude/projects/-home-dev-proj/880d33f3-24bb-485a-9fd5-cd7b2b8ae7f8.jsonl",
        "/Users/dev/projects/irrlicht/.claude/worktrees/109/core/bin/irrlichd",
        "/tmp/pytest-of-dev/pytest-12/popen-gw0/test_x_1_0/home/subagents/agent-a9df09b50d5f3ad98.jsonl",
        "src/main/java/com/acme/OAuth2AuthorizationServerConfigurationV2.java",
        "TestSessionDetector_PID0_ReadyNoPidFastDelete test_it_handles_utf8_and_base64_in_v2_api",
        'curl -H "Authorization: Bearer $API_TOKEN" TOKEN=${TOKEN} --token <token>',
        "error: invalid token: expired at noon; Unexpected token: '}'",
        "--- PASS: TestA; max_tokens=4096; author: dev; key=value; PWD=/work",
        "ssh://git@git.example:22/a/b http://localhost:8080/@scope/x task-runner-for-everything",
        "ls: cannot access 'config/credentials': No such file; PASSWORD_FILE=/run/db",
        "test auth::tests::rejects_expired ... FAILED; mysql -P 3306; login && mkdir -p out",
        "mkdir -p out && ssh -p 2222 host && docker run -p 80:80 x && sshpass -e ssh -p 22 h",
        "cat: config/credentials: No such file; password_min_length=8; def f(token: str, a)",
        "pip install sk-learn-intelex-tools; 7z l a.7z; zip -r a.zip b; curl -u $USER:$PASS x",
        "The tests pass: `make test`; prompt --pwd /work",
        "GET /api/job-runs/9ad3d8b9-a4ee-4145-81d4-b7c1d2e3f4a5",
        'npm error Missing script: test:auth:unit; Missing script: "test:token:e2e"',
        "PASS=12 FAIL=3; pass=1200 fail=0; tokens=150000; TOKEN_COUNT=12345678",
        "v20.11.0-rc1 x86_64-linux-gnu claude-3-5-sonnet-20241022 2026-01-09T06:50:43Z ES256",
        '{"id": "PRRT_kwDOQyo98M6iFPJs", "request_id": "xK9mQ2vL7pRt"}',
        "PROJ-1234 api-7d9f8b6c5-x2k4p",
        "--- FAIL: TestK8sE2E; date +%Y%m%d-%H%M%S; b.readUInt32BE(16); OAuth2Client i18next",
        "const token = getToken(); password = os.environ['X']; secret: config.secret,",
        "password: must be 8 characters; key: user; auth: oauth2; src/password.ts:12:3",
        "bash: DB_PASSWORD: unbound variable; denied (using password: YES); read password: EOF",
        'password: Field required\n{"password": ["This field is required."]}\nid-token: write',
        '"jsonwebtoken": "^9.0.2", connect(password=db_password), Bearer realm="api", token="</s>"',
        "the token is base64, by python3 and argon2; the login needs postgres15/bin; X-Auth-Token",
        "the bearer token is missing; basic authentication failed",
        "git log v2.1.1..HEAD; git diff v10.20.3...origin/HEAD; Authorization: required",
        "left-pad@1.3.0 Object@1b6d3586 Outer$1 acme/Shop#123 maxLanes*2 Name%20Here1",
        "fields = ['password', 'password_hash', 'email']; GITHUB_TOKEN environment variable",
        "name,password_policy,tokens\nada,strict,1200",
        "| Secret | Use |\n|---|---|\n| NPM_TOKEN | to publish it |",
        "Can't locate revision identified by 'a93f1c07be52'",
    ],
)
def test_hashes_ids_paths_and_prose_stay_readable(text):
    assert mask(text) == text


def test_masking_comes_before_clipping_and_after_cleaning():
    token = "ghp_" + BODY
    for padding in range(60):
        assert BODY[:6] not in safe(f"{'x' * padding} {token} {'y ' * 100}", 100)
    assert safe(f"ghp_{BODY[:8]}\x1b[0m{BODY[8:]}", 100) == MASK
    assert BODY[:6] not in safe(f"a {'TOKEN=' + BODY * 20_000} b", 100)


def test_terminal_codes_go_and_the_text_stays():
    assert (
        clean("\x1b[1;31ma\x1b]0;title\x07b\x1b]8;;x\x1b\\c\r\nd\re\0\x07\u202ef\t")
        == "abc\nd\nef\t"
    )


def test_every_place_that_evidence_shows_is_masked(home):
    secret = "ghp_" + BODY
    script = home.script().skill(home.skill(), f"Run `./go.sh {secret}`.")
    script.bash(f"./go.sh {secret}", f"error: bad {secret}", 1).bash(f"./go.sh {secret} -v")
    script.tool("Fetch", error="no", headers={"note": f"a\n{secret}", "password": "hunter2"})
    home.stop(script.say(f"{secret} does not exist").user(f"no, use {secret}"))
    for flags in ([], ["--json"]):
        output = home.run("evidence", home.transcript(script), *flags).stdout.decode()
        assert output.count(MASK) >= 9
        assert BODY not in output
        assert "hunter2" not in output


def test_random_keys_in_random_surroundings():
    alphabet = string.ascii_letters + string.digits
    surroundings = [*HOSTILE_TEXT, "error", "a=b", "/usr/bin", "'", '"', "\n", "{", "token", "://"]
    bare_keys_missed, trials = 0, 1000 * SCALE
    for seed in range(trials):
        rng = random.Random(seed)
        key = "".join(rng.choices(alphabet, k=rng.randint(32, 64)))
        placed = rng.choice([*PLACES, *(prefix + "{}" for prefix in PREFIXES)]).format(key)
        before, after = (" ".join(rng.choices(surroundings, k=3)) for _ in range(2))
        masked = safe(f"{before}\n{placed} {after}", 10_000)
        assert key[8:20] not in masked, (seed, masked)
        assert masked.replace("\n", "").replace("\t", "").isprintable(), seed
        assert json.dumps(masked, ensure_ascii=False).encode()
        bare_keys_missed += key in mask(key)
    print(f"\nbare random keys missed: {bare_keys_missed} of {trials}")
    assert bare_keys_missed < trials / 100


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Authorization: Bearer letmein", "Authorization: Bearer @"),
        ("Authorization: token sunshine", "Authorization: token @"),
        ("Authorization: required", ""),
        ("Authorization: missing header", ""),
        ("Zq81xKp4Vn7..Ty2Lm9Rb3Zq81x", "@"),
        ("git log a93f1c07..origin/feature/Login2^", ""),
        ("CREATE USER a\n  identified by 'sunshine'", "CREATE USER a\n  identified by '@'"),
        ("sql: IDENTIFIED BY 'sunshine'", "sql: IDENTIFIED BY '@'"),
        ("no row identified by 'sunshine'", ""),
    ],
)
def test_an_exception_for_plain_text_spares_no_secret(text, shown):
    assert mask(text) == (shown.replace("@", MASK) or text)
