"""Tests that the verdict covers every process, and that the launcher is otherwise not felt.

usage: process_tree.py FOLDER, which holds worker.cu built as shared, static, libshared.so and libstatic.so
"""

import os
import pty
import select
import signal
import subprocess
import sys
import unittest
from pathlib import Path

os.chdir(sys.argv.pop(1))
PATIENCE = 30


def python(code: str) -> list[str]:
    return [sys.executable, "-S", "-c", f"import ctypes, os, signal, sys\nc = ctypes.CDLL(None)\n{code}"]


def simulate(*command: str, text: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["mathdx-sim", *command], input=text, capture_output=True, text=True, timeout=PATIENCE, check=False
    )


def ways_to_hide(program: str) -> dict[str, list[str]]:
    """Commands that run `program bad`, and drop its status."""
    line = f"./{program} bad"
    path = f"b'./{program}'"
    arguments = f"(ctypes.c_char_p * 3)({path}, b'bad', None)"
    ways = {
        name: ["sh", "-c", f"{script}; exit 0"]
        for name, script in {
            "script": f"{line} 2>/dev/null",
            "timeout": f"timeout {PATIENCE} {line}",
            "closed outputs": f"{line} >&- 2>&-",
            "env -i": f"env -i {line}",
            "env -i twice": f'env -i /bin/sh -c \'cd /; env -i "$0" bad\' "$PWD/{program}"',
            "changed variables": f"LD_PRELOAD= LD_AUDIT= LD_LIBRARY_PATH=/nowhere {line}",
            "orphan": f"(while kill -0 $$; do sleep 0.05; done; setsid {line}) >/dev/null 2>&1 & true",
        }.items()
    }
    for name, code in {
        "subprocess": f"import subprocess; subprocess.run({line.split()}, env={{}}, capture_output=True)",
        "posix_spawn": f"os.posix_spawn({path}, {line.split()}, {{}})",
        "posix_spawnp": f"os.posix_spawnp({path}, {line.split()}, {{}})",
        "system": f"c.clearenv(); os.system('{line}')",
        "popen": f"c.clearenv(); c.popen(b'{line}', b'r')",
        "execv": f"c.clearenv(); os.fork() or c.execv({path}, {arguments})",
        "execl": f"c.clearenv(); os.fork() or c.execl({path}, {path}, b'bad', None)",
        "execle": f"os.fork() or c.execle({path}, {path}, b'bad', None, None)",
        "fexecve": f"os.fork() or c.fexecve(os.open({path}, 0), {arguments}, None)",
        "fork": f"os.fork() or (c.clearenv(), os.closerange(0, 99), ctypes.CDLL('./lib{program}.so').work(1))",
    }.items():
        ways[name] = python(code)
    return ways


class Verdict(unittest.TestCase):
    def expect(self, status: int, words: str, *command: str) -> None:
        result = simulate(*command)
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertEqual((result.stdout + result.stderr).count(words), 1, result.stdout + result.stderr)

    def test_a_failed_check_cannot_be_hidden(self) -> None:
        for name, command in ways_to_hide("shared").items():
            with self.subTest(name):
                self.expect(70, "[out-of-bounds]", *command)

    def test_an_escape_cannot_be_hidden(self) -> None:
        for name, command in ways_to_hide("static").items():
            with self.subTest(name):
                self.expect(69, "static" + ".so" * (name == "fork") + " links the static CUDA runtime", *command)

    def test_a_failed_check_outranks_all_else(self) -> None:
        self.expect(70, "a check failed in process", "sh", "-c", "./shared full; exit 0")
        self.expect(70, "3 processes failed in all", "sh", "-c", "./static; ./shared bad; ./static; kill -9 $$")

    def test_sound_processes_keep_the_programs_status(self) -> None:
        self.expect(3, "stored 1", "sh", "-c", "./static idle && env -i ./shared; exit 3")

    def test_options_survive_a_cleared_environment(self) -> None:
        code = "n = ctypes.c_int(); ctypes.CDLL('libcudart.so.13').cudaDeviceGetAttribute(ctypes.byref(n), 16, 0)"
        self.expect(0, "<5>", "--sms", "5", "env", "-i", *python(f"c.clearenv(); {code}; print(f'<{{n.value}}>')"))

    def test_a_nested_run_keeps_its_verdict(self) -> None:
        script = "for line in './shared bad' ./static ./shared; do mathdx-sim env -i $line; s=$s/$?; done"
        self.expect(0, "/70/69/0/69.", "sh", "-c", f"{script}; mathdx-sim --bad; echo $s/$?.")


class Transparency(unittest.TestCase):
    def start(self, code: str) -> subprocess.Popen[str]:
        """Returns when the program has printed a line."""
        process = subprocess.Popen(
            ["mathdx-sim", *python(code)], stdout=subprocess.PIPE, text=True, start_new_session=True
        )
        assert process.stdout is not None
        process.stdout.readline()
        return process

    def test_input_reaches_the_program(self) -> None:
        self.assertEqual(simulate("cat", text="hello").stdout, "hello")

    def test_the_program_dies_as_it_would_alone(self) -> None:
        self.assertEqual(simulate("sh", "-c", "kill -USR2 $$").returncode, -signal.SIGUSR2)
        for sent in signal.SIGTERM, signal.SIGKILL:
            process = self.start("os.write(1, b'\\n'); signal.pause()")
            process.send_signal(sent)
            process.communicate(timeout=PATIENCE)
            self.assertEqual(process.returncode, -sent)

    def test_each_signal_arrives_once(self) -> None:
        # Real-time signals are queued, and the lowest is taken first.
        process = self.start(
            "both = signal.SIGRTMIN, signal.SIGRTMAX; signal.pthread_sigmask(signal.SIG_BLOCK, both)\n"
            "os.write(1, b'\\n'); count = 0\n"
            "while signal.sigwait(both) == signal.SIGRTMIN: count += 1\n"
            "sys.exit(count)"
        )
        os.killpg(process.pid, signal.SIGRTMIN)
        process.send_signal(signal.SIGRTMIN)
        process.send_signal(signal.SIGRTMAX)
        process.communicate(timeout=PATIENCE)
        self.assertEqual(process.returncode, 2)

    def test_ignored_and_blocked_signals_are_inherited(self) -> None:
        def state(*launcher: str) -> bytes:
            command = [*launcher, "grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
            setup = "signal.signal(signal.SIGCHLD, signal.SIG_IGN); signal.pthread_sigmask(signal.SIG_BLOCK, [10])"
            return subprocess.check_output(python(f"{setup}; os.execvp('{command[0]}', {command})"), timeout=PATIENCE)

        self.assertEqual(state("mathdx-sim"), state())

    def test_the_terminal_reads_stops_and_interrupts(self) -> None:
        shell, terminal = pty.fork()
        if shell == 0:
            # Tests that run in the background inherit these as ignored.
            for each in signal.SIGINT, signal.SIGTSTP:
                signal.signal(each, signal.SIG_DFL)
            os.execvpe("bash", ["bash", "--norc", "-i"], {**os.environ, "HISTFILE": ""})

        def expect_after(typed: bytes, wanted: bytes) -> None:
            os.write(terminal, typed)
            shown = b""
            while wanted not in shown:
                self.assertTrue(select.select([terminal], [], [], PATIENCE)[0], shown)
                shown += os.read(terminal, 1024)

        Path("echo.sh").write_text("echo ready; exec sed -u s/^/got-/")
        expect_after(b"mathdx-sim sh echo.sh\n", b"ready")
        expect_after(b"one\n", b"got-one")
        expect_after(b"\x1a", b"Stopped")
        expect_after(b"fg; echo\n", b"echo.sh")
        expect_after(b"two\n", b"got-two")
        expect_after(b"\x03", b"\n")
        expect_after(b"echo status=$?\n", b"status=130")
        os.close(terminal)
        os.waitpid(shell, 0)

    def test_a_signal_ends_the_wait_for_orphans(self) -> None:
        process = self.start(
            "parent = os.getpid()\n"
            "if os.fork() == 0:\n"
            "  while os.path.exists(f'/proc/{parent}'): os.sched_yield()\n"
            "  os.write(1, b'\\n'); os.close(1); signal.pause()"
        )
        process.terminate()
        process.communicate(timeout=PATIENCE)
        os.killpg(process.pid, signal.SIGKILL)
        self.assertEqual(process.returncode, -signal.SIGTERM)

    def test_the_callers_own_children_are_not_awaited(self) -> None:
        command = ["bash", "-c", "exec mathdx-sim true 2> >(cat)"]
        self.assertEqual(subprocess.run(command, timeout=PATIENCE, check=False).returncode, 0)


unittest.main()
