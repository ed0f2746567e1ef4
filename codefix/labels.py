"""What stands beside the words strong and weak, wherever a front end shows them."""

from codefix.verdict.error_rates import describe_error_rate


def describe_label(strength: str, job: str) -> str:
    if job == "verify":
        return "The label says how well the tests hold the change, not whether they ask for the right thing."
    rate = describe_error_rate(strength)
    return rate if job == "write" else f"{rate} That figure is for write, not for this job."
