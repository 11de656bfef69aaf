"""A function's parameters as a JSON schema, and a validator for its arguments."""

import inspect
from collections.abc import Callable
from pathlib import PurePath
from typing import Annotated, Any, NamedTuple, get_args, get_origin

import msgspec

_Field = tuple[str, Any, Any]  # name, type, default


class Signature(NamedTuple):
    schema: dict[str, Any]
    validate: Callable[[str], dict[str, Any]]
    """From JSON to keyword arguments. It raises `ValueError`."""


def signature_of(function: Callable[..., Any]) -> Signature:
    fields = []
    for name, parameter in inspect.signature(function, eval_str=True).parameters.items():
        if parameter.kind is parameter.POSITIONAL_ONLY:
            raise TypeError(f"its parameter {name!r} is positional only")
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            hint = Any if parameter.annotation is parameter.empty else parameter.annotation
            fields.append((name, hint, parameter.default))
    is_pydantic = any(_mentions_pydantic(piece) for field in fields for piece in field[1:])
    schema, validate = (_with_pydantic if is_pydantic else _with_msgspec)(fields)
    schema.pop("title", None)
    return Signature(schema, validate)


def _with_msgspec(fields: list[_Field]) -> Signature:
    def member(name: str, hint: Any, default: Any) -> _Field:
        if default is inspect.Parameter.empty:
            default = msgspec.NODEFAULT
        elif isinstance(default, list | dict | set):
            default = msgspec.field(default_factory=default.copy)
        return name, _described(hint, msgspec.Meta), default

    members = [member(*field) for field in fields]
    arguments = msgspec.defstruct("_Arguments", members, kw_only=True, forbid_unknown_fields=True)
    _, definitions = msgspec.json.schema_components([arguments], schema_hook=_path_schema)
    schema = definitions.pop("_Arguments")
    # Not strict: small models write numbers as strings.
    decoder = msgspec.json.Decoder(arguments, strict=False, dec_hook=lambda kind, text: kind(text))
    schema |= {"$defs": definitions} if definitions else {}
    return Signature(schema, lambda text: msgspec.structs.asdict(decoder.decode(text)))


def _path_schema(kind: type) -> dict[str, Any]:
    if not issubclass(kind, PurePath):
        raise TypeError(f"a model cannot write a {kind.__name__} as JSON")
    return {"type": "string"}


def _with_pydantic(fields: list[_Field]) -> Signature:
    import pydantic

    members: dict[str, Any] = {
        name: (_described(hint, pydantic.Field), ... if value is inspect.Parameter.empty else value)
        for name, hint, value in fields
    }
    config = pydantic.ConfigDict(extra="forbid", protected_namespaces=())
    arguments = pydantic.create_model("Arguments", __config__=config, **members)
    schema = arguments.model_json_schema()
    return Signature(schema, lambda text: dict(arguments.model_validate_json(text)))


def _described(hint: Any, describe: Callable[..., Any]) -> Any:
    """Reads the string in `Annotated[int, "…"]` as a description."""
    if get_origin(hint) is Annotated:
        for note in get_args(hint)[1:]:
            if isinstance(note, str):
                return Annotated[hint, describe(description=note)]
    return hint


def _mentions_pydantic(hint: Any) -> bool:
    kind = hint if isinstance(hint, type) else type(hint)
    own = any(base.__module__.startswith(("pydantic", "annotated_types")) for base in kind.__mro__)
    return own or any(map(_mentions_pydantic, get_args(hint)))
