"""Says what is wrong at the place where the kernel stopped reading."""

import re

from dnfcount.model.formula import MAX_VARIABLES

_OTHER_FORMATS = {
    b"PK\x03\x04": "a zip archive or spreadsheet",
    b"\x28\xb5\x2f\xfd": "a zstd archive",
    b"{\\rtf": "rich text",
}

# How each format tends to begin. This words a refusal, and never picks a reader.
_BEGINNINGS = {
    rb"\s*<": "a SCRAM report needs --from scram",
    rb"\s*(\[|\{\s*\")": "JSON lists need --from json",
    rb"\s*\.[a-z]+\s": "a PLA needs --from pla",
    rb"(?i).*([&|]|\s(and|or)\s)": "a Boolean expression needs --from expression",
    rb".*[,;]": "a table needs --from table, and a list of names on each line --from sets",
    rb"": "a list of names on each line needs --from sets",
}
_COMMENTS = rb"(?i)(?:\s*+(?:#|c\s)[^\r\n]*+)*+\s*+"
_DIMACS = rb"(?i)[-+1-9][-+\d \t]*\s0(\s|#|$)|w\s+-?\d|p\s+w?[cd]nf|%|$"


def rest_of_line(text: bytes, start: int) -> bytes:
    match = re.compile(rb"[^\r\n]*").match(text, start)
    return match[0] if match else b""


def quoted(raw: bytes) -> str:
    """Input text for a message: short, and with anything invisible or look-alike spelled out."""
    return ascii(raw[:40].decode(errors="replace")) + ("..." if len(raw) > 40 else "")


def not_text(line: bytes) -> str | None:
    """What kind of data the line is, if it is no plain text."""
    for magic, kind in _OTHER_FORMATS.items():
        if line.startswith(magic):
            return f"found {kind}, give plain text such as CSV, or that in gzip, bzip2 or xz"
    if line.startswith((b"\xff\xfe", b"\xfe\xff")) or re.match(rb"\0?([ -~]\0){2}", line):
        return "found UTF-16 text (PowerShell's > writes it), save the file as UTF-8"
    if re.match(rb"\S*?\x1b\[", line):
        return "found a terminal colour code, write the file without colours"
    if re.match(rb"\S*?[\0-\x08\x0e-\x1f]", line):
        return f"found binary data or UTF-16 text ({quoted(line[:8])}), give plain UTF-8 text"
    return None


def other_format(text: bytes) -> str | None:
    """Advice on the format to name, if the text does not begin as DIMACS does."""
    text = text[: 1 << 16].rstrip(b"\0")
    comments = re.match(_COMMENTS, re.sub(rb"(?im)^c$", b"#", text))
    line = rest_of_line(text, comments.end() if comments else 0)[:1000]
    if re.match(_DIMACS, line) or not_text(line):
        return None
    return next(advice for start, advice in _BEGINNINGS.items() if re.match(start, line))


def explain(line: bytes, declared: int | None) -> str:
    """`line` runs from the fault to the line's end; `declared` is the header's variable count."""
    if kind := not_text(line):
        return kind
    token = line.split(maxsplit=1)[0].partition(b"#")[0]
    if token.startswith(b"\xef\xbb\xbf"):
        return "found a byte-order mark inside the text, give one formula a file"
    if token.lower() == b"p":
        return "found a second or misplaced header, give one formula a file, header first"
    if token.lower() in (b"w", b"c"):
        form = "w LITERAL PROBABILITY" if token.lower() == b"w" else "c p weight LITERAL WEIGHT 0"
        return f"found the weight {quoted(line)}, write `{form}` on a line of its own"
    if re.fullmatch(rb"[+-]?0\d+", token):
        return f"found {quoted(token)}, and a literal has no leading zero: write it like 3 or -7"
    if re.fullmatch(rb"[+-]?[1-9]\d*", token):
        return past_the_last(quoted(token.lstrip(b"+-")).strip("'"), declared)
    return f"found {quoted(token)} where a literal belongs, write whole numbers like 3 or -7"


def past_the_last(variable: object, declared: int | None) -> str:
    if declared is None:
        return f"variable {variable} is past the limit of {MAX_VARIABLES:,}, renumber the variables"
    return f"variable {variable} is past the {declared} that the header declares, correct either"
