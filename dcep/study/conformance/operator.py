"""An operator's matches depend on the events that it holds alone, and its queries keep the invariant."""

from collections.abc import Sequence

from dcep.cep.connectives import QueryOperator
from dcep.cep.events import Event
from dcep.cep.limits import Limits
from dcep.cep.matchers import matcher_for
from dcep.cep.matchers.base import Matcher
from dcep.cep.splitting import compile_query
from dcep.core.parts import guarded
from dcep.core.randomness import Stream
from dcep.core.readings import Reading, Value
from dcep.core.units import SECOND
from dcep.study.conformance._queries import check_queries, loaded, repeatable, sample_values

EVENTS = 200
WORDS = ("red", "green", "blue")

Step = tuple[Matcher, int, Event]  # its state, and the next event with its side


def check(name: str, overrides: Sequence[str]) -> str:
    part = loaded(QueryOperator, name)
    repeatable(part, _outcome, _steps(part), _shown)
    queries = [
        f"A {part} B within 5s",
        f"(C{{2}} {part} D) | (E {part} F) within 10s select each reuse",
        f"(A | F) {part} (B -> E) select last",
    ]
    drawn = [f"workload.attributes.{key}={{among:[{values}]}}" for key, values in _attributes(part).items()]
    own = any(each.startswith(("workload=", "workload.attributes")) for each in overrides)
    runs = check_queries(part, queries, overrides if own else [*drawn, *overrides])
    return f"its answers depend on its events alone; {runs}"


def _attributes(part: QueryOperator) -> dict[str, str]:
    """The values of each. They are few, so that some events are equal, some close and some far apart."""
    return dict.fromkeys(part.reads_text, ",".join(WORDS)) | dict.fromkeys(part.reads, "1,2,5,20,50,100")


def _steps(part: QueryOperator) -> list[Step]:
    random, steps = Stream(0, "conformance", "operator"), []
    matcher = matcher_for(compile_query(f"A {part} B within 8s")[-1], lambda event, cause: None, Limits())
    values, time_ns = sample_values(EVENTS), 0
    for id in range(EVENTS):
        side, time_ns = random.below(2), time_ns + random.below(3) * SECOND // 2
        attributes: dict[str, Value] = {key: WORDS[random.below(len(WORDS))] for key in part.reads_text}
        attributes |= {key: values[random.below(id + 1)] for key in part.reads}
        event = Event.of_reading(Reading(id, time_ns, "AB"[side], id, attributes))
        steps.append((matcher.copy(), side, event))
        with guarded(part):
            matcher.feed(side, event)
    return steps


def _outcome(step: Step) -> str:
    """On a copy of its state, as after a migration."""
    matcher = step[0].copy()
    matches = [[event.id for event in match] for match in matcher.feed(*step[1:])]
    return f"the matches {matches} and kept {[event.id for _, event in matcher.partial()]}"


def _shown(step: Step) -> str:
    return f"With the events {[event.id for _, event in step[0].partial()]} kept, event {step[2].id}"
