"""A query, as a config gives it."""

from typing import Any, Self

from pydantic import field_validator, model_validator

from dcep.cep.operators import Tree
from dcep.cep.splitting import compile_query
from dcep.errors import InputError
from dcep.settings import Seconds, Settings, Text


class Query(Settings):
    name: str = ""
    text: str
    sink: Text | None = None
    start_s: Seconds = 0
    end_s: Seconds | None = None
    lead_s: Seconds | None = None

    @model_validator(mode="before")
    @classmethod
    def _not_generated(cls, plain: Any) -> Any:
        foreign = {"complexity", "selectivity"}.difference(cls.model_fields)
        if isinstance(plain, dict) and not foreign.isdisjoint(plain):
            raise ValueError("complexity and selectivity are keys of query=generated")
        return plain

    @field_validator("text")
    @classmethod
    def _well_formed(cls, text: str | None) -> str | None:
        try:
            if text is not None:
                compile_query(text)
        except InputError as error:
            raise ValueError(str(error)) from None
        return text

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.end_s is not None and self.end_s <= self.start_s:
            raise ValueError("end_s must come after start_s")
        return self

    @property
    def tree(self) -> Tree:
        return compile_query(self.text)

    @property
    def selectivity_asked(self) -> float | None:
        return None
