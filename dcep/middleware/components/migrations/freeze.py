"""The operator stops, its state travels, and it resumes."""

from dcep.middleware.components.migrations.base import Migration


class Freeze(Migration):
    pass
