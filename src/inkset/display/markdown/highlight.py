"""Code as lines of classified tokens, for any toolkit."""

from functools import cache
from time import thread_time
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from pygments.lexer import Lexer

TokenKind: TypeAlias = Literal[
    "plain", "keyword", "string", "number", "comment", "function", "type", "inserted", "deleted"
]

LONGEST_CODE = 20_000
LONGEST_LINE = 500
# Many lexers are quadratic on such things as an unclosed comment. Real code needs a tenth of this.
MOST_CPU_SECONDS = 0.3

# A single match can't be interrupted, so only widely used lexers see a model's text.
_LANGUAGES = """
bash batch c clojure cmake common-lisp console cpp csharp css dart diff docker elixir erlang fish
fortran fsharp glsl go graphql groovy haskell html ini java javascript json jsx julia kotlin
lua make markdown matlab mysql nasm nginx nix objective-c ocaml perl php postgresql powershell
properties protobuf pycon pytb python r ruby rust scala scheme scss solidity sql swift terraform tex
toml tsql tsx typescript vb.net vue xml yaml zig
"""
_OTHER_NAMES = {"yml": "yaml", "jsonc": "json", "svg": "xml", "patch": "diff", "env": "bash"}

# By the path of a Pygments token type. The longest path that matches wins.
_KINDS: dict[tuple[str, ...], TokenKind] = {
    ("Keyword",): "keyword",
    ("Keyword", "Type"): "type",
    ("Keyword", "Constant"): "number",
    ("Operator", "Word"): "keyword",
    ("Literal", "String"): "string",
    ("Literal", "Number"): "number",
    ("Comment",): "comment",
    ("Comment", "Preproc"): "keyword",
    ("Name", "Function"): "function",
    ("Name", "Decorator"): "function",
    ("Name", "Builtin"): "function",
    ("Name", "Attribute"): "function",
    ("Name", "Class"): "type",
    ("Name", "Exception"): "type",
    ("Name", "Tag"): "type",
    ("Name", "Constant"): "number",
    ("Generic", "Inserted"): "inserted",
    ("Generic", "Deleted"): "deleted",
    ("Generic", "Heading"): "keyword",
    ("Generic", "Subheading"): "keyword",
    ("Generic", "Prompt"): "comment",
}


class Token(NamedTuple):
    text: str
    kind: TokenKind


def highlight(code: str, language: str) -> list[list[Token]]:
    """The tokens of each of `code.split("\\n")`, spelling it exactly.

    Code that is in an unknown language, past the limits or too costly to lex is all `plain`.
    """
    texts = code.split("\n")
    fits = len(code) <= LONGEST_CODE and max(map(len, texts)) <= LONGEST_LINE
    if fits and language and (name := _names().get(language.lower())):
        lines = _lex(_lexer(name), code + "\n")[:-1]
        if ["".join(token.text for token in line) for line in lines] == texts:
            return lines
    return [[Token(text, "plain")] if text else [] for text in texts]


def _lex(lexer: "Lexer", code: str) -> list[list[Token]]:
    lines: list[list[Token]] = [[]]
    start = checked = thread_time()
    longest_step = 0.0  # is forgiven, since it may be a garbage collection or another lexer loading
    for number, (_, token_type, value) in enumerate(lexer.get_tokens_unprocessed(code)):
        if number % 8 == 0:
            before, checked = checked, thread_time()
            longest_step = max(longest_step, checked - before)
            if checked - start - longest_step > MOST_CPU_SECONDS:
                return []
        kind = _kind(token_type)
        for index, text in enumerate(value.split("\n")):
            if index:
                lines.append([])
            line = lines[-1]
            if line and line[-1].kind == kind:
                line[-1] = Token(line[-1].text + text, kind)
            elif text:
                line.append(Token(text, kind))
    return lines


@cache
def _names() -> dict[str, str]:
    """Every name that a fence may use, and the lexer's own."""
    from pygments.lexers import get_all_lexers

    known = set(_LANGUAGES.split())
    groups = (
        names for _, names, _, _ in get_all_lexers(plugins=False) if known.intersection(names)
    )
    return {name: names[0] for names in groups for name in names} | _OTHER_NAMES


@cache
def _lexer(name: str) -> "Lexer":
    from pygments.lexers import get_lexer_by_name

    # Models leave out PHP's opening tag, and a fence within Markdown could name any lexer.
    return get_lexer_by_name(name, startinline=True, handlecodeblocks=False)


@cache
def _kind(path: tuple[str, ...]) -> TokenKind:
    return (_KINDS.get(path) or _kind(path[:-1])) if path else "plain"
