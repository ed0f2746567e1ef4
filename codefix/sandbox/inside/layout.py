"""The file system as confined code sees it, apart from the interpreter and the system's libraries."""

SCRATCH = "/sandbox"
JOB_FOLDER = f"{SCRATCH}/job"
WRITABLE = ("/tmp", "/dev/shm")
NOBODY = 65534
DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")
STANDARD_LINKS = {
    "/dev/fd": "/proc/self/fd",
    "/dev/stdin": "/proc/self/fd/0",
    "/dev/stdout": "/proc/self/fd/1",
    "/dev/stderr": "/proc/self/fd/2",
}
ETC_FILES = {
    "/etc/passwd": f"sandbox:x:{NOBODY}:{NOBODY}::/tmp:/bin/sh\n",
    "/etc/group": f"sandbox:x:{NOBODY}:\n",
    "/etc/hosts": "127.0.0.1 localhost sandbox\n::1 localhost\n",
    "/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
}
