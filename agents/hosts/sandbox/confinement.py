"""What the kernel refuses a sandboxed process, and all that it starts.

Landlock limits its files, and keeps its signals and its debugging to itself. Landlock says nothing
of UDP, of a file's permissions or of another process's limits, so seccomp allows only the system
calls that are listed here. Neither needs root, and both bind root too.
"""

import ctypes
import errno
import functools
import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from envs.jit.cache import SOURCE_ROOT, cache_folder

_FIRST_ABI = 6
"""Of Landlock, in Linux 6.12: the first that keeps signals in."""
_TOOLS = ("node", "java", "g++")
"""Their installations are readable wherever they lie, as under a version manager."""
_PARTS_OF_AN_INSTALLATION = ("bin", "lib", "lib64", "libexec", "include", "conf", "pyvenv.cfg")
_SYSTEM = (
    *("usr/share", "usr/local/share", "etc/ld.so.cache", "etc/localtime", "etc/java*"),
    *("etc/ssl/openssl.cnf", "etc/pki/tls/openssl.cnf", "etc/crypto-policies", "etc/mime.types"),
    *("proc/cpuinfo", "proc/meminfo", "sys/devices/system/cpu", "dev/zero", "dev/*random"),
)

_ALLOWED = """
    read write readv writev pread64 pwrite64 preadv pwritev lseek close close_range dup dup2 dup3
    open openat creat stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2
    readlink readlinkat getdents getdents64 getcwd chdir fchdir rename renameat renameat2 rmdir
    link linkat symlink symlinkat unlink unlinkat truncate ftruncate fsync fdatasync fadvise64
    flock pipe pipe2 sendto recvfrom recvmsg shutdown getsockname getsockopt setsockopt
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait
    eventfd eventfd2 timerfd_create timerfd_settime timerfd_gettime
    brk mmap munmap mremap mprotect madvise msync mincore membarrier
    futex set_robust_list set_tid_address rseq arch_prctl sched_yield sched_getaffinity getcpu
    sched_getparam sched_getscheduler sched_get_priority_min sched_get_priority_max getpriority
    fork vfork execve exit exit_group wait4 waitid kill tkill tgkill
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait rt_sigpending sigaltstack
    restart_syscall pause alarm getitimer setitimer nanosleep clock_nanosleep
    clock_gettime clock_getres gettimeofday time times getrusage getrlimit setrlimit
    getpid getppid gettid getpgrp getuid geteuid getgid getegid getresuid getresgid getgroups
    getpgid getsid uname sysinfo getrandom
"""
_IGNORED = "chmod fchmod fchmodat utime utimes utimensat"
"""They would reach any file of the user's. A linker gives up if they fail, so they do nothing."""
_UNSUPPORTED = "listxattr llistxattr flistxattr"
"""`shutil.copytree` goes on only if it is told that the file system lacks these."""
_FILE_CONTROLS = *range(8), 36, 37, 38, 1030, 1032
"""Flags, locks and copies. A lease would block a rival that opens a file which both may read."""
_NEW_NAMESPACE_OR_PARENT = 0x7E028000
_UNIX, _STREAM, _SOCKET_TYPE = 1, 1, 0xF
_IOCTLS = 0x5401, 0x541B, 0x5421, 0x5450, 0x5451  # TCGETS, FIONREAD, FIONBIO, FIONCLEX, FIOCLEX
_SET_NAME, _GET_NAME = 15, 16
_CAPABILITIES_VERSION = 0x20080522


@functools.cache
def why_unavailable() -> str:
    """What this machine lacks for a sandbox, or nothing."""
    if sys.platform != "linux":
        return "it needs Linux"
    import py_landlock

    try:
        if py_landlock.get_abi_version() < _FIRST_ABI:
            return f"it needs Linux 6.12 or later, and this is {os.uname().release}"
        import pyseccomp  # noqa: F401
    except (py_landlock.LandlockError, OSError, RuntimeError) as error:
        return f"it needs Landlock and libseccomp ({error})"
    return ""


def _installations() -> list[Path]:
    tools = [Path(found).resolve().parent.parent for found in map(shutil.which, _TOOLS) if found]
    return [
        Path(sys.prefix),
        Path(sys.base_prefix),
        *tools,
        *map(Path, ("/usr/local", "/usr", "/")),
    ]


def search_path() -> str:
    """The `PATH` of a sandboxed process."""
    return os.pathsep.join(dict.fromkeys(str(each / "bin") for each in _installations()))


def sandboxed_command(command: Sequence[str]) -> list[str]:
    """Its Python is ours, whose libraries it may read."""
    program, *arguments = command
    return [sys.executable if program in ("python", "python3") else program, *arguments]


@functools.cache
def system_paths() -> list[Path]:
    """The programs and libraries that every sandboxed process may read."""
    paths = [each / part for each in _installations() for part in _PARTS_OF_AN_INSTALLATION]
    paths += [found for pattern in _SYSTEM for found in Path("/").glob(pattern)]
    paths += [Path(each) for each in sys.path if each.endswith(("site-packages", "dist-packages"))]
    paths += [SOURCE_ROOT / "envs", SOURCE_ROOT / "agents", cache_folder() / "kernels"]
    return list(dict.fromkeys(path.resolve() for path in paths))


class Confinement:
    """Prepared once, and applied in each fork."""

    def __init__(self, readable: Iterable[Path]) -> None:
        from py_landlock import AccessFs, Landlock

        self._files, self._calls = Landlock(), _system_calls()
        self._allow_reading(readable)
        self._files.add_path_rule(os.devnull, access=AccessFs.READ_FILE | AccessFs.WRITE_FILE)
        self.libc = ctypes.CDLL(None, use_errno=True)

    def apply(self, readable: Iterable[Path], scratch: Path) -> None:
        """Confine this process for good. It must have one thread."""
        from py_landlock import AccessFs

        self._allow_reading([*readable, scratch, Path("/proc/self")])
        self._files.allow_write(scratch).add_path_rule(scratch, access=AccessFs.REFER).apply()
        header, none = (ctypes.c_uint32 * 2)(_CAPABILITIES_VERSION, 0), (ctypes.c_uint32 * 6)()
        if self.libc.capset(header, none):
            raise OSError(ctypes.get_errno(), "its capabilities cannot be dropped")
        self._calls.load()

    def _allow_reading(self, paths: Iterable[Path]) -> None:
        from py_landlock import AccessFs

        for path in filter(os.path.exists, paths):
            access = AccessFs.READ_FILE | AccessFs.EXECUTE
            self._files.add_path_rule(path, access=access | AccessFs.READ_DIR * path.is_dir())


def _system_calls() -> Any:
    """Any other call is "not implemented", on which libraries fall back to an older one.

    None leaves the process group, so one signal ends them all. None makes a folder that its owner
    cannot look into, so scratch space can be measured and removed.
    """
    import pyseccomp as seccomp

    calls = seccomp.SyscallFilter(seccomp.ERRNO(errno.ENOSYS))

    def allow(name: str, *conditions: tuple[int, int, int]) -> None:
        """If the argument of each `(index, mask, value)` has that value under the mask."""
        tests = (seccomp.Arg(at, seccomp.MASKED_EQ, mask, value) for at, mask, value in conditions)
        calls.add_rule(seccomp.ALLOW, name, *tests)

    whole, owner = 2**32 - 1, 0o700
    for name in _ALLOWED.split():
        allow(name)
    for name in _IGNORED.split():
        calls.add_rule(seccomp.ERRNO(0), name)
    for name in _UNSUPPORTED.split():
        calls.add_rule(seccomp.ERRNO(errno.ENOTSUP), name)
    calls.add_rule(seccomp.ERRNO(errno.EACCES), "socket")
    allow("socketpair", (0, whole, _UNIX), (1, _SOCKET_TYPE, _STREAM))  # which reaches nobody else
    allow("clone", (0, _NEW_NAMESPACE_OR_PARENT, 0))
    allow("prlimit64", (0, whole, 0))
    allow("mkdir", (1, owner, owner))
    allow("mkdirat", (2, owner, owner))
    allow("umask", (0, owner, 0))
    for command in _FILE_CONTROLS:
        allow("fcntl", (1, whole, command))
    for request in _IOCTLS:
        allow("ioctl", (1, whole, request))
    for option in (_SET_NAME, _GET_NAME):
        allow("prctl", (0, whole, option))
    return calls
