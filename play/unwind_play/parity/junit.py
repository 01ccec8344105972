"""A run as JUnit XML, which CI servers show."""

import re
from xml.etree import ElementTree

from unwind_play.parity.report import Report, account_of

_TAGS = {"failed": "failure", "error": "error", "not-runnable": "skipped", "left-out": "skipped"}
# XML 1.0 has no way to write these.
_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def to_junit(report: Report) -> str:
    counts = report.counts
    totals = {
        "tests": str(len(report.results)),
        "failures": str(counts["failed"]),
        "errors": str(counts["error"]),
        "skipped": str(counts["not-runnable"] + counts["left-out"]),
        "time": f"{sum(one.seconds for one in report.results):.3f}",
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", {"name": "parity", **totals})
    for result in report.results:
        entry = result.entry
        about = {"classname": f"parity.{entry.scenario.priority}", "name": entry.scenario.id}
        place = {"file": entry.path, "line": str(entry.line()), "time": f"{result.seconds:.3f}"}
        case = ElementTree.SubElement(suite, "testcase", about | place)
        if result.verdict in _TAGS:
            lines = list(account_of(result))
            ElementTree.SubElement(case, _TAGS[result.verdict], message=lines[0]).text = "\n".join(lines)
    ElementTree.indent(root)
    text = _FORBIDDEN.sub("\ufffd", ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'
