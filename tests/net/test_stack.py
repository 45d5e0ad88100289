"""Timers, ports and faults, with applications that only take notes."""

from dcep.core.units import SECOND
from dcep.net.node import ResourceSettings
from dcep.net.sockets import Label
from dcep.net.stack import Application, Stack
from dcep.scenario.faults import Fault
from tests.apps.continuous.stage import Notes, prompt


class Noting(Application):
    def __init__(self, node, socket):
        self.node, self.socket, self.notes = node, socket, []

    def note(self, what):
        self.notes.append((self.node.clock.now / SECOND, what))

    def send(self, to, payload):
        label = Label(self.socket.new_id(), 0, 0, self.node.id, to)
        self.socket.send(payload, to, 10, label, carried=False)

    def receive(self, payload):
        self.note(payload)

    def crash(self):
        self.note("crash")

    def restart(self):
        self.note("restart")


def two_applications():
    stack = Stack(prompt(), Notes(), "abc", 1, ResourceSettings())
    return stack, stack.install(Noting), stack.install(Noting)


def test_a_datagram_reaches_its_own_port_and_a_reply_is_timed_from_its_arrival():
    stack, one, other = two_applications()
    stack.clock.after(SECOND, one[0].send, 1, "hello")
    stack.clock.after(2 * SECOND, lambda: None)
    one[1].receive = lambda payload: stack.clock.after(SECOND // 2, one[1].note, payload)
    stack.run(9 * SECOND)
    assert (one[1].notes, other, 2 in one) == ([(1.501, "hello")], {}, False)


def test_the_run_lasts_for_timers_and_processes_but_not_for_daemons():
    stack, one, _ = two_applications()
    for time_s in 1, 4:
        stack.clock.daemon(time_s * SECOND, one[0].note, "daemon")
    stack.clock.stop_awaiting(stack.clock.after(5 * SECOND, one[0].note, "given up"))
    stack.clock.after(SECOND, one[0].note, "timer")
    stack.clock.process([SECOND, 2 * SECOND])
    stack.run(9 * SECOND)
    assert (one[0].notes, stack.clock.now) == ([(1, "daemon"), (1, "timer")], 3 * SECOND)


def test_giving_up_a_timer_twice_ends_the_run_no_sooner():
    stack, one, _ = two_applications()
    timer = stack.clock.after(5 * SECOND, one[0].note, "given up")
    stack.clock.after(SECOND, one[0].note, "timer")
    stack.clock.stop_awaiting(timer)
    stack.clock.stop_awaiting(timer)
    stack.run(9 * SECOND)
    assert one[0].notes == [(1, "timer")]


def test_overlapping_crashes_are_one_for_all_applications_and_hold_timers_up():
    stack, one, other = two_applications()
    for start_s, end_s in (1, 3), (2, 5):
        stack.suffer(Fault(start_s * SECOND, end_s * SECOND, "crash", 1, None))
    stack.nodes[1].after(2 * SECOND, one[1].note, "late")
    stack.clock.after(6 * SECOND, lambda: None)
    stack.run(9 * SECOND)
    assert other[1].notes == [(1, "crash"), (5, "restart")] and one[1].notes == [*other[1].notes, (5, "late")]
