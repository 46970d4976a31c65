"""Finds the guards of the folds in the source, and puts a switch on each.

A guard is any of these, in the files that SOURCES names:

1. An alternative in the condition of an `if` that refuses, so `a || (b && (c || d))` has three. To refuse is to return
   a reason, false, an empty optional or nothing, or to leave a loop or its turn. An `else` that refuses is one too.
2. A call of a function `Objection check...()`.
3. A term of the `a && b` that a predicate returns.
4. A statement that restricts a fold, such as one that sets `whyNoShift`.
5. A constraint of a declarative rule.

Left out are conditions that only pass on another guard's verdict, as `if (!form) return form.getRefusal();` does, and
those below a comment that starts with "Shortcut:" or "Unreachable:" and says why no result can depend on them.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SOURCES = [
    "lib/Fold/**/*.cpp",
    "lib/Fold/**/*.h",
    "lib/Transforms/**/*.cpp",
    "lib/Transforms/**/*.h",
    "lib/Transforms/**/*.td",
    "lib/Interfaces/*.cpp",
    "lib/Interfaces/*.h",
    "lib/Dialect/*Models.cpp",
    "lib/Hosts/**/*.cpp",
    "lib/Hosts/**/*.h",
    "lib/Target/ONNX/Models.cpp",
    "lib/Driver/Fold/Guards.cpp",
    "lib/Conversion/ONNXToNN/Raise*.cpp",
]
NO_FOLDS = {
    "Decompose.cpp",
    "FoldPass.cpp",
    "InferShapes.cpp",
    "Options.cpp",
    "ApplyFolds.cpp",
    "Leftovers.cpp",
    "SetInputShapes.cpp",
    "ShapeInference.cpp",
}

REASON = re.compile(r"return\b.*\b(Refusal|refuse\w*|notifyMatchFailure|decline)\(", re.S)
SILENT_EXIT = re.compile(
    r"(return( false| nullptr| \{\}| std::nullopt| \w+::(None|Impossible)| PaddingShare::\w+)?|continue|break);"
)
RESTRICTION = re.compile(
    r"[\w.>-]*(\b(whyNo\w+|needsPositiveScale|tooLarge) =\s"
    r"|\.activation = (\w+::Other|getFusedActivation|classifyTail)|\.opcode = Opcode::Unknown)"
    r"|\bcrossing = rectify\(|\bform\.window\.reset\(|\braiser\.setFlag\(disputed"
)
EXEMPTION = re.compile(r"^ *// (Shortcut|Unreachable):.*\n( *//.*\n)* *", re.M)
COMMENT_OR_LITERAL = re.compile(r"""//[^\n]*|/\*.*?\*/|"(\\.|[^"\\])*"|'(\\.|[^'\\])'""", re.S)

# nnGuard(key, fires) is `fires`, unless the guard is off. Each process notes the guards that fire in it.
SWITCHES = r"""
#ifndef NN_GUARD_SWITCHES
#define NN_GUARD_SWITCHES
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <set>
inline bool nnGuard(const char *key, bool fires) {
  static const char *off = std::getenv("NN_GUARD_OFF"), *log = std::getenv("NN_GUARD_LOG");
  if (fires && log) {
    static std::mutex mutex;
    static std::set<const char *> noted;
    std::lock_guard<std::mutex> lock(mutex);
    if (std::FILE *file = noted.insert(key).second ? std::fopen(log, "a") : nullptr) {
      std::fprintf(file, "%s\n", key);
      std::fclose(file);
    }
  }
  return fires && !(off && std::strcmp(off, key) == 0);
}
template <typename T> T nnCheck(const char *key, T objection) {
  return nnGuard(key, bool(objection)) ? objection : T();
}
#endif
#line 1
"""
SWITCHED_CONSTRAINT = r"""
class Switched<string key, Constraint c>
    : Constraint<Concat<"!nnGuard(\"" # key # "\", !(", c.predicate, "))">, c.summary>;
"""

Span = tuple[int, int]


@dataclass(frozen=True)
class Guard:
    file: str
    line: int
    column: int
    text: str
    span: Span
    switch: str
    """What replaces the span: `@` stands for it, and KEY for the key."""

    @property
    def key(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class Code:
    """A file with its comments and literals blanked, so that brackets and operators mean what they seem to."""

    def __init__(self, source: str) -> None:
        self.text = COMMENT_OR_LITERAL.sub(lambda m: (" " if m[0][0] == "/" else "_") * len(m[0]), source)
        self.partner: dict[int, int] = {}
        stack = []
        for bracket in re.finditer(r"[][(){}]", self.text):
            if bracket[0] in "([{":
                stack.append(bracket.start())
            else:
                self.partner[stack[-1]], self.partner[bracket.start()] = bracket.start(), stack[-1]
                stack.pop()

    def __getitem__(self, span: Span) -> str:
        return self.text[span[0] : span[1]]

    def trim(self, start: int, end: int) -> Span:
        text = self.text[start:end]
        return start + len(text) - len(text.lstrip()), start + len(text.rstrip())

    def scan(self, token: str, start: int, end: int) -> Iterator[int]:
        """Where `token` stands outside brackets."""
        while start < end:
            if self.text.startswith(token, start):
                yield start
            start = self.partner[start] + 1 if self.text[start] in "([{" else start + 1

    def split(self, span: Span, operator: str) -> list[Span]:
        if any(self.scan("?", *span)):
            return [span]
        cuts = list(self.scan(operator, *span))
        starts = [span[0], *(cut + len(operator) for cut in cuts)]
        return [self.trim(start, end) for start, end in zip(starts, [*cuts, span[1]], strict=True)]

    def alternatives(self, span: Span) -> list[Span]:
        while self.text[span[0]] == "(" and self.partner[span[0]] == span[1] - 1:
            span = self.trim(span[0] + 1, span[1] - 1)
        if len(parts := self.split(span, "||")) > 1:
            return [inner for part in parts for inner in self.alternatives(part)]
        if len(parts := self.split(span, "&&")) > 1:
            choices = (self.alternatives(part) for part in parts)
            return [inner for choice in choices if len(choice) > 1 for inner in choice] or [span]
        return [span]

    def statement(self, start: int) -> Span:
        """The simple statement at `start`, or the last one of the block there."""
        start, _ = self.trim(start, len(self.text))
        if self.text[start] != "{":
            return start, next(self.scan(";", start, len(self.text))) + 1
        end = self.partner[start]
        blocks = (self.partner[brace] for brace in self.scan("{", start + 1, end))
        ends = sorted([start, start, *self.scan(";", start + 1, end), *blocks])
        return self.trim(ends[-2] + 1, end)

    def function(self, at: int) -> str:
        """From the head of the innermost function or lambda around `at`, up to `at`."""
        around = (start for start, end in self.partner.items() if start < at < end and self.text[start] == "{")
        for brace in sorted(around, reverse=True):
            start = brace
            while start > 0 and self.text[start - 1] not in ";{}(":
                start = self.partner[start - 1] if self.text[start - 1] in ")]" else start - 1
            if not re.match(r"\s*(if|else|for|while|switch|case|$)\b", self.text[start:brace]):
                return self.text[start:at].strip()
        return ""


def gives(function: str, result: str) -> bool:
    return bool(re.match(rf"(static )?{result}\s|[^{{]*-> {result} {{", function))


def refuses(code: Code, statement: Span) -> bool:
    text, function = code[statement], code.function(statement[0])
    if gives(function, r"(Refusal|SmallVector<Refusal, \d>)"):  # It only chooses the words.
        return False
    if REASON.match(text) or re.search(rf"\bRefusal {re.escape(text[7:-1])}\(", function):
        return True
    # An empty objection is consent, and a raising rule that returns false has given its reason before.
    return bool(SILENT_EXIT.fullmatch(text)) and not gives(function, "Objection") and "Raiser" not in function


def is_missing_value(code: Code, span: Span, negation: str) -> bool:
    """Whether `span` only asks for a pointer or a result, without which the code cannot go on."""
    name = re.fullmatch(rf"{negation}(?:\w+\.(?!is|has|holds|needs))?(\w+)", code[span])
    return name is not None and not re.search(rf"\bbool (\w+ = [^;]*, )?{name[1]}\b", code.function(span[0]))


Site = tuple[int, Span, str]
"""Where the statement starts, and a guard's span and switch."""


def find_conditions(code: Code) -> Iterator[Site]:
    for match in re.finditer(r"\bif \(", code.text):
        end = code.partner[match.end() - 1]
        body = code.statement(end + 1)
        start = max([match.end() - 1, *code.scan(";", match.end(), end)]) + 1
        condition = code.trim(start, end)
        parts = code.alternatives(condition)
        if not refuses(code, body) and not (RESTRICTION.match(code[body]) and len(parts) > 1):
            continue
        if declared := re.match(r"[\w:<>]+ \*?(\w+) =\s", code[condition]):
            yield match.start(), condition, f"@; nnGuard(KEY, bool({declared[1]}))"
            continue
        is_own_reason = REASON.match(code[body]) and not re.search(r"getRefusal|refuseUnknown", code[body])
        for part in parts:
            if (is_own_reason and len(parts) == 1) or not is_missing_value(code, part, "!"):
                yield match.start(), part, "nnGuard(KEY, bool(@))"
    for match in re.finditer(r"\belse\b(?! if)", code.text):
        if refuses(code, body := code.statement(match.end())):
            yield body[0], body, "if (nnGuard(KEY, true)) @"


def find_checks(code: Code, names: set[str]) -> Iterator[Site]:
    for match in re.finditer(r"(?<![\w:])(\w+(\.|->))?(check\w+)\(", code.text):
        if match[3] in names and not code.text[: match.start()].rstrip().endswith("Objection"):
            statement, _ = code.trim(max(code.text.rfind(c, 0, match.start()) for c in ";{}") + 1, match.end())
            yield statement, (match.start(), code.partner[match.end() - 1] + 1), "nnCheck(KEY, @)"


def find_terms(code: Code) -> Iterator[Site]:
    for match in re.finditer(r"\breturn ", code.text):
        function = code.function(match.start())
        value = match.end(), code.statement(match.start())[1] - 1
        if not gives(function, "bool") or "Raiser" in function or code[value] in ("true", "false"):
            continue
        terms = code.split(value, "&&") if len(code.split(value, "||")) == 1 else [value]
        for term in terms if len(terms) > 1 or "return false;" in function else []:
            if not is_missing_value(code, term, ""):
                yield match.start(), term, "!nnGuard(KEY, !(@))"


def find_restrictions(code: Code) -> Iterator[Site]:
    for match in RESTRICTION.finditer(code.text):
        start, end = code.statement(match.start())
        yield start, (start, end - 1), "nnGuard(KEY, true) ? void(@) : void()"


def find_constraints(code: Code) -> Iterator[Site]:
    names = "|".join(re.findall(r"\b(?:def|class) (\w+)[^;:]*: Constraint<", code.text))
    for match in re.finditer(rf"(?<=\()({names})(<[^>]*>)?(?= \$)", code.text):
        yield match.start(), match.span(), "Switched<KEY, @>"


def find_guards(root: Path) -> tuple[list[Guard], int]:
    """The guards, and how many conditions a comment exempts."""
    if stale := [pattern for pattern in SOURCES if not any(root.glob(pattern))]:
        raise SystemExit(f"error: no source matches {', '.join(stale)}")
    paths = [path for pattern in SOURCES for path in sorted(root.glob(pattern)) if path.name not in NO_FOLDS]
    sources = {path: path.read_text() for path in paths}
    checks = set(re.findall(r"\bObjection\s+(?:\w+::)?(check\w+)\(", "".join(sources.values())))
    guards, exempted = [], 0
    for path, source in sources.items():
        code = Code(source)
        if path.suffix == ".td":
            sites = [*find_constraints(code)]
        else:
            sites = [*find_conditions(code), *find_terms(code), *find_restrictions(code), *find_checks(code, checks)]
        exempt = {match.end() for match in EXEMPTION.finditer(source)}
        # Where two rules find a guard at one place, it is the same guard.
        for start, (statement, span, switch) in sorted({site[1][0]: site for site in reversed(sites)}.items()):
            if statement in exempt:
                exempted += 1
                continue
            line, column = source.count("\n", 0, start) + 1, start - source.rfind("\n", 0, start)
            text = " ".join(source[start : span[1]].split())
            guards.append(Guard(str(path.relative_to(root)), line, column, text, span, switch))
    return guards, exempted


def add_switches(source: str, guards: list[Guard]) -> str:
    """`source`, with a switch on each of `guards`, which are all of one file."""
    insertions = []
    for guard in guards:
        before, after = guard.switch.replace("KEY", f'"{guard.key}"').split("@")
        insertions += [(guard.span[0], 0, before), (guard.span[1], -guard.span[0], after)]
    for position, _, text in sorted(insertions, reverse=True):
        source = source[:position] + text + source[position:]
    if guards[0].file.endswith(".td"):
        return re.sub(r"^(?=def )", lambda _: SWITCHED_CONSTRAINT, source, count=1, flags=re.M)
    return SWITCHES + source
