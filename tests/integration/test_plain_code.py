"""Keeps a few dense idioms out of the product. It reads the text, and relies on clang-format's spacing."""

import re

import pytest

from support.server import ROOT

NOT_CODE = re.compile(
    r"""//[^\n]* | /\*.*?\*/ | ^\#(?:\\\n|[^\n])* | R"(\w*)\(.*?\)\1" | "(?:\\.|[^"\\])*" | (?<!\w)'(?:\\.|[^'\\])+'""",
    re.S | re.M | re.X,
)
TEMPLATE_ARGUMENTS = re.compile(r"(?:(?<=\w)|(?<=template ))<(?![<=])[^<>;]*>")
# Where a statement starts: after a block, a label or the head of a control statement.
STATEMENT_START = re.compile(
    r"\{\s*\}(?=\s+[\w(+*\[-])|\b(?:if|if constexpr|for|while) \(\s*\)|\belse\b|\b(?:case [\w: ]*[\w ]|default):(?!:)"
)
DECLARATION = re.compile(r"\s*(?!return\b)(?:\[\s*\]\s*)?[\w:]+\s*[&*]*\s+[\w*\[]")
USES_THE_VALUE = re.compile(r"\b(?:return|throw)\b|[^=!<>]=(?!=)|<<=|>>=")
# For these a boolean is the data, not a choice of behaviour; or else the function is a library's.
TAKES_A_BOOLEAN = re.compile(
    r"while|exchange|store|value_or|optional|boolean|set|emplace|mi_collect|non_blocking|reuse_address|v6_only"
)


def blank(text):
    return re.sub(r"[^\n]", " ", text)


def groups(code):
    """Each pair of brackets: the word before it, the bracket, its offset, and its text without what is nested."""
    opened = [(0, [])]
    for bracket in re.finditer(r"[][(){}]", code):
        if bracket[0] in "([{":
            opened.append((bracket.end(), []))
            continue
        (start, nested), end = opened.pop(), bracket.start()
        text = list(code[start:end])
        for first, last in nested:
            text[first - start : last - start] = " " * (last - first)
        opened[-1][1].append((start, end))
        word = re.match(r"\s*(\w*)", code[max(0, start - 60) : start - 1][::-1])[1][::-1]
        yield word, code[start - 1], start, "".join(text)


def statements(block):
    """Each statement with a question mark or a comma, after the offset of its semicolon."""
    end = -1
    for text in block.split(";")[:-1]:
        end += len(text) + 1
        if "?" in text or "," in text:
            yield end, STATEMENT_START.split(" ".join(text.split()))[-1]


def dense_idioms(source):
    """Each line number, with what is wrong there."""
    code = NOT_CODE.sub(lambda found: blank(found[0]), source)
    while (simpler := TEMPLATE_ARGUMENTS.sub(lambda found: blank(found[0]), code)) != code:
        code = simpler
    found = []
    for word, bracket, start, text in groups(code):
        if bracket == "{":
            for end, statement in statements(text):
                condition, asks, choices = statement.partition("?")
                if asks and (not USES_THE_VALUE.search(condition) or re.search(r"\bvoid\(", choices)):
                    found.append((start + end, "?: as a statement"))
                if "," in statement and not DECLARATION.match(statement):
                    found.append((start + end, "comma as a statement"))
        elif bracket == "(":
            arguments = [each.strip() for each in text.split(",")]
            is_setter = word.startswith("set_") and len(arguments) == 1
            if {"true", "false"} & set(arguments) and not is_setter and not TAKES_A_BOOLEAN.fullmatch(word):
                found.append((start, "bare boolean argument"))
            if word in ("if", "while") and "std::exchange(" in code[start : start + len(text)]:
                found.append((start, "std::exchange in a condition"))
    return sorted((source.count("\n", 0, offset) + 1, idiom) for offset, idiom in found)


@pytest.mark.parametrize(
    ("body", "idiom"),
    [
        ("ready ? start() : stop();", "?: as a statement"),
        ("if (a == b) x ? ++y : z = 1;", "?: as a statement"),
        ("return done ? void() : fail();", "?: as a statement"),
        ("for (int i : v) { f(i); } a = 1, b = 2;", "comma as a statement"),
        ("return timer.start(), false;", "comma as a statement"),
        ("rebuild(position, /*grow=*/true);", "bare boolean argument"),
        ("if (!std::exchange(busy, true)) run();", "std::exchange in a condition"),
    ],
)
def test_each_idiom_is_found(body, idiom):
    assert dense_idioms(f"void f() {{\n  {body}\n}}") == [(2, idiom)]


def test_plain_code_passes():
    source = """void f() {
      std::map<int, std::pair<int, int>> a, b;  // c ? d() : e();
      const int size = empty ? 0 : g("?, true", ',');
      for (int i = 0, j = 1; i < j; ++i, --j) total += i > 1 ? i : j;
      while (true) listen(size > 0);
      entry.set_marked(true);
    }"""
    assert dense_idioms(source) == []


def test_the_product_is_plain():
    paths = sorted(path for folder in ("src", "include") for path in (ROOT / folder).rglob("*.?pp"))
    found = [
        f"{path.relative_to(ROOT)}:{line}: {idiom}" for path in paths for line, idiom in dense_idioms(path.read_text())
    ]
    assert found == []
