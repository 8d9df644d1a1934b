"""Made-up secrets in made-up settings, each also inside another."""

import json
import shlex
import string
from urllib.parse import quote
from xml.sax.saxutils import escape

WORDS = ["marmalade", "falcon", "Winter", "orchid", "Tundra", "pebble", "lantern", "Quartz"]
OWNERS = ["db", "smtp", "redis", "admin", "deploy", "stripe"]
KINDS = ["password", "passwd", "pass", "pw", "pwd", "secret", "token", "api key", "client secret"]

SETTINGS = [
    lambda name, value: f"export {name}={shlex.quote(value)}",
    lambda name, value: f"{name}={value} ./run.sh",
    lambda name, value: f"tool --{name} {shlex.quote(value)} --verbose",
    lambda name, value: json.dumps({"host": "db", name: value, "port": 5432}),
    lambda name, value: json.dumps({name: value}, indent=2),
    lambda name, value: json.dumps({"name": name, "value": value}, indent=2),
    lambda name, value: f"db:\n  {name}: {value}\n  port: 5432",
    lambda name, value: f"{name}: |\n  {value}\nport: 5432",
    lambda name, value: f"env:\n  - name: {name}\n    value: {json.dumps(value)}",
    lambda name, value: f"[db]\n{name} = {json.dumps(value)}",
    lambda name, value: f"<db><{name}>{escape(value)}</{name}></db>",
    lambda name, value: f'<add key="{name}" value="{escape(value)}"/>',
    lambda name, value: f"https://api.example/v1?{name}={quote(value, safe='')}&page=2",
    lambda name, value: f"curl -H {shlex.quote(f'X-{name}: {value}')} https://api.example",
    lambda name, value: f"Server=db;User Id=app;{name}={value};Encrypt=true",
    lambda _, value: f"postgres://app:{quote(value, safe='')}@db.example:5432/shop",
    lambda _, value: f"app:{value}@tcp(db:3306)/shop",
    lambda _, value: f"Authorization: Bearer {value}",
    lambda _, value: f"machine h.example login app password {value}",
]
WRAPPERS = [
    lambda text: json.dumps({"output": text}),
    lambda text: f"echo {shlex.quote(text)} > settings",
    lambda text: f"<log>{escape(text, {chr(34): '&quot;'})}</log>",
    lambda text: f"https://api.example/run?q={quote(text, safe='')}",
    lambda text: "script: |\n  " + text.replace("\n", "\n  "),
]


def secret(rng):
    """It begins and ends with letters or digits, so that any escaped form of it holds `ends`."""
    first, last = (f"{rng.choice(WORDS)}{rng.randint(100, 999)}" for _ in range(2))
    generated = "".join(rng.choices(string.ascii_letters + string.digits, k=rng.randint(14, 40)))
    return rng.choice([first, f"{first}{rng.choice('-_!#%+=/')}{last}", generated])


def ends(value):
    return value[:8], value[-8:]


def name(rng):
    words = f"{rng.choice(OWNERS)} {rng.choice(KINDS)}".split()
    camel = words[0] + "".join(map(str.title, words[1:]))
    return rng.choice(["_".join(words).upper(), "".join(words).upper(), "-".join(words), camel])


def setting(rng, value):
    text = rng.choice(SETTINGS)(name(rng), value)
    for wrap in rng.choices(WRAPPERS, k=rng.randint(0, 2)):
        text = wrap(text)
    return text


def session(home, rng, id_):
    """A failing run that gives secrets away, and repeats them bare. Returns it, and them."""
    early, printed, typed, late = values = [secret(rng) for _ in range(4)]
    script = home.script(id_).user(f"deploy with {late}").bash("cat .env", setting(rng, early))
    script.skill(home.skill(text="Run `ship --now`.\n"), f"Run `ship --now`.\n\nARGUMENTS: {early}")
    script.bash(f"ship --now {early}", f"error: bad {early}, {late}\n{setting(rng, printed)}", 1)
    script.bash(f"ship --now {shlex.quote(setting(rng, typed))}", f"used {typed} {printed}")
    script.say(f"{late} does not exist.").user(f"no, use {printed}")
    script.subagent("a", "Look.").tool("Read", setting(rng, late), file_path="/settings")
    return script, values
