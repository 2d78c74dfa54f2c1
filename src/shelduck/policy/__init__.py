"""Claims → role → each table's governed relation."""

from shelduck.policy.access import Access
from shelduck.policy.rights import Rights

__all__ = ["Access", "Rights"]
