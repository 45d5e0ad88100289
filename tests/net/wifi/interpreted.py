"""Runs the kernel as plain Python, for a debugger and for NumPy's checks of each index."""

import numpy as np
import pytest

from dcep.net import aodv
from dcep.net.wifi import network, routing
from dcep.net.wifi.compiler import Tables


class View:
    """An array or a record, as compiled code sees it."""

    def __init__(self, data):
        vars(self)["data"] = data

    def __getitem__(self, index):
        item = self.data[index]
        return View(item) if self.data.dtype.names else item if item.dtype == np.uint64 else item.item()

    def __setitem__(self, index, value):
        self.data[index] = value.data if isinstance(value, View) else value

    def __getattr__(self, name):
        of_table = self.data.ndim and name in ("size", "shape")
        return getattr(self.data, name) if of_table else self.data[name].item()

    __setattr__ = __setitem__


def own_handle(handle_class, shapes):
    class Interpreted(Tables, handle_class):
        def __getattr__(self, name):
            return View(self[name])

    tables = Interpreted(handle_class, shapes)
    tables.address = tables
    return tables


@pytest.fixture
def interpreted(monkeypatch):
    monkeypatch.setattr(network, "Tables", own_handle)
    for module in network, routing, aodv:
        monkeypatch.setattr(module, "entry_point", lambda function, handle_class: function)
    with np.errstate(over="ignore"):
        yield
