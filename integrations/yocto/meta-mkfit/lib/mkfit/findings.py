"""Runs mkfit, and turns its JSON into messages."""

import json
import os
import subprocess
from typing import Any, NamedTuple


class Finding(NamedTuple):
    is_error: bool
    rule: str
    node: str
    text: str


def describe(finding: dict[str, Any]) -> Finding:
    place = finding["file"] + (f":{finding['line']}" if "line" in finding else "")
    parts = [f"mkfit [{finding['rule']}]", place, finding.get("node"), finding["message"]]
    lines = [": ".join(part for part in parts if part)]
    if finding.get("seen_in"):
        lines.append("  in: " + ", ".join(finding["seen_in"]))
    lines += [f"  help: {advice}" for advice in finding.get("help", [])]
    return Finding(finding["severity"] == "error", finding["rule"], finding.get("node", ""), "\n".join(lines))


def run(arguments: list[str]) -> list[Finding]:
    """The findings of one mkfit command. If it failed, at least one of them is an error."""
    command = ["mkfit", *arguments, "--format", "json"]
    try:
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    except OSError as error:
        return [Finding(True, "", "", f"cannot run mkfit: {error}")]
    try:
        findings = [describe(finding) for finding in json.loads(result.stdout)["findings"]]
    except (ValueError, KeyError):
        return [failure(command, result)]
    if result.returncode == 0 or any(finding.is_error for finding in findings):
        return findings
    # Only --strict fails a run that has nothing but warnings.
    return [finding._replace(is_error=True) for finding in findings] or [failure(command, result)]


def run_for_each(arguments: list[str], loaders: dict[str, list[str]]) -> list[Finding]:
    """Runs the command with each loader's options. What only some of them refuse is a warning."""
    runs = {name: run(arguments + options) for name, options in loaders.items()} or {"": run(arguments)}
    is_fatal = "--strict" in arguments or all(any(it.is_error for it in found) for found in runs.values())
    seen_with: dict[Finding, list[str]] = {}
    for name, found in runs.items():
        for finding in found:
            seen_with.setdefault(finding, []).append(name)
    findings = []
    for finding, names in seen_with.items():
        only = f"\n  with UBOOT_CONFIG: {', '.join(names)}" if len(names) < len(runs) else ""
        findings.append(finding._replace(is_error=finding.is_error and is_fatal, text=finding.text + only))
    return findings


def failure(command: list[str], result: "subprocess.CompletedProcess[bytes]") -> Finding:
    said = result.stderr.decode(errors="replace").strip()
    return Finding(True, "", "", f"{' '.join(command)} exited with {result.returncode}: {said}")


def key_file(folder: str, name: str) -> str:
    """The file that checks signatures by this key: a certificate, or an ECDSA key. Empty for a token."""
    candidates = [os.path.join(folder, name + ending) for ending in (".crt", ".pem")]
    return next((path for path in candidates if os.path.isfile(path)), "")
