"""Code as lines of classified tokens, for any toolkit."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from pygments.lexer import Lexer

TokenKind: TypeAlias = Literal[
    "plain", "keyword", "string", "number", "comment", "function", "type", "inserted", "deleted"
]

LONGEST_CODE = 20_000
LONGEST_LINE = 500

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

    Code in an unknown language, or past the limits, is all `plain`.
    """
    texts = code.split("\n")
    fits = len(code) <= LONGEST_CODE and max(map(len, texts)) <= LONGEST_LINE
    lexer = _lexer(language.lower()) if fits and language else None
    if lexer:
        lines = _lex(lexer, code + "\n")[:-1]
        if ["".join(token.text for token in line) for line in lines] == texts:
            return lines
    return [[Token(text, "plain")] if text else [] for text in texts]


def _lex(lexer: "Lexer", code: str) -> list[list[Token]]:
    lines: list[list[Token]] = [[]]
    for _, token_type, value in lexer.get_tokens_unprocessed(code):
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


@lru_cache(maxsize=64)
def _lexer(language: str) -> "Lexer | None":
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        return get_lexer_by_name(language)
    except ClassNotFound:
        return None


@cache
def _kind(path: tuple[str, ...]) -> TokenKind:
    return (_KINDS.get(path) or _kind(path[:-1])) if path else "plain"
