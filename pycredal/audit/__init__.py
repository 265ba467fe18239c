"""Finding the training labels that are wrong, counting them, and choosing rows to check."""

from pycredal.audit._audit import LabelAudit, audit_labels
from pycredal.audit._issues import find_label_issues

__all__ = ["LabelAudit", "audit_labels", "find_label_issues"]
