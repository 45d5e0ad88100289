"""From a name in a query to its function, aggregate or operator. No other plug-in is executed."""

from difflib import get_close_matches
from typing import TypeVar

from pydantic import ValidationError

from dcep.cep.connectives import QueryOperator
from dcep.cep.functions import Aggregate, Function, Running
from dcep.core.blame import shown
from dcep.core.parts import Component, built_in_kinds, fault, guarded, kinds, named, source_behind
from dcep.core.settings import choices
from dcep.core.sources import source_of
from dcep.errors import InputError
from dcep.locations import OWN_CONFIG

LEAF_KINDS = ("leaf", "aggregate")  # of the operators that read a stream
KEYWORDS = ("as", "where", "within", "select", "consume", "reuse", "group by")  # where an operator may stand

Part = Function | Aggregate | QueryOperator
P = TypeVar("P", bound=Part)

_USES: dict[type[Part], str] = {
    Function: "a function, for conditions such as A[{}(value) > 3]",
    Aggregate: "an aggregate, which stands for a stream, as in {}(A.value, 60s) > 30",
    QueryOperator: "an operator, as in A {} B",
}


def kind_of(family: type[Component], name: str) -> str | None:
    """Case matters only between plug-ins."""
    if name.lower() in built_in_kinds(family):
        return name.lower()
    known = kinds(family)
    return next((kind for kind in (name, name.lower()) if kind in known), None)


def part_named(family: type[P], name: str) -> P:
    """Raises InputError for a plug-in that is unfit for a query."""
    kind = kind_of(family, name) or name
    try:
        part = named(family, kind)
    except ValidationError as error:
        source, field = source_of(family.GROUP, kind), ".".join(map(str, error.errors()[0]["loc"]))
        place = f"{shown(source.files[0])}:1" if source else kind
        raise InputError(f"{place}: a query sets no field, so give {field} a default") from None
    if source_behind(part):
        with guarded(part):
            _check(part)
    return part


def _check(part: Part) -> None:
    yaml = OWN_CONFIG / part.GROUP / f"{part.kind}.yaml"
    if type(part).model_fields.keys() > Component.model_fields.keys() and yaml.exists():
        raise fault(part, "", f"{yaml} would not be read; remove it, and give the fields their values here")
    if isinstance(part, Function):
        part.parameters()
    elif isinstance(part, Aggregate):
        if not isinstance(part.running(), Running | None):
            raise fault(part, "running", "expected an object with add(value), remove(value) and result()")
    elif part.kind in LEAF_KINDS or part.SIGN:
        raise fault(part, "", f"expected no SIGN, and a name other than {' or '.join(LEAF_KINDS)}")
    elif part.has("fits") == part.has("step"):
        raise fault(part, "", "expected one of the methods fits(left, right) and step(side, event, kept)")
    elif not all(isinstance(keys, tuple | list) for keys in (part.reads, part.reads_text)):
        raise fault(part, "", 'expected a tuple of the attributes that it reads, as in reads = ("value",)')


def misuse(family: type[Component], name: str) -> str | None:
    """What is wrong with that name where a member of the family belongs, if anything."""
    if family is QueryOperator and (signed := family.MEMBERS.get(name.lower())):
        assert issubclass(signed, QueryOperator)
        return f"between patterns, `{name}` is written {signed.SIGN}"
    if kind_of(family, name):
        return None
    for other, use in _USES.items():
        if (kind := kind_of(other, name)) and (other is not QueryOperator or kind not in other.MEMBERS):
            return f"{kind} is {use.format(kind)}"
    unknown = f"there is no {family.GROUP} {name!r:.60}, nor a {OWN_CONFIG / family.GROUP}/{name:.60}.py"
    if family is not QueryOperator:
        return f"{unknown}; {choices(name, kinds(family))}"
    close = get_close_matches(name.lower(), [*own_operators(), *KEYWORDS], n=1)
    return f"{unknown}; did you mean {close[0]}?" if close else unknown


def own_operators() -> list[str]:
    """Those that are written by name."""
    return [kind for kind in kinds(QueryOperator) if kind not in QueryOperator.MEMBERS]
