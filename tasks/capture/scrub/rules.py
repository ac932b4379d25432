"""Thrice's own rules: secrets known by where they stand, e-mail addresses and internal hosts."""

import re
from collections.abc import Callable

from .rule import Match, Rule, Span, first_group, text_of
from .values import (
    SECRET_KEYS,
    WORDS,
    is_code,
    is_literal,
    looks_chosen,
    looks_random,
    named_secret,
    value_at,
    whole,
)

NAMES = "pass|pw|psk|secret|token|key|cred|auth|sig|salt|cookie|sess|_pat"
NAME = rf"([\w.-]*(?i:{NAMES})[\w.-]*)"
QUOTE = r"""\\?["'`]"""
ARGS = r"(?:[^\n|;&]|\\\n)*?[ \t]"  # the rest of one shell command, up to a flag
CHUNK = r"""[^\s"'`@]"""
PREFIXES = (
    r"sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|xai-|gsk_|hf_|npm_|pypi-|whsec_|sbp_"
    r"|sb_secret_|dckr_pat_|tskey-|tvly-|r8_|pplx-|lin_api_|ya29\.|GOCSPX-|AIza|SG\.|ATATT|hvs\.|dop_v1_|shpat_"
)
PRIVATE_LABELS = "internal|intranet|intra|corp|lan|local|localdomain|svc|home\\.arpa|ts\\.net"
NOT_DOMAINS = re.compile(
    r"(?i).*@(?:v?\d+\.\d|\dx\.)|.*\.(?:png|jpe?g|svg|webp|[jt]sx?|json|css|md|py|rs|go|txt|ya?ml|lock|service|tgz)$"
    r"|(?:git|hg|no-?reply)@"
)
HOST_LEAD = re.compile(r"(?i)(?://|@|(?:\b(?:ssh|ping|dig|curl|on|at|to)|-h|host|hostname|server)[ =:\"']+)$")
LOGIN_LEAD = re.compile(r"://(?:[^\s/]*[:@])?$|\b(?:ssh|sftp|mosh|ssh-copy-id)(?: +-[A-Za-z]+(?: +[^\s-]\S*)?)* +$")
FAKE = "a1B2c3D4" * 4


def _group_if(test: Callable[[str], object]) -> Callable[[Match], Span | None]:
    def secret(match: Match) -> Span | None:
        span = first_group(match)
        return span if span and test(text_of(match, (span[0], min(span[1], span[0] + 256)))) else None

    return secret


def _argument(match: Match) -> Span | None:
    """The next argument of a command that is known to take a password there."""
    value = value_at(match)
    wanted = is_literal(value.text) and not value.text.startswith("-") and value.text.lower() not in WORDS
    return whole(match, value) if wanted else None


def _assigned(match: Match) -> Span | None:
    name = text_of(match, match.span(1))
    lead = text_of(match, (match.start() - 1, match.start()))
    shell = match[2] == b"=" and (name.isupper() or name.startswith("-") or lead in ("?", "&", ";"))
    if name.lower() == "key" and lead in ("?", "&"):
        name = "api_key" if looks_random(value_at(match).text, 20) else name
    return named_secret(match, name, shell)


def _paired(match: Match) -> Span | None:
    """A name and a value with something other than `=` between them."""
    value = value_at(match)
    if not value.quoted and (value.text.startswith("-") or value.text.lower() in WORDS):
        return None
    return named_secret(match, text_of(match, first_group(match) or match.span()), shell=True)


def _in_call(match: Match) -> Span | None:
    value = value_at(match)
    return _paired(match) if value.quoted and looks_chosen(value.text) else None


def _told(match: Match) -> Span | None:
    """A password in a sentence. An ordinary word counts only in quotes, or where "is" and the end frame it."""
    value, verb = value_at(match), match[1]
    text = value.text
    if not is_literal(text) or text.lower() in WORDS or is_code(value) or len(text) < 4:
        return None
    if value.quoted:
        secret = looks_chosen(text) or bool(verb and not re.search(r"[(_=]", text))
    elif looks_chosen(text) or (verb and text.isdigit()):
        secret = not re.fullmatch(
            r"(?i)(?:sha|md|aes|argon|utf|base|pbkdf|oauth|v)-?[\d.]+\w{0,2}|\d+-?[a-z]+|\w+=.*", text
        )
    else:
        last = re.match(r"[.,]?(?:\s*$|\r?\n)|[.,] ", value.after)
        secret = bool(
            verb and verb.lower() == b"is" and last and re.fullmatch(r"[\w-]{6,}(?<!ed|ng|ly|le|ve|al)", text)
        )
    return whole(match, value) if secret else None


def _generated(match: Match) -> Span | None:
    value = value_at(match)
    secret = is_literal(value.text) and not is_code(value) and looks_random(value.text, 16)
    return whole(match, value) if secret and re.fullmatch(r"[\w+/=.~:-]+", value.text) else None


def _chosen(match: Match) -> Span | None:
    value = value_at(match)
    return whole(match, value) if is_literal(value.text) and looks_chosen(value.text) and not is_code(value) else None


def _email(match: Match) -> Span | None:
    """Not the `user@host` of a URL or an SSH command, nor a package's version."""
    start, end = match.span(1)
    is_login = LOGIN_LEAD.search(text_of(match, (start - 80, start))) or re.match(
        r":[/~]", text_of(match, (end, end + 2))
    )
    return None if is_login or NOT_DOMAINS.match(text_of(match, (start, min(end, start + 256)))) else (start, end)


def _host(match: Match) -> Span | None:
    """Names like `config.local` and `pkg.internal` are also files and code, so those need a sign of being a host."""
    start, end = match.span()
    name, before, after = (text_of(match, span) for span in ((start, end), (start - 20, start), (end, end + 6)))
    if len(name) > 253 or name.endswith("docker.internal") or after.startswith(("(", "_")):
        return None
    if re.search(
        r"\.(?:internal|intranet|intra|corp)\.(?:[a-z0-9-]+\.)+(?:com|net|org|io|dev|cloud|co|[a-z]{2})$", name
    ):
        return None if re.search(r"^(?:com|org|io|net)\.|\.(?:[jt]s|py|rs|go|md|sh|rb)$", name) else (start, end)
    if not re.search(rf"\.(?:{PRIVATE_LABELS})$", name) or re.match(r"(?:com|org|io|net|this|self)\.", name):
        return None
    if HOST_LEAD.search(before) or re.match(r":\d\d", after):
        return start, end
    if before.endswith((".", "/", "_")):
        return None
    is_ambiguous = name.endswith((".local", ".svc", ".internal")) and not name.endswith(".cluster.local")
    return (start, end) if not is_ambiguous or re.search(r"\d|-|\..*\.(?:internal|local)$", name) else None


def _address(match: Match) -> Span | None:
    start, end = match.span()
    around = text_of(match, (start - 1, start)), text_of(match, (end, end + 2))
    is_version = around[0] in (".", "-") or re.match(r"\.\d", around[1])
    is_network = match[0].endswith(b".0")
    return None if is_version or is_network or max(map(int, match[0].split(b"."))) > 255 else (start, end)


def _flag(programs: str, flag: str, sample: str) -> Rule:
    return Rule("password", programs, rf"\b(?:{programs})\b{ARGS}{flag}", _argument, sample)


RULES = [
    Rule(
        "private-key",
        "private key",
        r"(-----BEGIN[ A-Z0-9]*PRIVATE KEY(?: BLOCK)?-----(?:(?:[^-]|-[^-])*-+END[ A-Z0-9]*-----"
        r"|(?:(?:\s|\\[nr])+(?:[A-Za-z0-9+/=]{16,}|[A-Z][\w-]+: \S+))+))",
        _group_if(re.compile(r"[A-Za-z0-9+/]{16}").search),
        f"cat «-----BEGIN {'PRIVATE'} KEY-----\n{FAKE}\n{FAKE}» (cut short)",
    ),
    Rule(
        "api-key",
        PREFIXES,
        rf"(?:\b|\\n)((?:{PREFIXES})[\w-]{{16,}}(?:\.[\w-]{{16,}})*)",
        _group_if(
            lambda text: any(looks_random(part, 14) for part in re.split("[-_.]", text)) or looks_random(text, 30)
        ),
        f"use «xai-{FAKE}», please",
    ),
    Rule(
        "aws-key",
        "akia|asia",
        r"\b((?:AKIA|ASIA)[A-Z0-9]{16}\b(?:[\s,:/]{1,3}[A-Za-z0-9+/]{40})?)",
        _group_if(lambda text: not text.endswith("EXAMPLE")),
        f"«AKIA{FAKE[:16].upper()},{FAKE}{FAKE[:8]}»",
    ),
    Rule(
        "webhook",
        r"hooks|/bot\d",
        r"(?:hooks\.slack\.com/\w+/|discord(?:app)?\.com/api/webhooks/|hooks\.zapier\.com/hooks/|telegram\.org/bot)"
        r"([\w/:-]{20,})",
        sample=f"https://discord.com/api/webhooks/«1234/{FAKE}»",
    ),
    Rule("bot-token", r"\d:aa", r"\b(\d{8,10}:AA[\w-]{30,})", sample=f"the bot is «123456789:AA{FAKE}»"),
    Rule(
        "password",
        r"://\S*@",
        rf"""://[^\s:/"'`]*:({CHUNK}+(?:@[^\s"'`@/]+)*)@""",
        _group_if(lambda text: is_literal(text) and not re.match(r"\d+[/?]", text)),
        "psql postgres://app:«tr0ub@dor»@db.example.com/shop",
    ),
    Rule(
        "token",
        r"://\S*@",
        r"://([\w.~%-]{16,})(?::(?:x-oauth-basic)?)?@",
        _group_if(lambda text: looks_random(text, 16)),
        f"git clone https://«{FAKE}»@example.com/shop.git",
    ),
    Rule("password", r"@tcp\(", rf"\w:({CHUNK}+)@tcp\(", _group_if(is_literal), "app:«tr0ub4dor»@tcp(db:3306)/shop"),
    Rule(
        "token",
        "authorization|bearer",
        rf"(?i)(?:authorization(?:{QUOTE})?\]?[ \t]*[:=,][ \t]*(?:{QUOTE})?(?:[a-z-]+ +)?|\bbearer +)([\w+/=.~:|-]{{8,}})",
        _group_if(lambda text: is_literal(text) and (looks_chosen(text) or looks_random(text, 8))),
        f"curl -H 'Authorization: Basic «{FAKE}==»' localhost",
    ),
    Rule(
        "cookie",
        "cookie",
        rf"""(?i)(?:\bcookie(?:{QUOTE})?:|--cookie)[ \t]*(?:{QUOTE})?[\w.-]+=([^\s;"'`\\]+(?:; ?[\w.-]+=[^\s;"'`\\]*)*)""",
        _group_if(lambda text: is_literal(text) and len(text) >= 8),
        f'curl -H "Cookie: theme=«dark; sid={FAKE}»" localhost',
    ),
    _flag("mysql|mysqldump|mysqladmin|mariadb|mariadb-dump|7z|7za|unrar", r"-p", "mysql -u root -p«tr0ub4dor» shop"),
    _flag("mongo|mongosh|mongodump|mongorestore|mongoexport|mongoimport", r"-p +", "mongosh -u app -p «tr0ub4dor»"),
    _flag("(?:docker|podman|az|oc|cf|registry|skopeo|oras) login", r"-p +", "docker login -u ci -p «tr0ub4dor»"),
    _flag("redis-cli|valkey-cli", r"-a +", "redis-cli -h cache -a «tr0ub4dor» ping"),
    _flag("sqlcmd|bcp|zip|unzip|mosquitto_pub|mosquitto_sub|ipmitool", r"-P *", "sqlcmd -U sa -P '«tr0ub 4dor»'"),
    _flag("ldapsearch|ldapadd|ldapmodify|add-generic-password", r"-w +", "ldapsearch -x -w «tr0ub4dor»"),
    _flag("openssl", r"(?:-pass\w* +pass:|-k +)", "openssl rsa -passin pass:«tr0ub4dor» -in key.pem"),
    _flag("smbclient", r"-U *[\w.\\/-]+%", "smbclient //files/team -U ada%«tr0ub4dor»"),
    _flag("htpasswd", r"-\w*b\w* +\S+ +\S+ +", "htpasswd -bc users ada «tr0ub4dor»"),
    _flag("secret set", r"(?:-b|--body|--value)[ =]+", "gh secret set DEPLOY --body «tr0ub4dor»"),
    Rule("password", "sshpass", r"\bsshpass +-p *", _argument, "sshpass -p «tr0ub4dor» ssh -p 22 build"),
    Rule(
        "password",
        "curl|http",
        rf"""\b(?:curl|https?) (?:{ARGS})?(?:-[a-zA-Z]*u|--user|--proxy-user|-a|--auth)[ =]*"""
        rf"""(?:"[^\s:"]*:([^"\n]+)"|'[^\s:']*:([^'\n]+)'|[^\s:"']*:([^\s"'`]+))""",
        _group_if(lambda text: is_literal(text) and not text.startswith("//")),
        "curl -s -u ada:«tr0ub4dor» localhost",
    ),
    Rule(
        "password",
        r"sudo -s|-stdin|chpasswd|--with-token|secret (?:set|put)",
        r"""\b(?:echo|printf) +(?:-n +|'%s' +)?(?:"([^"\n]+)"|'([^'\n]+)'|([^\s|]+)) *\| *"""
        r"(?:[\w.:/@$-]+ +)*?(?:sudo -S|--password-stdin|--stdin|chpasswd|--with-token|secret (?:set|put))",
        _group_if(is_literal),
        "echo '«tr0ub4dor»' | docker login -u ci --password-stdin",
    ),
    Rule(
        "password",
        "identified|password",
        r"(?i)(?:\bidentified (?:with \w+ )?by|\b(?:with|login|encrypted) password) +'([^'\n]+)'",
        _group_if(is_literal),
        "CREATE USER app IDENTIFIED BY '«tr0ub4dor»';",
    ),
    Rule(
        "secret",
        rf"(?:{NAMES})[\w.-]*[\\\"'`\]*]*[ \t]*[:=?]",
        rf"{NAME}(?:{QUOTE}\]?|\*\*)?((?:: ?(?:str|string|&str) ?=|[ \t]*(?::=|=>|\?=|=|:(?:\*\*)?))[ \t]*)",
        _assigned,
        'export DB_PASSWORD="«tr0ub 4dor»" && ./migrate',
    ),
    Rule(
        "secret",
        rf"-[\w-]*(?:{NAMES})[\w-]* ",
        rf"(?:^|\s)(--?[\w-]*(?i:{NAMES})[\w-]*) +",
        _paired,
        "deploy --db-password «tr0ub4dor» --force",
    ),
    Rule(
        "secret",
        rf"(?:set|setx|env|config) \S*(?:{NAMES})|requirepass|login \S+\s+password",
        rf"(?:\b(?:(?:configure|config) set|git config|setx|setenv|ENV|set -g?x) +\S*?{NAME}"
        rf"|\b(requirepass)|\blogin \S+\s+(password)) +",
        _paired,
        "aws configure set aws_secret_access_key «tr0ub4dor»",
    ),
    Rule(
        "secret",
        rf"(?:{NAMES})[\w.-]*(?:>|\W*value)",
        rf"""<{NAME}>|(?i:name|key)["']?[:=] ?["']?{NAME}["']?,?\s+["']?(?i:value)["']?[:=] ?""",
        _paired,
        "- name: DB_PASSWORD\n  value: «tr0ub4dor»",
    ),
    Rule(
        "secret",
        rf"""(?:{NAMES})[\w.-]*["'],""",
        rf"""\(["']#?{NAME}["'], *""",
        _in_call,
        'os.environ.setdefault("DB_PASSWORD", "«tr0ub4dor»")',
    ),
    Rule(
        "password",
        r"(?:auth=?|login)\(",
        r"""(?i:auth=?|\.login)\(["'][^"'\n]+["'], *["']([^"'\n]+)["']""",
        _group_if(is_literal),
        'requests.get(url, auth=("ada", "«tr0ub4dor»"))',
    ),
    Rule(
        "password",
        r"pass(?:word|phrase|code|wd)? |\bpwd? ",
        r"(?i)\b(?:pass(?:word|phrase|code|wd)|pwd?)(?:(?: (?:for|of|on|to|in)(?: [^\s,;]+){1,5}?)?"
        r" (is|was|to|(?:should|will|must) be)(?: (?:now|still|just|set to))?:?| (?:for|of|on)(?: [^\s,;:]+){1,5}?:)? +",
        _told,
        "the password for the staging box is «tr0ub4dor», by the way",
    ),
    Rule(
        "password",
        r"log ?in|sign in|cred",
        r"(?i)\b(?:(?:log|sign) ?in (?:with|as|using|is)|login:|cred(?:ential)?s(?: are| is|:)?) +[\w.@+-]+(?: / |[/:])",
        _chosen,
        "log in with ada / «tr0ub4dor» and look",
    ),
    Rule(
        "token",
        r"(?:token|key|secret):? ",
        rf"(?i)\b(?:token|secret|(?:{'|'.join(sorted(SECRET_KEYS))}|my|this|new) key)"
        r"(?: (?:for|of)(?: [^\s,;:]+){1,4}?(?: is|:)| is| was)?:?\s+",
        _generated,
        f"my API key is «{FAKE}».",
    ),
    Rule("token", "login|authtoken", r"\w (?:login|(?:add-)?authtoken) +", _generated, f"tracker login «{FAKE}»"),
    Rule(
        "secret",
        "openssl rand|token_hex|token_urlsafe|randombytes|pwgen|genkey|urandom",
        r"(?:openssl rand|token_hex|token_urlsafe|randomBytes|pwgen|wg genkey|/dev/urandom)[^\n]*\n",
        _generated,
        f"$ openssl rand -base64 24\n«{FAKE}»\n$",
    ),
    Rule(
        "email",
        r"\w@[\w-]+\.",
        r"(?:\\[nt])?([A-Za-z0-9][\w.%+-]*@(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,})\b",
        _email,
        "write to «ada@example.com».",
    ),
    Rule(
        "host",
        rf"\w\.(?:{PRIVATE_LABELS})\b",
        rf"\b(?:[A-Za-z0-9][A-Za-z0-9-]*\.)+(?:{PRIVATE_LABELS})\b(?:\.[A-Za-z0-9-]+)*",
        _host,
        "ssh «db1.prod.internal» uptime",
    ),
    Rule(
        "host",
        r"(?:10|172|192)\.\d+\.\d+\.\d",
        r"\b(?:10\.\d{1,3}|172\.(?:1[6-9]|2\d|3[01])|192\.168)\.\d{1,3}\.\d{1,3}\b",
        _address,
        "ping «10.20.30.40»",
    ),
]
