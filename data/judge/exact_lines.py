"""A DMOJ checker. Lines must match exactly, but for their ends and for empty lines at the end."""


def check(process_output: bytes, judge_output: bytes, **_: object) -> bool:
    return process_output.rstrip(b"\r\n").splitlines() == judge_output.rstrip(b"\r\n").splitlines()
