"""Passes drivers' requests to their hosts. It works in the caller's process, or as a program in a child process."""

import faulthandler
import io
import os
import pickle
import queue
import signal
import sys
import threading
from contextlib import redirect_stderr, redirect_stdout

from tdsim.lab.run.drivers.user_code.host import Host
from tdsim.lab.user_agent.agent import AgentError
from tdsim.lab.user_agent.code import Code, described
from tdsim.lab.user_agent.requests import DESCRIBE, START, Reply, Request, Stop
from tdsim.lab.user_agent.tracebacks import halted


class Server:
    def __init__(self) -> None:
        self.hosts: dict[int, Host] = {}

    def ask(self, request: Request) -> Reply:
        for number in request.dropped:
            self.hosts.pop(number, None)
        if not request.quiet:
            return self._do(request)
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            return self._do(request)

    def _do(self, request: Request) -> Reply:
        if request.name == DESCRIBE:
            return Reply(described(*request.arguments))
        if request.name == START:
            self.hosts[request.host] = host = Host(*request.arguments)
            result = None
        else:
            host = self.hosts[request.host]
            if request.watched is not None:
                host.set_breakpoints(*request.watched)
            result = getattr(host, request.name)(*request.arguments)
        hits = host.take_hits()
        return Reply(result, host.memory.arrays, host.rng.bit_generator.state, hits)


def _main() -> None:
    """Requests come on stdin and replies leave on stdout, so the user's code is given others in their place."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl+C means
    faulthandler.enable(all_threads=False)
    server, sending = Server(), threading.Lock()
    waiting: queue.SimpleQueue[Request] = queue.SimpleQueue()
    current = Request(0, "")

    def send(reply: Reply | Exception) -> None:
        with sending:
            pickle.dump(reply, replies, protocol=5)
            replies.flush()

    def stopped(order: Stop) -> AgentError:
        host = server.hosts.get(current.host)
        code: Code | None = host.code if host and current.name != START else None
        frame = sys._current_frames()[threading.main_thread().ident or 0]
        return halted(order.source, order.why, frame, code.steps_made() + 1 if code else 0)

    def listen() -> None:
        """This thread keeps running if the agent is stuck. If the parent process ends, the pipe closes."""
        try:
            while isinstance(message := pickle.load(requests), Request):
                waiting.put(message)
            send(stopped(message))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    send(Reply(None))
    while True:
        current = waiting.get()
        reply: Reply | Exception
        try:
            reply = server.ask(current)
        except KeyboardInterrupt:
            reply = AgentError("The agent raised KeyboardInterrupt.")
        except Exception as error:
            reply = error
        send(reply)


if __name__ == "__main__":
    _main()
